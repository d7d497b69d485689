"""Until it is signed off, a sealed month can take its missing payments."""

from finance_assets.close import sealing, steps
from finance_assets.close.run import CloseRun
from finance_assets_tests.driver import REFUSED, amounts, run

REOPEN = ("period", "reopen", "2024-12", "--entity", "CO01", "--as", "bea")
FINALIZE = ("period", "finalize", "2024-12", "--entity", "CO01", "--as", "bea", "--seal")


def test_a_sealed_year_end_is_reopened_sealed_again_and_signed_off_as_it_was_read(ledger):
    ledger.entity().pay({"tx_id": 1})
    ledger.close("2025-01")
    run(*REOPEN)
    assert ledger.state() == ledger.state("2025-01") == ("OPEN", False)
    ledger.pay({"tx_id": 2, "amount_minor": 500})
    assert ledger.opening() == amounts(bank=105, profit=-105)
    assert "2024-12: it was reopened" in run("verify", status=REFUSED).said
    ledger.close("2025-01")
    assert ledger.opening() == amounts(bank=105, profit=-105)
    assert ledger.sql("SELECT detail FROM audit_log WHERE action = 'lines repaired'") == []
    run("verify")
    first, second = (seal["seal"] for seal in ledger.seals(period="2024-12"))
    assert "not the current seal" in run(*FINALIZE, first, status=REFUSED).said
    run(*FINALIZE, second)
    assert "signed off" in run(*REOPEN, status=REFUSED).said


def test_a_close_that_another_overtakes_adds_no_equal_revision(ledger):
    ledger.entity(first="2024-11").pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"})
    month = ledger.month("2024-11")
    steps.cut_off(CloseRun(ledger.books), month)
    overtaken = CloseRun(ledger.books).snapshot(month)
    ledger.close("2024-11")
    assert not sealing._record(overtaken, sealing._trial_balance(overtaken), steps.CONTROLS)
    assert len(ledger.seals()) == 1
