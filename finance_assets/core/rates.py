"""Exchange rates. Which one holds on a day is decided in Postgres, by `exchange_rate`."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from finance_assets.core import changes
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Change, Effect, Saving
from finance_assets.core.records import Rate
from finance_assets.core.tables import Table
from finance_assets.errors import BadFile, Problem
from finance_assets.messages import Message

LONGEST_VALIDITY = timedelta(days=366)
# A rate that is past this factor from the one before is more likely mistyped than true.
USUAL_MOVE = Decimal("1.25")


def as_fraction(rate: Sequence[Decimal | str]) -> Fraction:
    numerator, denominator = rate
    return Fraction(numerator) / Fraction(denominator)


def shown(rate: Fraction) -> str:
    return f"{Decimal(rate.numerator) / rate.denominator:.10f}".rstrip("0").rstrip(".")


def official_rates(
    books: Books, quote: str, wanted: Collection[tuple[str, date]]
) -> dict[tuple[str, date], Fraction]:
    """Units of `quote` for one of each currency on each day. A missing rate is left out, never zero."""
    rows = books.pg.rows(
        "core/rates/exchange_rates",
        quote=quote,
        currencies=[currency for currency, _ in wanted],
        days=[day for _, day in wanted],
    )
    return {(row.currency, row.day): as_fraction(row.rate) for row in rows if row.rate}


def import_rates(books: Books, rates: list[Rate], path: Path, saving: Saving = SAVE) -> Effect:
    """Record the rates that are new, or that correct an earlier one."""
    books.require_all_entities()
    if problems := [problem for rate in rates for problem in _problems(books, rate)]:
        raise BadFile(path, problems)
    with books.pg.lock("rates"):
        changed = dict(_changes(books, rates))

        def write(import_id: int) -> None:
            daily = books.pg.json([rate._asdict() for rate in changed if not rate.valid_at])
            quotes = books.pg.json([rate._asdict() for rate in changed if rate.valid_at])
            books.pg.run("core/rates/save_rates", rates=daily, import_id=import_id)
            books.pg.run("core/rates/save_quotes", rates=quotes, import_id=import_id)

        return changes.save(books, saving, "rates imported", path, list(changed.values()), write)


def listing(books: Books, currency: str, through: date, limit: int, offset: int) -> Table:
    rows = books.pg.rows(
        "core/rates/rates", currency=currency.upper(), through=through, limit=limit, offset=offset
    )
    return [row._asdict() for row in rows]


def _changes(books: Books, rates: list[Rate]) -> Iterator[tuple[Rate, Change]]:
    """A row that is on record is no correction, unless a later import has overridden one of its days."""
    rates = sorted(
        rates, key=lambda rate: (rate.valid_from, rate.valid_at.timestamp() if rate.valid_at else 0)
    )
    on_record = books.pg.rows(
        "core/rates/rates_on_record", rates=books.pg.json([rate._asdict() for rate in rates])
    )
    last_in_file: dict[str, Rate] = {}
    for rate, stored in zip(rates, on_record, strict=True):
        series = f"{rate.currency}/{rate.quote}" + (" desk" if rate.source == "desk" else "")
        before, last = stored.earlier_rate, last_in_file.get(series)
        if last and last.valid_from >= (stored.earlier_from or date.min):
            before = last.rate
        last_in_file[series] = rate
        if (stored.old_rate, stored.old_from, stored.old_to) == (rate.rate, rate.valid_from, rate.valid_to):
            continue
        item = f"{series} {rate.valid_at.isoformat() if rate.valid_at else rate.valid_from}"
        old, new = _with_end(stored.old_rate, stored.old_to), _with_end(rate.rate, rate.valid_to)
        yield rate, Change(item, "", old, new, _jump_warning(before or stored.old_rate, rate.rate))


def _jump_warning(before: Decimal | None, rate: Decimal) -> Message | str:
    if before and max(before, rate) > USUAL_MOVE * min(before, rate):
        return Message("far from the rate before, {rate}", rate=changes.written(before))
    return ""


def _with_end(rate: Decimal | None, valid_to: date | None) -> str:
    return changes.written(rate) + (f" (→ {valid_to})" if valid_to else "")


def _problems(books: Books, rate: Rate) -> Iterator[Problem]:
    for column, code in (("currency", rate.currency), ("quote", rate.quote)):
        if code not in books.minor_units:
            yield Problem(rate.row, column, Message("{currency} is not an ISO 4217 currency", currency=code))
    if rate.currency == rate.quote:
        yield Problem(rate.row, "quote", Message("{currency} is on both sides", currency=rate.quote))
    _, denominator = rate.rate.as_integer_ratio()
    has_more_decimals = 10**16 % denominator != 0
    if not 0 < rate.rate < 10**9 or has_more_decimals:
        yield Problem(
            rate.row,
            "rate",
            Message("{rate} must be above 0 and below 10^9, with at most 16 decimals", rate=f"{rate.rate:f}"),
        )
    if rate.valid_from > date.today() + LONGEST_VALIDITY:
        yield Problem(rate.row, "valid_from", Message("{day} is more than a year ahead", day=rate.valid_from))
    if rate.valid_to and rate.valid_to - rate.valid_from > LONGEST_VALIDITY:
        yield Problem(rate.row, "valid_to", Message("a rate holds for at most a year"))
