"""A desk and a guarded Dagster in this process, on two host names. No daemon runs, so launches stay in the queue."""

import json
import socket
import threading
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import dagster as dg
import httpx
import pytest
import uvicorn

from finance_assets.desk.app import build_app
from finance_assets.gateway import callers
from finance_assets.gateway.private import guarded_webserver
from finance_assets.gateway.settings import GatewaySettings
from finance_assets.local.home import password_of
from finance_assets.settings import load_settings
from finance_assets_tests.desk.conftest import Visitor
from finance_assets_tests.driver import run
from finance_assets_tests.local.conftest import eventually

DEFINITIONS = """
import dagster as dg

@dg.asset(partitions_def=dg.StaticPartitionsDefinition(["a", "b"]), check_specs=[dg.AssetCheckSpec("ok", asset="seal")])
def seal(): ...

defs = dg.Definitions([seal], jobs=[dg.define_asset_job("close")])
"""
QUEUE = {"module": "dagster.core.run_coordinator", "class": "QueuedRunCoordinator"}
RELOAD_TOKEN = "the-stacks-own"
READ = "{ assetNodes { id } }"
PAGE = {"Accept": "text/html"}


class Site(NamedTuple):
    desk: str
    dagster: str
    instance: dg.DagsterInstance

    def ask(self, login, query=READ, password=None, **variables):
        auth = (login, password or password_of(login)) if login else None
        return self.request("POST", "/graphql", json={"query": query, "variables": variables}, auth=auth)

    def request(self, method, path, **options):
        with httpx.Client(base_url=self.dagster, trust_env=False, verify=False, timeout=60) as script:
            return script.request(method, path, **options)


@contextmanager
def serving(app, listener):
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="warning"))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        eventually(lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def running(folder, desk_port, dagster_port, **urls):
    """The two listen on these sockets, and people reach them at `desk_url` and `dagster_url`."""
    (folder / "tiny.py").write_text(DEFINITIONS)
    location = {"python_file": {"relative_path": "tiny.py", "location_name": "tiny"}}
    (workspace := folder / "workspace.yaml").write_text(json.dumps({"load_from": [location]}))
    settings = GatewaySettings(
        **urls, desk_internal_url=f"http://127.0.0.1:{desk_port.getsockname()[1]}", reload_token=RELOAD_TOKEN
    )
    overrides = {"run_coordinator": QUEUE, "telemetry": {"enabled": False}}
    with (
        dg.DagsterInstance.local_temp(str(folder), overrides) as instance,
        guarded_webserver(instance, workspace, callers.Callers(settings)) as dagster,
        serving(build_app(load_settings().model_copy(update=urls)), desk_port),
        serving(dagster, dagster_port),
    ):
        yield Site(settings.desk_url, settings.dagster_url, instance)


def listener():
    return socket.create_server(("127.0.0.1", 0))


@pytest.fixture(scope="package")
def site(shared_stack, tmp_path_factory):
    with listener() as desk, listener() as dagster:
        urls = {
            "desk_url": f"http://localhost:{desk.getsockname()[1]}",
            "dagster_url": f"http://127.0.0.1:{dagster.getsockname()[1]}",
        }
        with running(tmp_path_factory.mktemp("gateway"), desk, dagster, **urls) as site:
            yield site


@pytest.fixture
def person(shared_stack):
    """Adds a login for this test alone."""
    added = []

    def add(login, role, *options):
        run("user", "add", login, "--role", role, *options)
        added.append(login)
        return login

    yield add
    for login in added:
        run("user", "disable", login)


@pytest.fixture
def browser(site):
    """Someone who has opened Dagster, and logged in on the way if a login is given."""
    with ExitStack() as clients:

        def make(login=None, path="/runs"):
            client = Visitor(
                base_url=site.desk, follow_redirects=True, trust_env=False, verify=False, timeout=60
            )
            clients.enter_context(client)
            client.page = client.get(site.dagster + path, headers=PAGE)
            if login:
                client.headers.update(PAGE)
                client.page = client.log_in(login, path=client.page.url)
                client.headers["Accept"] = "*/*"
            return client

        yield make


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(callers, "TRUSTED_FOR_S", 0.1)
    monkeypatch.setattr("finance_assets.gateway.guard.LOOK_EVERY_S", 0.05)
