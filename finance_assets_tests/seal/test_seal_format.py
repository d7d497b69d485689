"""The text of a seal's documents, and how one month's trial balance leads to the next."""

from datetime import date
from decimal import Decimal

from finance_assets.messages import Message
from finance_assets.seal.seal_format import TrialBalanceRow, as_text, broken_roll_forward


def row(account, opening=0, after_closing=0):
    return TrialBalanceRow(account, account, opening, 0, 0, opening, after_closing)


def test_a_list_is_sealed_with_a_row_to_a_line_and_its_values_as_english_text():
    warning = Message("{count:,} open item(s) are unexplained", count=1200)
    rows = [{"name": "Año", "day": date(2025, 1, 2)}, {"amount": Decimal("1.50"), "warning": warning}]
    assert as_text(rows) == (
        '[\n{"name": "Año", "day": "2025-01-02"},\n'
        '{"amount": "1.50", "warning": "1,200 open item(s) are unexplained"}\n]\n'
    )


def test_an_account_that_changes_vanishes_or_appears_between_months_breaks_the_roll_forward():
    december = [row("bank", after_closing=5), row("cash", after_closing=7), row("loans", after_closing=-12)]
    january = [row("bank", opening=6), row("loans", opening=-12), row("new", opening=6), row("unused")]
    assert broken_roll_forward(december, january) == [("bank", 5, 6), ("cash", 7, 0), ("new", 0, 6)]
