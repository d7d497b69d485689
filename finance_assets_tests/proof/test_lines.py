"""An answer is used again only while nothing that it was read from has changed."""

import pytest

from finance_assets.close import dues, steps
from finance_assets.close.figures import Figures
from finance_assets.close.run import CloseRun
from finance_assets.core.sources import ADJUSTMENT, CLOSING, OPERATION
from finance_assets.proof.lines import ProvedLines
from finance_assets.seal import seals


def bank(lines):
    return sum(row.balance_minor for row in dues.balances(lines) if row.account == "bank")


def test_a_run_keeps_its_snapshot_until_the_books_change(ledger):
    ledger.entity().pay({"tx_id": 1, "amount_minor": 10000})
    run, december = CloseRun(ledger.books), ledger.month()
    steps.cut_off(run, december)
    first = run.snapshot(december)
    assert bank(first.before(CLOSING)) == 10000
    assert run.snapshot(december) is first

    ledger.post("1,2024-12-10,services,30,0\n1,2024-12-10,bank,0,30")
    second = run.snapshot(december)
    assert bank(second.before(CLOSING)) == 7000
    assert bank(second.before(ADJUSTMENT)) == bank(second.through(OPERATION)) == 10000


def test_a_question_with_inputs_outside_its_key_is_refused():
    lines, account = ProvedLines(None, None, [], {}), "bank"
    with pytest.raises(TypeError, match="not among its arguments"):
        lines.once(lambda lines: account)


def test_a_statement_that_reads_past_its_sections_is_refused():
    with pytest.raises(TypeError, match="names a table"):
        ProvedLines(None, None, [], {}).records(dict, "close/figures/accounts_with_parties")


def test_rows_that_stray_into_an_empty_section_do_not_reach_the_seal(ledger, monkeypatch):
    def stray_once(figures):
        monkeypatch.undo()
        ledger.clickhouse(
            "INSERT INTO finance.daily_balances SELECT * REPLACE ('ADJUSTMENT' AS source) FROM finance.daily_balances"
        )
        return figures.by_account()

    ledger.entity(first="2024-11").pay(
        {"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z", "amount_minor": 10000}
    )
    monkeypatch.setattr(Figures, "by_account", stray_once)
    ledger.close("2024-11")
    sealed = seals.trial_balance(ledger.books, seals.latest(ledger.books, ledger.month("2024-11")))
    assert {row.account: row.closing_minor for row in sealed} == {"bank": 10000, "sales": -10000}
