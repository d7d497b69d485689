"""The metrics, the webhook and the freshness of the preliminary balance."""

import json
import re
import socket
import subprocess
import sys
import threading
import traceback
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from finance_assets.core.checks import ControlFailed
from finance_assets.defs import alerts
from finance_assets.errors import Refused
from finance_assets.operations import webhook
from finance_assets.operations.metrics import Scrape
from finance_assets.stores import replica
from finance_assets_tests.dagster_driver import QUIET
from finance_assets_tests.driver import REFUSED, run, tx
from finance_assets_tests.local.conftest import eventually, listens

RULES = Path(__file__).parents[2] / "deploy/prometheus/alerts.yml"
SECRET = "kept-out-of-every-message"
ENTRIES = """
    Jane,2024-12-10,customers,5,0,,,987654
    Jane,2024-12-10,sales,0,5
    2,2024-12-11,bank,5,0
    2,2024-12-11,sales,0,5
"""


def samples(text):
    return {
        (sample.name.removeprefix("finance_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def scraped():
    return samples(run("metrics", "--once").stdout)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fail_a_close(ledger):
    with pytest.raises(ControlFailed):
        ledger.close("2024-11")


def test_the_metrics_follow_a_month_from_a_failed_control_to_its_seal(ledger):
    ledger.entity(first="2024-11").pay({"tx_id": 1, "status": "PENDING", "event_ts": "2024-11-05T15:00:00Z"})
    ledger.submit(ENTRIES)
    fail_a_close(ledger)
    failed, before = ("control_failed", "true", "nothing_pending", "CO01", "2024-11"), scraped()
    assert before[failed] == before["slot_active", "finance_cdc"] == before["scrape_complete",] == 1
    assert (
        before["waiting_vouchers", "CO01"] == 2 and before["oldest_waiting_voucher_age_seconds", "CO01"] > 0
    )
    assert before["slot_retained_bytes", "finance_cdc"] >= before["slot_lag_bytes", "finance_cdc"] >= 0
    assert ("last_seal_age_seconds", "CO01") not in before
    assert set(re.findall(r"\bfinance_(\w+)", RULES.read_text())) <= set(
        re.findall(r"# TYPE finance_(\w+)", run("metrics", "--once").stdout)
    )

    ledger.sql("UPDATE transactions SET status = 'CONFIRMED'")
    ledger.approve()
    ledger.close("2024-11")
    after, overdue = scraped(), ("unsealed_past_cutoff_seconds", "CO01")
    assert failed not in after and after["waiting_vouchers", "CO01"] == 0
    assert 0 < after["last_seal_age_seconds", "CO01"] < 60
    assert before[overdue] - after[overdue] == pytest.approx(31 * 86400, abs=60)


def test_the_delay_is_the_age_of_what_clickhouse_lacks_whatever_the_slot_says(ledger):
    assert scraped()["cdc_delay_seconds",] == 0
    ledger.entity().pay({"tx_id": 1, "status": "PENDING"}, {"tx_id": 2})
    with ledger.admin() as admin:
        admin.execute("SET session_replication_role = replica")
        admin.execute("UPDATE transactions SET recorded_at = now() - interval '2 hours'")
        admin.execute(
            "UPDATE transactions SET recorded_at = now() - interval '3 hours' WHERE status = 'PENDING'"
        )
    assert replica.drain(ledger.books.pg, 30) and scraped()["cdc_delay_seconds",] == 0
    with ledger.books.pg.lock(replica.WRITERS):
        ledger.sql("UPDATE transactions SET status = 'CONFIRMED' WHERE tx_id = %s", tx(1))
        assert 0 < scraped()["cdc_delay_seconds",] < 60
    ledger.clickhouse("TRUNCATE TABLE finance.transactions")
    assert scraped()["cdc_delay_seconds",] == pytest.approx(7200, abs=60)


def test_without_clickhouse_the_rest_is_still_published(ledger, caplog):
    url = ledger.entity().books.settings.clickhouse_url.get_secret_value()
    refused = SecretStr(url.replace("@", f"{SECRET}@"))
    found = samples(
        Scrape(ledger.books.settings.model_copy(update={"clickhouse_url": refused})).text().decode()
    )
    assert found["scrape_complete",] == found["waiting_vouchers", "CO01"] == 0
    assert ("cdc_delay_seconds",) not in found
    assert "ClickHouse failed" in caplog.text and SECRET not in caplog.text


def test_the_server_wants_its_token(ledger, monkeypatch):
    assert "FINANCE_METRICS_TOKEN" in run("metrics", status=REFUSED).said
    monkeypatch.setenv("FINANCE_METRICS_TOKEN", SECRET)
    port = free_port()

    def get(**headers):
        return httpx.get(f"http://127.0.0.1:{port}/metrics", headers=headers)

    command = "from finance_assets.cli.main import main; main()"
    with subprocess.Popen([sys.executable, "-c", command, "metrics", "--port", str(port)]) as server:
        try:
            eventually(lambda: listens(port))
            assert get().status_code == get(Authorization="Bearer wrong").status_code == 401
            assert samples(get(Authorization=f"Bearer {SECRET}").text)["scrape_complete",] == 1
        finally:
            server.terminate()


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response_only(self.server.status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()


@pytest.fixture
def listener():
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard, server.status, server.url = [], 204, f"http://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def hooked(books, url):
    return replace(books, settings=books.settings.model_copy(update={"webhook_url": SecretStr(url)}))


def test_each_event_is_told_once_with_nothing_private(ledger, dagster, listener):
    pending = {"status": "PENDING", "event_ts": "2024-11-05T15:00:00Z", "counterparty_id": 987654}
    ledger.entity(first="2024-11").pay({"tx_id": 1, **pending})
    fail_a_close(ledger)
    fail_a_close(ledger)
    ledger.submit(ENTRIES)
    assert "is not set" in dagster.tick(alerts.tell_webhook).skip_message

    books = dagster.surroundings["resources"]["books"] = hooked(ledger.books, listener.url)
    tick = dagster.tick(alerts.tell_webhook)
    assert tick.run_requests and listener.heard == []
    assert not dagster.tick(alerts.tell_webhook, tick.cursor).run_requests
    assert alerts.send_events.execute_in_process(QUIET, resources={"books": books}).success
    assert dagster.tick(alerts.tell_webhook).skip_message == "There is nothing to tell."
    failed, waiting = listener.heard
    assert (failed["control"], failed["entity"], failed["period"]) == ("nothing_pending", "CO01", "2024-11")
    assert (waiting["event"], waiting["vouchers"]) == ("approval_waiting", 2)
    assert not re.search(rf"Jane|\b987654\b|{tx(1)}|{SECRET}", json.dumps(listener.heard))
    fail_a_close(ledger)
    assert webhook.deliver(books) == 0

    # It passes, fails anew and passes again, all between two turns.
    for passed in (True, False, True):
        ledger.sql(
            "INSERT INTO control_results VALUES ('CO01', 202411, 'nothing_pending', '', %s, '[]')", passed
        )
    assert webhook.deliver(books) == 1 and listener.heard[-1]["id"] != failed["id"]


def test_a_failed_verification_is_told_and_shown_until_it_passes(ledger, dagster, listener):
    ledger.entity().pay({"tx_id": 1})
    ledger.close()
    ledger.clickhouse("TRUNCATE TABLE finance.journal_entries")
    failed = ("check_failed", "ledger_and_archive_match_seals")
    dagster.run("verify")
    assert scraped()[failed] == webhook.deliver(hooked(ledger.books, listener.url)) == 1
    assert (listener.heard[0]["event"], listener.heard[0]["check"]) == failed
    run("rebuild")
    dagster.run("verify")
    assert failed not in scraped()


def test_an_event_is_kept_until_it_is_taken_and_no_error_shows_the_url(ledger, listener):
    def refusal(url):
        with pytest.raises(Refused) as raised:
            webhook.deliver(hooked(ledger.books, url))
        assert raised.value.__context__ is None
        assert SECRET not in "".join(traceback.format_exception(raised.value))
        return str(raised.value)

    ledger.entity().submit(ENTRIES)
    for listener.status in (500, 302):
        assert f"answered {listener.status}" in refusal(listener.url)
    assert "InvalidURL" in refusal(f"{listener.url} x")
    assert "neither" in refusal(SECRET)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "ConnectionRefused" in refusal(f"http://127.0.0.1:{deaf.getsockname()[1]}/{SECRET}")
    listener.status = 200
    assert webhook.deliver(hooked(ledger.books, listener.url)) == 1
    assert len(listener.heard) == 3 and len({event["id"] for event in listener.heard}) == 1
