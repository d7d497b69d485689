"""Who gets in, and for how long."""

import re
from types import SimpleNamespace

import pytest

from finance_assets.desk import sessions, visit
from finance_assets.desk.app import serve
from finance_assets.errors import Refused
from finance_assets_tests.driver import run
from finance_assets_tests.local.conftest import eventually


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(sessions, "now", lambda: clock.seconds)
    monkeypatch.setattr(visit, "now", lambda: clock.seconds)
    return clock


def test_neither_a_stranger_nor_the_service_gets_in(ledger, visitor):
    stranger = visitor()
    assert stranger.get("/vouchers").url.path == "/login"
    assert stranger.get("/login", headers={"Host": "other.example"}).status_code == 400
    assert stranger.post("/login", data={"login": "bea", "password": "x"}).status_code == 403
    service = re.search(r"//(.*?):(.*?)@", ledger.books.settings.postgres_url.get_secret_value())
    assert stranger.log_in(*service.groups()).status_code == 401


def test_five_failures_bar_a_login_for_five_minutes(visitor, clock):
    stranger = visitor()
    assert [stranger.log_in("bea", wrong).status_code for wrong in ("", *"abcd")] == [401] * 5
    assert stranger.log_in("bea").status_code == 429
    clock.seconds += 301
    assert stranger.log_in("bea", path="/login?next=//other.example").url.path == "/"


def test_a_page_that_reloads_itself_keeps_no_session_alive(visitor, clock):
    bea = visitor("bea")
    clock.seconds += sessions.IDLE_S - 1
    assert bea.get("/?unattended=1").url.path == "/"
    clock.seconds += 2
    assert bea.get("/").url.path == "/login"


def test_an_eleventh_session_ends_the_persons_oldest():
    held = sessions.Sessions()
    started = [held.start(login, "secret", "127.0.0.1") for login in ["ana", *["bea"] * 11]]
    assert [each for each in started if not held.find(each.token)] == [started[1]]


def test_a_session_ends_with_its_database_login(visitor):
    run("user", "add", "leaver", "--role", "auditor")
    leaver = visitor("leaver")
    run("user", "disable", "leaver")
    assert leaver.get("/").url.path == "/login"


def test_past_loopback_the_desk_needs_tls(ledger):
    with pytest.raises(Refused, match="TLS"):
        serve(ledger.books.settings, "desk.invalid", 1)


def test_nobody_gets_in_where_postgres_asks_for_no_password(ledger, shared_stack, visitor):
    run("user", "add", "trusted", "--role", "auditor")
    rules = shared_stack / "postgres/pg_hba.conf"
    rules.write_text(f"host finance trusted 127.0.0.1/32 trust\n{rules.read_text()}")
    with ledger.admin() as admin:
        admin.execute("SELECT pg_reload_conf()")
    eventually(lambda: visitor().log_in("trusted").status_code == 401)
    run("user", "disable", "trusted")
