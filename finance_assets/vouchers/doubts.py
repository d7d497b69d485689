"""Doubts: what is unlikely on a voucher, though no control can call it wrong.

Only a person who looks at a doubted voucher approves it. Postgres finds the doubts of people's vouchers
(`doubts_of`), and a generated voucher's are recorded with it. Each is a kind and its facts, worded here.
"""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from finance_assets.core import rates
from finance_assets.core.books import Books
from finance_assets.core.voucher import Voucher
from finance_assets.stores.postgres import Postgres

Facts = dict[str, Any]

_OFF_RATE = (
    "{amount} {currency} is booked as {booked} {quote}, but comes to {expected} at {rate}, the rate of {day}."
)
SENTENCES = {
    "rate_jumped": "The rate of {currency} in {quote} is {rate} on {day}, against {earlier_rate} on {earlier_day}.",
    "line_off_rate": f"On line {{line}}, {_OFF_RATE}",
    "booked_off_rate": f"In {{id}} of {{booked_on}}, {_OFF_RATE}",
    "more_off_rate": "{days} more day(s) have amounts far from their rate.",
    "amounts_listed": "It lists amounts that are far from the rate.",
    "repeated": "It has the date and the lines of the entry {name}, which was imported on {imported_on}.",
    "second_opening": "The books already have opening balances: {name}, imported on {imported_on}.",
    "offsets_people": "It offsets {offset} {quote} that people posted for {name} against a third account.",
    "released_too_much": "People's vouchers have released more of {name} than its rate comes to, {expected} {quote}.",
}
DAYS = ("day", "earlier_day", "booked_on", "imported_on")


class Doubt(NamedTuple):
    sentence: str
    values: dict[str, Any]

    def __str__(self) -> str:
        return self.sentence.format_map(
            {
                name: f"{value:,f}" if isinstance(value, Decimal) else value
                for name, value in self.values.items()
            }
        )


def of_vouchers(
    books: Books, vouchers: Iterable[Voucher], pg: Postgres | None = None
) -> dict[UUID, list[Doubt]]:
    """By id, of those that have any. A decided voucher keeps those that it was approved with.

    `pg` is the connection to ask, where its transaction is not yet committed.
    """
    found = (pg or books.pg).rows("vouchers/doubts/doubts", ids=[voucher.id for voucher in vouchers])
    return {row.tx_id: [worded(books, facts) for facts in row.doubts] for row in found}


def of_voucher(books: Books, voucher: Voucher) -> list[Doubt]:
    return of_vouchers(books, [voucher]).get(voucher.id, [])


def worded(books: Books, facts: Facts) -> Doubt:
    values: dict[str, Any] = {}
    for name, value in facts.items():
        if name.endswith("_minor"):
            currency = facts["currency" if name == "amount_minor" else "quote"]
            values[name.removesuffix("_minor")] = books.major(abs(value), currency)
        elif name.endswith("rate"):
            values[name] = Decimal(rates.shown(rates.as_fraction(value)))
        else:
            values[name] = date.fromisoformat(value) if name in DAYS else value
    return Doubt(SENTENCES[facts["kind"]], values)
