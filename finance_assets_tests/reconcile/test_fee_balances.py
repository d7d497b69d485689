"""Which of the ledger's lines clear a payout's fees. Days are of January 2025."""

from datetime import UTC, date, datetime, timedelta
from uuid import uuid4

from finance_assets.reconcile.fee_balances import Counterpart, FeeBalances, Term

CHARGED = date(2025, 1, 10)


def known_on(day):
    return datetime(2025, 1, day, tzinfo=UTC)


def fees(name, cost, imported=11):
    return Term(name, cost, 202501, known_on(imported), days=(CHARGED, CHARGED))


def line(item, amount, days_later=1, reference="", description=""):
    day = CHARGED + timedelta(days_later)
    return Counterpart("ledger", uuid4(), item, day, amount, reference, reference, description)


def cleared(costs, *lines):
    """The payouts whose fees are cleared, and the lines that clear them."""
    balances = FeeBalances()
    balances.open.update({payout: [fees(payout, cost)] for payout, cost in costs.items()})
    balances.clear_against(list(lines))
    return balances.cleared_fees, balances.cleared_lines


def test_a_voucher_clears_the_fees_that_were_known_before_it():
    balances = FeeBalances()
    voucher = Term("voucher", -30, 202501, known_on(12))
    balances.open["P1"] = [fees("early", 30, imported=11), fees("late", 4, imported=13), voucher]
    balances.clear_booked()
    assert (balances.cleared_fees, balances.cleared_lines, balances.total("P1")) == (
        ["early"],
        ["voucher"],
        4,
    )


def test_the_lines_under_a_payouts_id_clear_its_fees_together():
    lines = line("a", -20, reference="P1"), line("b", -10, reference="P1")
    assert cleared({"P1": 30, "P2": 30}, *lines) == (["P1"], ["a", "b"])


def test_a_line_of_the_amount_clears_them_only_within_31_days():
    assert cleared({"P1": 30}, line("a", -30, days_later=31)) == (["P1"], ["a"])
    assert cleared({"P1": 30}, line("a", -30, days_later=32)) == ([], [])


def test_no_choice_is_made_between_two_lines_or_two_payouts():
    assert cleared({"P1": 30}, line("a", -30), line("b", -30)) == ([], [])
    assert cleared({"P1": 30, "P2": 30}, line("a", -30)) == ([], [])


def test_a_description_that_names_the_payout_makes_the_choice():
    assert cleared({"P1": 30, "P2": 30}, line("a", -30, description="Fees of p2")) == (["P2"], ["a"])


def test_one_line_may_clear_the_fees_of_all_payouts():
    assert cleared({"P1": 30, "P2": 4}, line("a", -34)) == (["P1", "P2"], ["a"])
