"""Whether a statement follows from those before it. Days are of January 2025."""

from collections import Counter
from datetime import date

import pytest

from finance_assets.errors import Invalid
from finance_assets.reconcile.continuity import Given, History, SharedDay


def day(number):
    return date(2025, 1, number)


def statement(opening, entries):
    totals = Counter({day(number): amount for number, amount in entries.items()})
    return Given(min(totals), max(totals), opening, totals)


@pytest.fixture
def history():
    """It opens at 100 on the 10th, and closes at 130 on the 20th."""
    history = History(Counter(), date.max, date.min, origin=None, currency="CLP", minor_units=0)
    history.add(statement(100, {10: 10, 20: 20}), [])
    return history


def test_an_earlier_statement_that_closes_at_the_opening_moves_the_origin(history):
    history.add(statement(95, {5: 5}), [])
    assert (history.origin, history.first_stated) == (95, day(5))


def test_earlier_entries_with_no_balance_leave_the_stated_balances_as_they_are(history):
    history.add(statement(None, {5: 5}), [])
    assert history.origin + history.totals.total() == 130


@pytest.mark.parametrize(
    ("opening", "entries", "refusal"),
    [
        (
            137,
            {25: 1},
            "opens at 137 CLP, but the statements before it close at 130 CLP: a difference of 7 CLP",
        ),
        (97, {5: 1}, "comes to 98 CLP where the balance given from 2025-01-10 needs 100 CLP"),
        (None, {15: 3}, "adds a difference of 3 CLP before the balance that the bank gave for 2025-01-20"),
    ],
    ids=["later", "earlier", "in between"],
)
def test_a_statement_that_contradicts_a_known_balance_is_refused(history, opening, entries, refusal):
    with pytest.raises(Invalid, match=refusal):
        history.add(statement(opening, entries), [])


def test_a_statement_may_not_skip_known_entries(history):
    overlap = [
        SharedDay(day(10)),
        SharedDay(day(20), lacking_count=1, lacking_minor=20),
        SharedDay(day(25), 1),
    ]
    with pytest.raises(Invalid, match="lacks entries of 20 CLP that an earlier statement has on 2025-01-20"):
        history.add(statement(100, {10: 10, 25: 1}), overlap)
