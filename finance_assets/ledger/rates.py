"""Exchange rates. Which one holds on a day is decided in Postgres, by `exchange_rate`."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from finance_assets.errors import BadFile, Problem
from finance_assets.ledger.books import Books
from finance_assets.ledger.records import Rate

LONGEST_VALIDITY = timedelta(days=366)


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
        "setup/exchange_rates",
        quote=quote,
        currencies=[pair[0] for pair in wanted],
        days=[pair[1] for pair in wanted],
    )
    return {(row.currency, row.day): as_fraction(row.rate) for row in rows if row.rate}


def import_rates(books: Books, rates: list[Rate], path: Path, dry_run: bool = False) -> int:
    """Record the rates, and count those that are new or correct an earlier one."""
    if problems := [problem for rate in rates for problem in _problems(books, rate)]:
        raise BadFile(path, problems)
    with books.pg.transaction(force_rollback=dry_run):
        import_id = books.pg.log("rates imported", file=path.name, rows=len(rates))
        daily = books.pg.json([rate._asdict() for rate in rates if not rate.valid_at])
        quotes = books.pg.json([rate._asdict() for rate in rates if rate.valid_at])
        new = books.pg.run("setup/save_rates", rates=daily, import_id=import_id)
        return new + books.pg.run("setup/save_quotes", rates=quotes, import_id=import_id)


def _problems(books: Books, rate: Rate) -> Iterator[Problem]:
    for column, code in (("currency", rate.currency), ("quote", rate.quote)):
        if code not in books.minor_units:
            yield Problem(rate.row, column, f"{code} is not an ISO 4217 currency")
    if rate.currency == rate.quote:
        yield Problem(rate.row, "quote", f"{rate.quote} is on both sides")
    if not 0 < rate.rate < 10**9 or 10**16 % rate.rate.as_integer_ratio()[1]:
        yield Problem(
            rate.row, "rate", f"{rate.rate:f} must be above 0 and below 10^9, with at most 16 decimals"
        )
    if rate.valid_from > date.today() + LONGEST_VALIDITY:
        yield Problem(rate.row, "valid_from", f"{rate.valid_from} is more than a year ahead")
    if rate.valid_to and rate.valid_to - rate.valid_from > LONGEST_VALIDITY:
        yield Problem(rate.row, "valid_to", "a rate holds for at most a year")
