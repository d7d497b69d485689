"""Follows each of a gateway's payouts to a line in the statements of another account."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any, NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.reconcile import accounts, confirmations
from finance_assets.reconcile.accounts import BankAccount

# When a payout may reach the bank: time zones can make it the day before.
EARLY, BY_AMOUNT, BY_NAME = timedelta(1), timedelta(10), timedelta(62)
COLUMNS = [
    "reference",
    "date",
    "amount",
    "status",
    "account",
    "arrived_on",
    "received",
    "currency",
    "note",
    "item",
]


class Arrival(NamedTuple):
    bank: BankAccount
    # A row of the statement `arrivals`.
    line: Any


class Payout(NamedTuple):
    item: str
    day: date
    name: str
    paid_minor: int
    status: str
    arrival: Arrival | None

    def shown(self, books: Books, currency: str, note: str) -> dict[str, Any]:
        bank, line = self.arrival or (None, None)
        return {
            "reference": self.name,
            "date": self.day,
            "amount": books.major(self.paid_minor, currency),
            "status": self.status,
            "account": bank and bank.account,
            "arrived_on": line and line.day,
            "received": line and bank and books.major(line.amount_minor, bank.currency),
            "currency": bank and bank.currency,
            "note": note,
            "item": self.item,
        }


def follow(books: Books, bank: BankAccount, period: int) -> list[Payout]:
    """The month's payouts, and the earlier ones that have not arrived as they were paid."""
    span = {"first_day": periods.first_day(bank.entity.first_period), "last_day": periods.last_day(period)}
    if not (paid := books.clickhouse.rows("reconcile/payouts/payouts", **bank.params, **span)):
        return []
    by_name: dict[str, list[Arrival]] = defaultdict(list)
    by_amount: dict[int, list[Arrival]] = defaultdict(list)
    for arrival in _arrivals(books, bank, paid):
        for word in arrival.line.mentioned:
            by_name[word].append(arrival)
        if arrival.bank.currency == bank.currency:
            by_amount[arrival.line.amount_minor].append(arrival)

    def named(row: Any) -> list[Arrival]:
        mentions = [each for word in _words(row) for each in by_name[word]]
        return [each for each in mentions if (each.line.amount_minor > 0) == (row.paid_minor > 0)]

    def is_whole(row: Any, arrival: Arrival) -> bool:
        """What was received in another currency cannot be compared."""
        return arrival.bank.currency != bank.currency or arrival.line.amount_minor == row.paid_minor

    searches: list[tuple[Callable[[Any], list[Arrival]], timedelta]] = [
        (lambda row: [each for each in named(row) if is_whole(row, each)], BY_NAME),
        (named, BY_NAME),
        (lambda row: by_amount[row.paid_minor], BY_AMOUNT),
    ]
    found: dict[str, Arrival] = {}
    taken: set[str] = set()
    for candidates, within in searches:
        for row in paid:
            for each in candidates(row):
                is_free = row.item not in found and each.line.item not in taken
                if is_free and row.day - EARLY <= each.line.day <= row.day + within:
                    found[row.item] = each
                    taken.add(each.line.item)
    payouts = []
    for row in paid:
        came = found.get(row.item)
        status = "not arrived" if not came else "arrived" if is_whole(row, came) else "differs"
        if status != "arrived" or periods.of(row.day) == period:
            payouts.append(Payout(row.item, row.day, row.name, row.paid_minor, status, came))
    return payouts


def _words(row: Any) -> list[str]:
    """A short number, such as a batch's, turns up by chance in other lines."""
    names = dict.fromkeys((row.name.upper(), row.reference.upper()))
    return [name for name in names if len(name) >= (6 if name.isdigit() else 3)]


def _arrivals(books: Books, bank: BankAccount, paid: list[Any]) -> list[Arrival]:
    first, last = paid[0].day - EARLY, paid[-1].day + BY_NAME
    wanted = {
        "first_day": first,
        "last_day": last,
        "words": [word for row in paid for word in _words(row)],
        "amounts": [row.paid_minor for row in paid],
    }
    found = []
    for other in accounts.with_statements(books, bank.entity):
        if other.account != bank.account:
            with accounts.locked(books.pg, bank.entity, other.account):
                days = books.pg.rows("reconcile/accounts/days", **other.params)
                for month in {periods.of(row.day) for row in days if first <= row.day <= last}:
                    accounts.prove_lines(books, other, month, days)
                confirmations.counted(books, other, periods.of(last), days)
                lines = books.clickhouse.rows("reconcile/payouts/arrivals", **other.params, **wanted)
            found += [Arrival(other, line) for line in lines]
    return sorted(found, key=lambda arrival: arrival.line.day)
