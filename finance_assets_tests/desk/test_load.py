"""The desk goes on answering while CDC is stalled and while reports are slow."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from finance_assets.local import processes
from finance_assets_tests.local.conftest import eventually

REPORT = "/reports/trial-balance?entity=CO01&to=2024-12"
WAITING_FOR_A_LOCK = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@contextmanager
def stalled_cdc(home):
    """It keeps its connection, and delivers nothing."""
    cdc = processes.find(home, "cdc")
    cdc.suspend()
    try:
        yield
    finally:
        cdc.resume()


@contextmanager
def slow_reports(ledger):
    """Every report reads this table, and neither the board nor an approval does."""
    with ledger.admin() as admin, admin.transaction():
        admin.execute("LOCK TABLE sections")
        yield


def test_a_stalled_cdc_gives_the_last_good_figures_at_once_and_says_so(ledger, visitor, shared_stack):
    ledger.entity().pay({"tx_id": 1})
    ledger.run(
        "import", "mapping", ledger.file("account,line", "bank,cash\nsales,revenue"), "--scheme", "ifrs"
    )
    bea = visitor("bea")
    assert "100.00" in bea.get(REPORT).text
    with stalled_cdc(shared_stack), ThreadPoolExecutor(12) as tabs:
        ledger.pay({"tx_id": 2, "amount_minor": 2300})
        pages = [tabs.submit(bea.get, REPORT, timeout=20) for _ in range(12)]
        assert bea.get("/", timeout=10).status_code == 200
        for page in pages:
            text = page.result().text
            assert "100.00" in text and "123.00" not in text and "last good figures" in text
        assert "-stale" in bea.get(f"{REPORT}&format=csv").headers["Content-Disposition"]
        flows = bea.get("/reports/cash-flow?entity=CO01&to=2024-12", timeout=20).text
        assert "100.00" in flows and "123.00" not in flows and "last good figures" in flows
        assert "100.00" in bea.get("/reports/journal?entity=CO01&to=2024-12").text

        # A close that waits for CDC holds its month meanwhile.
        ledger.submit("1,2024-12-10,fees,30,0\n1,2024-12-10,bank,0,30")
        [voucher] = ledger.vouchers()
        digest = ledger.sql("SELECT digest FROM journal_vouchers")[0].digest
        with ledger.books.pg.lock(ledger.month().key):
            assert "Approved: 1" in bea.submit("/vouchers", voucher=f"{voucher['id']}:{digest}").text
            assert "last good figures" in bea.get(REPORT, timeout=10).text
        assert "30.00" in bea.get(REPORT).text
    assert not ledger.sql("SELECT 1 FROM control_results WHERE NOT passed")
    eventually(lambda: "123.00" in bea.get(REPORT).text)
    assert "last good figures" not in bea.get(REPORT).text


def test_a_month_that_was_never_proved_is_refused_while_cdc_is_stalled(
    ledger, visitor, shared_stack, monkeypatch
):
    monkeypatch.setattr("finance_assets.proof.last_good.WITHOUT_FIGURES_S", 0.2)
    monkeypatch.setattr("finance_assets.proof.last_good.WITH_FIGURES_S", 0.1)
    ledger.entity()
    with stalled_cdc(shared_stack):
        ledger.pay({"tx_id": 1})
        page = visitor("bea").get(REPORT, timeout=10)
    assert page.status_code == 400 and "no earlier figures" in page.text


def test_slow_reports_leave_the_board_its_turns_and_abandoned_ones_give_theirs_up(ledger, visitor):
    ledger.entity()
    bea = visitor("bea")
    with slow_reports(ledger), ThreadPoolExecutor(14) as tabs:
        pages = [tabs.submit(bea.get, REPORT, timeout=3) for _ in range(14)]
        eventually(lambda: ledger.sql(WAITING_FOR_A_LOCK) >= [(4,)])
        for path in ("/", "/vouchers"):
            assert bea.get(path, timeout=10).status_code == 200
        for page in pages:
            with pytest.raises(httpx.ReadTimeout):
                page.result()
        eventually(lambda: ledger.sql(WAITING_FOR_A_LOCK) == [(0,)], 5)
        time.sleep(0.3)  # nor do those start that were still waiting for a turn
        assert ledger.sql(WAITING_FOR_A_LOCK) == [(0,)]
    assert bea.get(REPORT).status_code == 200


def test_a_report_that_gets_no_turn_is_told_so(ledger, visitor, monkeypatch):
    ledger.entity()
    bea = visitor("bea")
    with ThreadPoolExecutor(4) as tabs, slow_reports(ledger):
        pages = [tabs.submit(bea.get, REPORT) for _ in range(4)]
        eventually(lambda: ledger.sql(WAITING_FOR_A_LOCK) == [(4,)])
        monkeypatch.setattr("finance_assets.desk.turns.LONGEST_WAIT_S", 0.1)
        refused = bea.get(REPORT)
        assert refused.status_code == 503 and "The desk is busy" in refused.text
    assert [page.result().status_code for page in pages] == [200] * 4
