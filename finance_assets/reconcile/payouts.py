"""Follows each of a gateway's payouts to a line in the statements of another account."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.tables import Row
from finance_assets.messages import Message, translatable
from finance_assets.reconcile import accounts, confirmations
from finance_assets.reconcile.accounts import BankAccount

# When a payout may reach the bank: time zones can make it the day before.
EARLY, BY_AMOUNT, BY_NAME = timedelta(1), timedelta(10), timedelta(62)
ARRIVED, NOT_ARRIVED, DIFFERS = translatable("arrived"), translatable("not arrived"), translatable("differs")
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
    """A line of another account that may be a payout."""

    account: str
    currency: str
    item: str
    day: date
    amount_minor: int
    # Those of the payouts' `words` that it has.
    mentioned: list[str]


class Payout(NamedTuple):
    item: str
    day: date
    name: str
    reference: str
    paid_minor: int
    status: str = NOT_ARRIVED
    arrival: Arrival | None = None

    @property
    def words(self) -> list[str]:
        """By which a bank's line may name it. A short number, such as a batch's, turns up by chance."""
        names = dict.fromkeys((self.name.upper(), self.reference.upper()))
        return [name for name in names if len(name) >= (6 if name.isdigit() else 3)]

    def shown(self, books: Books, currency: str, note: str | Message) -> Row:
        arrival = self.arrival
        return {
            "reference": self.name,
            "date": self.day,
            "amount": books.major(self.paid_minor, currency),
            "status": self.status,
            "account": arrival.account if arrival else None,
            "arrived_on": arrival.day if arrival else None,
            "received": books.major(arrival.amount_minor, arrival.currency) if arrival else None,
            "currency": arrival.currency if arrival else None,
            "note": note,
            "item": self.item,
        }


def follow(books: Books, bank: BankAccount, period: int) -> list[Payout]:
    """The month's payouts, and the earlier ones that have not arrived as they were paid."""
    span = {"first_day": periods.first_day(bank.entity.first_period), "last_day": periods.last_day(period)}
    paid = books.clickhouse.records(Payout, "reconcile/payouts/payouts", **bank.params, **span)
    if not paid:
        return []
    followed = with_arrivals(paid, bank.currency, _arrivals(books, bank, paid))
    return [payout for payout in followed if payout.status != ARRIVED or periods.of(payout.day) == period]


def with_arrivals(paid: list[Payout], currency: str, arrivals: list[Arrival]) -> list[Payout]:
    """Each takes the oldest line that is free: one with its name and amount, else its name, else its amount."""
    by_word: dict[str, list[Arrival]] = defaultdict(list)
    by_amount: dict[int, list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        for word in arrival.mentioned:
            by_word[word].append(arrival)
        if arrival.currency == currency:
            by_amount[arrival.amount_minor].append(arrival)

    def is_whole(payout: Payout, arrival: Arrival) -> bool:
        """What was received in another currency cannot be compared."""
        return arrival.currency != currency or arrival.amount_minor == payout.paid_minor

    def with_its_name(payout: Payout) -> list[Arrival]:
        mentions = [each for word in payout.words for each in by_word[word]]
        return [each for each in mentions if (each.amount_minor > 0) == (payout.paid_minor > 0)]

    def with_its_name_and_amount(payout: Payout) -> list[Arrival]:
        return [each for each in with_its_name(payout) if is_whole(payout, each)]

    def with_its_amount(payout: Payout) -> list[Arrival]:
        return by_amount[payout.paid_minor]

    found: dict[str, Payout] = {}
    taken: set[str] = set()

    def search(candidates: Callable[[Payout], list[Arrival]], within: timedelta) -> None:
        for payout in paid:
            if payout.item in found:
                continue
            for arrival in candidates(payout):
                if arrival.item not in taken and payout.day - EARLY <= arrival.day <= payout.day + within:
                    status = ARRIVED if is_whole(payout, arrival) else DIFFERS
                    found[payout.item] = payout._replace(status=status, arrival=arrival)
                    taken.add(arrival.item)
                    break

    search(with_its_name_and_amount, BY_NAME)
    search(with_its_name, BY_NAME)
    search(with_its_amount, BY_AMOUNT)
    return [found.get(payout.item, payout) for payout in paid]


def _arrivals(books: Books, bank: BankAccount, paid: list[Payout]) -> list[Arrival]:
    """Oldest first."""
    first, last = paid[0].day - EARLY, paid[-1].day + BY_NAME
    wanted = {
        "first_day": first,
        "last_day": last,
        "words": [word for payout in paid for word in payout.words],
        "amounts": [payout.paid_minor for payout in paid],
    }
    found = []
    for other in accounts.with_statements(books, bank.entity):
        if other.account == bank.account:
            continue
        with accounts.locked(books.pg, bank.entity, other.account):
            days = accounts.recorded_days(books, other)
            for month in {periods.of(row.day) for row in days if first <= row.day <= last}:
                accounts.prove_lines(books, other, month, days)
            confirmations.counted(books, other, periods.of(last), days)
            found += [
                Arrival(other.account, other.currency, line.item, line.day, line.amount_minor, line.mentioned)
                for line in books.clickhouse.rows("reconcile/payouts/arrivals", **other.params, **wanted)
            ]
    return sorted(found, key=lambda arrival: arrival.day)
