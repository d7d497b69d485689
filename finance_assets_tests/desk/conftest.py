import re
import socket
import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn

from finance_assets.desk.app import build_app
from finance_assets.local.home import password_of
from finance_assets_tests.local.conftest import eventually


@pytest.fixture
def desk(ledger):
    """The address of a desk that runs in this process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(build_app(ledger.books.settings), log_level="warning"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


class Visitor(httpx.Client):
    def submit(self, path, files=None, token_from="/", **fields):
        csrf = re.search(r'name="csrf" value="(.*?)"', self.get(token_from).text)[1]
        return self.post(path, data={"csrf": csrf, **fields}, files=files)

    def log_in(self, login, password=None, path="/login"):
        password = password_of(login) if password is None else password
        return self.submit(path, token_from="/login", login=login, password=password)


@pytest.fixture
def visitor(desk):
    with ExitStack() as clients:

        def make(login=None, language="en-GB"):
            client = Visitor(
                base_url=desk,
                follow_redirects=True,
                headers={"Accept-Language": language},
                trust_env=False,
                timeout=60,
            )
            clients.enter_context(client)
            assert not login or client.log_in(login).url.path == "/"
            return client

        yield make
