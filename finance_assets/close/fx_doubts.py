"""The doubts of an FX voucher: a mistyped rate or amount would otherwise pass as an exchange difference."""

from collections.abc import Iterator
from datetime import date
from fractions import Fraction
from typing import NamedTuple
from uuid import UUID

from finance_assets.close.snapshot import Snapshot
from finance_assets.core import money, periods
from finance_assets.core.rates import as_fraction
from finance_assets.core.sources import FX
from finance_assets.vouchers.doubts import Facts

# With no rate within a month of its day, an amount is doubted when it is this many times off the closing rate.
FAR_FROM_CLOSING = 2
DAYS_NAMED = 20


class Comparison(NamedTuple):
    rate: list[str]
    day: date
    factor: float


class ForeignDay(NamedTuple):
    """The rates between minor units that a day's lines imply."""

    currency: str
    day: date
    lowest: float
    highest: float


class Line(NamedTuple):
    tx_id: UUID
    date: date
    currency: str
    amount_minor: int
    booked_lcy_minor: int


def fx_doubts(snapshot: Snapshot) -> list[Facts]:
    """Of the closing rates, and of all that was booked since the last revaluation."""
    books, month = snapshot.books, snapshot.month
    since = month.period if month.entity.revalue == "monthly" else month.year_start
    days = snapshot.before(FX).records(ForeignDay, "close/fx_doubts/foreign_days", since=since)
    used = [(row.currency, row.day) for row in days]
    used += [(currency, periods.last_day(month.period)) for currency in snapshot.rates]
    params = {
        "quote": month.entity.currency,
        "currencies": [currency for currency, _ in used],
        "days": [day for _, day in used],
    }
    comparisons = {
        (row.currency, row.day): Comparison(list(map(str, row.rate)), row.rate_day, float(row.factor))
        for row in books.pg.rows("close/fx_doubts/comparable_rates", **params)
    }
    jumps = [row.doubt for row in books.pg.rows("close/fx_doubts/rate_doubts", **params)]
    return [*jumps, *_amounts_off_rate(snapshot, days, comparisons)]


def _amounts_off_rate(
    snapshot: Snapshot, days: list[ForeignDay], comparisons: dict[tuple[str, date], Comparison]
) -> Iterator[Facts]:
    month, suspect_days = snapshot.month, 0
    closing = {
        currency: Comparison(
            snapshot.basis["rates"][currency], periods.last_day(month.period), FAR_FROM_CLOSING
        )
        for currency in snapshot.rates
    }
    for row in days:
        against = comparisons.get((row.currency, row.day)) or closing.get(row.currency)
        if not against:
            continue
        rate = snapshot.minor_rate(row.currency, as_fraction(against.rate))
        bounds = {"lowest": float(rate) / against.factor, "highest": float(rate) * against.factor}
        if row.lowest >= bounds["lowest"] and row.highest <= bounds["highest"]:
            continue
        suspect_days += 1
        if suspect_days <= DAYS_NAMED:
            lines = snapshot.books.clickhouse.records(
                Line,
                "close/fx_doubts/lines_off_rate",
                **month.params,
                currency=row.currency,
                day=row.day,
                **bounds,
            )
            yield from (_off_rate(line, month.entity.currency, rate, against) for line in lines)
    if suspect_days > DAYS_NAMED:
        yield {"kind": "more_off_rate", "days": suspect_days - DAYS_NAMED}


def _off_rate(line: Line, quote: str, minor_rate: Fraction, against: Comparison) -> Facts:
    return {
        "kind": "booked_off_rate",
        "id": line.tx_id,
        "booked_on": line.date,
        "currency": line.currency,
        "quote": quote,
        "amount_minor": line.amount_minor,
        "booked_minor": line.booked_lcy_minor,
        "expected_minor": money.convert(line.amount_minor, minor_rate),
        "rate": against.rate,
        "day": against.day,
    }
