"""Who gets into Dagster, and for how long."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from finance_assets.desk import admission, sessions
from finance_assets.gateway import callers
from finance_assets.gateway.__main__ import serve
from finance_assets.local.home import password_of
from finance_assets_tests.driver import run
from finance_assets_tests.gateway.conftest import PAGE, READ, listener
from finance_assets_tests.local.conftest import eventually


def websocket(site, browser=None, **options):
    cookies = browser.build_request("GET", site.dagster).headers["Cookie"] if browser else ""
    url = f"{site.dagster.replace('http', 'ws')}/graphql"
    return connect(
        url, subprotocols=["graphql-ws"], additional_headers={"Cookie": cookies}, proxy=None, **options
    )


def read(site, browser, **headers):
    return browser.post(f"{site.dagster}/graphql", json={"query": READ}, headers=headers).status_code


def test_a_script_with_no_login_gets_401_everywhere(site):
    for path in (
        "/",
        "/server_info",
        "/graphql?query={version}",
        "/favicon.ico",
        "/download_debug/x",
        "/login",
    ):
        assert site.request("GET", path).status_code == 401
    assert site.ask(None).headers["WWW-Authenticate"].startswith("Basic")
    for garbled in ("Basic", "Basic ???", "Basic /w==", "Basic YQA6Yg==", "Bearer other", b"Basic \xf1"):
        assert site.request("POST", "/graphql", headers={"Authorization": garbled}).status_code == 401
    with pytest.raises(InvalidStatus, match="401"):
        websocket(site)
    assert site.ask("bea").json()["data"]["assetNodes"]


def test_a_browser_logs_in_on_the_desk_and_comes_back_to_its_page(site, browser):
    assert str(browser().page.url).startswith(f"{site.desk}/login?")
    bea = browser("bea", "/assets/seal?partition=CO01%7C2024-12")
    assert (bea.page.status_code, bea.page.url) == (
        200,
        f"{site.dagster}/assets/seal?partition=CO01%7C2024-12",
    )
    assert bea.page.headers["X-Frame-Options"] == "DENY"
    assert read(site, bea) == 200
    elsewhere = bea.get(f"{site.dagster}/login?next=//other.example", headers=PAGE, follow_redirects=False)
    assert elsewhere.headers["Location"] == "/"


def test_a_ticket_serves_once_and_only_the_browser_that_went_for_it(site, browser):
    bea, other = browser("bea"), browser()
    used = next(each.url for each in bea.page.history if "ticket" in each.url.params)
    for_bea = next(each.url for each in bea.page.history if "state" in each.url.params)
    fresh = bea.get(for_bea, follow_redirects=False).headers["Location"]
    assert "Set-Cookie" not in bea.get(used, headers=PAGE, follow_redirects=False).headers
    other.get(fresh, headers=PAGE)
    assert read(site, other) == 401


def test_another_origins_page_cannot_ride_the_session(site, browser):
    bea = browser("bea")
    assert read(site, bea, Origin=site.dagster) == 200
    for origin in ("http://127.0.0.1:1", site.desk, "null"):
        assert read(site, bea, Origin=origin) == 403
        with pytest.raises(InvalidStatus, match="403"):
            websocket(site, bea, origin=origin)
    for kind, status in [("document", 200), ("iframe", 403), ("script", 403)]:
        headers = PAGE | {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": kind}
        assert bea.get(f"{site.dagster}/runs", headers=headers).status_code == status


def test_an_application_and_a_login_for_some_entities_are_kept_out(ledger, site, person, browser):
    assert site.ask(person("till", "application")).status_code == 401
    ledger.entity()
    person("branch", "approver", "--entity", "CO01")
    assert site.ask("branch").status_code == 403
    branch = browser("branch")
    assert (branch.page.status_code, branch.page.url.host) == (403, "localhost")
    assert "Dagster shows every entity" in branch.page.text


def test_failures_in_dagster_and_on_the_desk_count_together_and_a_success_clears_none(
    site, person, browser, impatient
):
    person("guessed", "auditor")
    assert [site.ask("guessed", password=wrong).status_code for wrong in "aabc"] == [401] * 4
    assert site.ask("guessed").status_code == 200
    assert browser().log_in("guessed", "d").status_code == 401
    eventually(lambda: site.ask("guessed").status_code == 429, 5)
    assert browser().log_in("guessed").status_code == 429


def test_many_requests_cost_one_check(site, person, monkeypatch):
    checks, judge = [], admission._judge
    monkeypatch.setattr(admission, "_judge", lambda *given: checks.append(1) or judge(*given))
    monkeypatch.setattr(callers, "TRUSTED_FOR_S", 60)
    person("busy", "auditor")
    with ThreadPoolExecutor(12) as pool:
        assert {reply.status_code for reply in pool.map(site.ask, ["busy"] * 24)} == {200}
    assert len(checks) == 1


@pytest.mark.parametrize("end", ["disable", "password", "logout"])
def test_access_ends_with_the_login_also_on_an_open_websocket(site, person, browser, impatient, end):
    login = person(f"ends-by-{end}", "approver")
    visitor, password = browser(login), password_of(login)
    with websocket(site, visitor, origin=site.dagster) as open_socket:
        open_socket.send('{"type": "connection_init"}')
        assert "connection_ack" in open_socket.recv(10)
        visitor.submit("/logout", token_from="/uploads") if end == "logout" else run("user", end, login)
        with pytest.raises(ConnectionClosed, match="1008"):
            open_socket.recv(10)
    assert read(site, visitor) == 401
    assert site.ask(login, password=password).status_code == (200 if end == "logout" else 401)


def test_opening_a_page_keeps_the_session_alive_and_its_polling_does_not(site, browser, monkeypatch):
    bea, start = browser("bea"), sessions.now()
    monkeypatch.setattr(callers, "TRUSTED_FOR_S", 0)

    def after(minutes):
        monkeypatch.setattr(sessions, "now", lambda: start + 60 * minutes)

    after(20)
    bea.get(f"{site.dagster}/runs", headers=PAGE)
    after(40)
    assert read(site, bea) == 200
    after(60)
    assert read(site, bea) == 401


def test_while_the_desk_does_not_answer_nobody_gets_in(site, monkeypatch):
    monkeypatch.setattr(callers, "TRUSTED_FOR_S", 0)
    monkeypatch.setattr(callers, "DESK_TIMEOUT_S", 0.05)
    with listener() as silent:
        connect_to = socket.create_connection
        desk_port = int(site.desk.rpartition(":")[2])
        monkeypatch.setattr(
            socket,
            "create_connection",
            lambda to, *more, **options: connect_to(
                silent.getsockname() if to[1] == desk_port else to, *more, **options
            ),
        )
        assert site.ask("bea").status_code == 503


@pytest.mark.parametrize(
    ("desk", "dagster", "fault"),
    [
        ("", "http://127.0.0.1:1", "FINANCE_DESK_URL: Field required"),
        ("http://127.0.0.1:1", "http://127.0.0.1:2/dagster", "no path"),
        ("https://localhost:1", "http://localhost:2", "both need https"),
        ("http://127.0.0.1:1", "http://127.0.0.1:2", "needs TLS"),
    ],
)
def test_it_does_not_start_without_a_desk_or_past_loopback_without_tls(monkeypatch, desk, dagster, fault):
    monkeypatch.setenv("FINANCE_DESK_URL", desk)
    monkeypatch.setenv("FINANCE_DAGSTER_URL", dagster)
    with pytest.raises(SystemExit, match=fault):
        serve("dagster.invalid")
