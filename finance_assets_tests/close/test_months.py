"""Freezing, reopening and signing off."""

from datetime import date

import pytest

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.core.controls import Waiting
from finance_assets.errors import Refused
from finance_assets_tests.driver import REFUSED, amounts

SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000\n"
ACCRUAL = "2,2024-12-31,services,30,0\n2,2024-12-31,accrued,0,30"


def test_a_month_is_not_frozen_before_its_cut_off(ledger):
    ledger.entity(first=f"{date.today():%Y-%m}")
    with pytest.raises(Refused, match="until its cut-off"):
        steps.cut_off(CloseRun(ledger.books), ledger.month(f"{date.today():%Y-%m}"))


def test_months_freeze_and_seal_in_order(ledger):
    ledger.entity(first="2024-11")
    steps.cut_off(CloseRun(ledger.books), ledger.month())
    assert "2024-11" in ledger.pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"}, status=REFUSED).said
    with pytest.raises(Waiting, match="2024-11 must be sealed first"):
        steps.seal(CloseRun(ledger.books), ledger.month())
    with pytest.raises(Waiting, match="not frozen"):
        steps.seal(CloseRun(ledger.books), ledger.month("2025-01"))


def test_reopening_supersedes_the_approved_vouchers_and_is_logged(ledger):
    reopen = ("period", "reopen", "2024-12", "--entity", "CO01", "--as", "bea")
    ledger.entity().pay({"tx_id": 1})
    with pytest.raises(Waiting):
        ledger.close(approve=False)
    ledger.approve()
    ledger.run(*reopen)
    ledger.pay({"tx_id": 2})
    ledger.close()
    assert [voucher["status"] for voucher in ledger.vouchers()] == ["SUPERSEDED", "POSTED", "POSTED"]
    assert ledger.opening() == amounts(bank=200, profit=-200)
    log = ledger.sql("SELECT action, login FROM audit_log WHERE action LIKE 'period %' ORDER BY log_id")
    assert log == [
        ("period CLOSING", "finance_app"),
        ("period OPEN", "bea"),
        ("period CLOSING", "finance_app"),
    ]


def test_signing_off_needs_current_seals_no_open_voucher_and_the_year_end_named(ledger):
    ledger.entity().post(SALE)
    ledger.close("2025-01")
    assert "ends a fiscal year" in ledger.finalize("2025-01", status=REFUSED).said
    ledger.submit(ACCRUAL)
    assert "neither posted nor rejected" in ledger.finalize(status=REFUSED).said
    ledger.approve()
    assert "no current, archived seal" in ledger.finalize(status=REFUSED).said
    ledger.close("2025-01")
    assert ledger.finalize().stdout.strip() == ledger.seals(period="2024-12", revision=2)[0]["seal"]
    assert "CLOSED" in ledger.submit(ACCRUAL.replace("2,", "3,"), status=REFUSED).said
    assert "1 skipped" in ledger.submit(ACCRUAL).said
    assert "finalised month" in ledger.chart("code,name,type\nsales,Sales,liability", status=REFUSED).said
    ledger.finalize("2025-01")
    assert ledger.state("2025-01") == ("CLOSED", True)


def test_a_voucher_is_not_approved_into_a_closed_month(ledger):
    ledger.entity().submit(SALE)
    with ledger.admin() as owner:
        for status in ("CLOSING", "CLOSED"):
            owner.execute("UPDATE accounting_periods SET status = %s WHERE period = 202412", [status])
    assert "CLOSED" in ledger.run("voucher", "approve", "--all", "--as", "bea", status=REFUSED).said


def test_signing_off_takes_a_locked_backup_that_restores(ledger):
    ledger.entity().post(SALE)
    ledger.close()
    ledger.finalize()
    ((path,),) = ledger.sql("SELECT detail ->> 'path' FROM audit_log WHERE action = 'lines backed up'")
    bucket = ledger.books.bucket
    assert (
        bucket.client.head_object(Bucket=bucket.name, Key=f"{path}/.backup")["ObjectLockMode"] == "COMPLIANCE"
    )
    ledger.clickhouse(
        f"RESTORE TABLE finance.journal_entries AS finance.restored FROM S3(finance_archive, '{path}')"
    )
    assert ledger.clickhouse("SELECT count() FROM finance.restored") == [(6,)]
    ledger.clickhouse("DROP TABLE finance.restored")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("sub,Sub,asset,bank,,", "bank has postings"),
        ("bank,Bank,asset,,,USD", "already has postings in COP"),
        ("a,A,asset,b,,\nb,B,asset,a,,", "its own ancestor"),
        ("a,A,asset,missing,,", "not in the chart"),
        ("a,A,asset,,profit,", "needs an equity account"),
    ],
)
def test_a_chart_that_would_strand_postings_or_is_malformed_is_refused(ledger, rows, cause):
    ledger.entity().post(SALE)
    assert cause in ledger.chart(f"code,name,type,parent,role,currency\n{rows}", status=REFUSED).said


def test_a_chart_cannot_strand_generated_lines_or_split_a_finalised_account_by_party(ledger):
    ledger.entity().post(SALE)
    ledger.close()
    child = "code,name,type,parent,role\nprofit_2,Profit,equity,profit,profit"
    assert "profit has postings" in ledger.chart(child, status=REFUSED).said
    ledger.finalize()
    assert "finalised" in ledger.chart("code,name,type,by_party\nbank,Bank,asset,yes", status=REFUSED).said
