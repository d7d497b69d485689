"""Doubts: what is unlikely on a voucher, though no control can call it wrong.

Only a person who looks at a doubted voucher approves it. Postgres finds the doubts of people's vouchers
(`doubts_of`), and a generated voucher's are recorded with it. Each is stored as a kind and its facts, and worded
here. Seals keep the English of those that were approved.
"""

from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from typing import Literal, TypedDict
from uuid import UUID

from finance_assets.core import rates
from finance_assets.core.books import Books
from finance_assets.core.voucher import Voucher
from finance_assets.messages import Message
from finance_assets.stores.postgres import Postgres

Day = date | str  # text once it has been stored
Ratio = list[str]  # a numerator and a denominator


class RateJumped(TypedDict):
    kind: Literal["rate_jumped"]
    currency: str
    quote: str
    rate: Ratio
    day: Day
    earlier_rate: Ratio
    earlier_day: Day


class _OffRate(TypedDict):
    """The amount is in `currency`. What was booked and expected is in `quote`."""

    currency: str
    quote: str
    amount_minor: int
    booked_minor: int
    expected_minor: int
    rate: Ratio
    day: Day


class LineOffRate(_OffRate):
    kind: Literal["line_off_rate"]
    line: int


class BookedOffRate(_OffRate):
    kind: Literal["booked_off_rate"]
    id: UUID | str
    booked_on: Day


class MoreOffRate(TypedDict):
    kind: Literal["more_off_rate"]
    days: int


class AmountsListed(TypedDict):
    """Of an FX voucher that release 0.1.0 left waiting, whose notes list them."""

    kind: Literal["amounts_listed"]


class EarlierEntry(TypedDict):
    kind: Literal["repeated", "second_opening"]
    name: str
    day: Day
    imported_on: Day


class OffsetsPeople(TypedDict):
    kind: Literal["offsets_people"]
    name: str
    quote: str
    offset_minor: int


class ReleasedTooMuch(TypedDict):
    kind: Literal["released_too_much"]
    name: str
    quote: str
    expected_minor: int


Facts = (
    RateJumped
    | LineOffRate
    | BookedOffRate
    | MoreOffRate
    | AmountsListed
    | EarlierEntry
    | OffsetsPeople
    | ReleasedTooMuch
)


def of_vouchers(
    books: Books, vouchers: Iterable[Voucher], pg: Postgres | None = None
) -> dict[UUID, list[Message]]:
    """By id, of those that have any. A decided voucher keeps those that it was approved with.

    `pg` is the connection to ask, where its transaction is not yet committed.
    """
    found = (pg or books.pg).rows("vouchers/doubts/doubts", ids=[voucher.id for voucher in vouchers])
    return {row.tx_id: [worded(facts, books.major) for facts in row.doubts] for row in found}


def of_voucher(books: Books, voucher: Voucher) -> list[Message]:
    return of_vouchers(books, [voucher]).get(voucher.id, [])


def worded(facts: Facts, major: Callable[[int, str], Decimal]) -> Message:
    def compared(off_rate: _OffRate) -> dict[str, object]:
        currency, quote = off_rate["currency"], off_rate["quote"]
        return {
            "currency": currency,
            "quote": quote,
            "amount": major(abs(off_rate["amount_minor"]), currency),
            "booked": major(abs(off_rate["booked_minor"]), quote),
            "expected": major(abs(off_rate["expected_minor"]), quote),
            "rate": _rate(off_rate["rate"]),
            "day": _day(off_rate["day"]),
        }

    if facts["kind"] == "rate_jumped":
        return Message(
            "The rate of {currency} in {quote} is {rate} on {day}, against {earlier_rate} on {earlier_day}.",
            currency=facts["currency"],
            quote=facts["quote"],
            rate=_rate(facts["rate"]),
            day=_day(facts["day"]),
            earlier_rate=_rate(facts["earlier_rate"]),
            earlier_day=_day(facts["earlier_day"]),
        )
    if facts["kind"] == "line_off_rate":
        return Message(
            "On line {line}, {amount} {currency} is booked as {booked} {quote}, "
            "but comes to {expected} at {rate}, the rate of {day}.",
            remedy=None,
            line=facts["line"],
            **compared(facts),
        )
    if facts["kind"] == "booked_off_rate":
        return Message(
            "In {id} of {booked_on}, {amount} {currency} is booked as {booked} {quote}, "
            "but comes to {expected} at {rate}, the rate of {day}.",
            remedy=None,
            id=facts["id"],
            booked_on=_day(facts["booked_on"]),
            **compared(facts),
        )
    if facts["kind"] == "more_off_rate":
        return Message("{days} more day(s) have amounts far from their rate.", days=facts["days"])
    if facts["kind"] == "amounts_listed":
        return Message("It lists amounts that are far from the rate.")
    if facts["kind"] == "offsets_people":
        return Message(
            "It offsets {offset} {quote} that people posted for {name} against a third account.",
            name=facts["name"],
            quote=facts["quote"],
            offset=major(abs(facts["offset_minor"]), facts["quote"]),
        )
    if facts["kind"] == "released_too_much":
        return Message(
            "People's vouchers have released more of {name} than its rate comes to, {expected} {quote}.",
            name=facts["name"],
            quote=facts["quote"],
            expected=major(abs(facts["expected_minor"]), facts["quote"]),
        )
    return Message(
        "It has the date and the lines of the entry {name}, which was imported on {imported_on}."
        if facts["kind"] == "repeated"
        else "The books already have opening balances: {name}, imported on {imported_on}.",
        name=facts["name"],
        imported_on=_day(facts["imported_on"]),
    )


def _rate(ratio: Ratio) -> Decimal:
    return Decimal(rates.shown(rates.as_fraction(ratio)))


def _day(day: Day) -> date:
    return date.fromisoformat(str(day))
