"""The desk and Dagster behind Caddy, with the Compose file's Caddyfile on other ports, in a real browser."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.responses import HTMLResponse

from finance_assets.local.home import password_of
from finance_assets_tests.desk.test_browser import QUIET
from finance_assets_tests.gateway.conftest import listener, running, serving
from finance_assets_tests.gateway.test_rights import PAUSE
from finance_assets_tests.local.conftest import eventually

CADDYFILE = Path(__file__).parents[2] / "deploy/compose/Caddyfile"
CADDY = shutil.which("caddy")
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OPENS = """url => new Promise(done => {
    const socket = new WebSocket(url, "graphql-ws");
    socket.onopen = () => done(true);
    socket.onerror = () => done(false);
})"""
POSTS = "url => fetch(url, {method: 'POST'}).then(reply => reply.status)"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CADDY and BROWSER), reason="needs Caddy and Chromium"),
]


def port_of(socket):
    return socket.getsockname()[1]


def answers(site):
    try:
        return site.ask(None).status_code == 401
    except httpx.TransportError:
        return False


@pytest.fixture(params=["localhost", "127.0.0.1"], ids=["one host", "two hosts"])
def site(request, shared_stack, tmp_path):
    with listener() as desk, listener() as dagster:
        with listener() as one, listener() as other:
            urls = {
                "desk_url": f"https://localhost:{port_of(one)}",
                "dagster_url": f"https://{request.param}:{port_of(other)}",
            }
        text = CADDYFILE.read_text()
        for given, ours in {
            "admin off": "admin off\n\tdefault_bind 127.0.0.1",
            "https://localhost:8443": urls["desk_url"],
            "https://localhost:3443": urls["dagster_url"],
            "desk:8080": f"127.0.0.1:{port_of(desk)}",
            "dagster-webserver:3000": f"127.0.0.1:{port_of(dagster)}",
        }.items():
            assert given in text
            text = text.replace(given, ours)
        (tmp_path / "Caddyfile").write_text(text)
        folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        with subprocess.Popen([CADDY, "run"], cwd=tmp_path, env=folders | {"PATH": os.defpath}) as caddy:
            try:
                with running(tmp_path, desk, dagster, **urls) as site:
                    eventually(lambda: answers(site))
                    past_the_proxy = site._replace(dagster=f"http://127.0.0.1:{port_of(dagster)}")
                    assert past_the_proxy.ask("bea").status_code == 403
                    yield site
            finally:
                caddy.terminate()


def test_one_login_opens_both_through_tls_and_no_other_page_can_use_it(site):
    assert site.ask("bea").json()["data"]["assetNodes"]
    socket_url = f"{site.dagster.replace('https', 'wss')}/graphql"
    mutation = f"{site.dagster}/graphql?query=mutation{{{PAUSE}}}"
    with sync_playwright() as playwright, listener() as stranger:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(ignore_https_errors=True, locale="en-GB")
        page.goto(f"{site.dagster}/assets/seal")
        page.get_by_label("Login").fill("bea")
        page.get_by_label("Password").fill(password_of("bea"))
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("button", name=re.compile("Materialize")).first).to_be_enabled(timeout=60_000)
        assert page.url == f"{site.dagster}/assets/seal"
        assert all(cookie["secure"] and cookie["httpOnly"] for cookie in page.context.cookies())
        assert page.evaluate(OPENS, socket_url)
        assert page.evaluate(POSTS, mutation) == 200

        with serving(HTMLResponse("<p>Another program</p>"), stranger):
            page.goto(re.sub(r"https(.*):\d+", rf"http\1:{port_of(stranger)}", site.dagster))
            assert not page.evaluate(OPENS, socket_url)

        page.goto(f"{site.desk}/uploads")
        page.get_by_role("button", name="Log out").click()
        page.goto(site.dagster)
        expect(page.get_by_label("Password")).to_be_visible()
        browser.close()
