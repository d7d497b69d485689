"""Which line of the bank's a payout arrived as."""

from datetime import date, timedelta

import pytest

from finance_assets.reconcile.payouts import Arrival, Payout, with_arrivals

PAID = date(2025, 1, 10)


def payout(name):
    return Payout(name, PAID, name, name, paid_minor=100)


def line(amount, days_later, *mentioned, currency="COP"):
    return Arrival("pesos", currency, "line", PAID + timedelta(days_later), amount, list(mentioned))


@pytest.mark.parametrize(
    ("arrival", "status"),
    [
        (line(100, 10), "arrived"),
        (line(100, 11), "not arrived"),
        (line(100, -2), "not arrived"),
        (line(100, 62, "PO-1"), "arrived"),
        (line(95, 1, "PO-1"), "differs"),
        (line(-100, 1, "PO-1"), "not arrived"),
        (line(3, 1, "PO-1", currency="USD"), "arrived"),
        (line(100, 1, currency="USD"), "not arrived"),
    ],
)
def test_a_payout_of_100_is_found_by_its_name_or_soon_by_its_amount(arrival, status):
    (followed,) = with_arrivals([payout("PO-1")], "COP", [arrival])
    assert followed.status == status


def test_a_line_goes_only_to_the_payout_that_it_names():
    followed = with_arrivals([payout("PO-1"), payout("PO-2")], "COP", [line(100, 1, "PO-2")])
    assert [each.status for each in followed] == ["not arrived", "arrived"]
