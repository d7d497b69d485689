"""What an approver is shown beside a voucher's lines."""

from fractions import Fraction
from typing import Any

from finance_assets.ledger import money, rates
from finance_assets.ledger.books import Books, Table

# A booked amount is listed when it is this many times off the official rate of its day.
FAR_FROM_ITS_DAY = Fraction(11, 10)
FAR_FROM_THE_RATE = "amounts far from the rate"
LINES_LISTED = 200


def notes(books: Books, voucher: Any) -> dict[str, Table]:
    """A generated voucher's were made with it."""
    if voucher.generated:
        tables = {title: list(map(dict, rows)) for title, rows in voucher.notes or []}
    else:
        tables = _of_a_persons(books, voucher)
    return {title: books.readable(rows, voucher.currency) for title, rows in tables.items() if rows}


def _of_a_persons(books: Books, voucher: Any) -> dict[str, list[Any]]:
    functional, units = voucher.currency, books.minor_units
    lines = books.pg.rows("vouchers/foreign_lines", id=voucher.id, functional=functional)
    official = rates.official_rates(books, functional, {(line.currency, voucher.date) for line in lines})
    far = []
    for line in lines:
        if not (rate := official.get((line.currency, voucher.date))):
            far.append({**line._asdict(), "compared with": "its day has no rate"})
            continue
        expected = money.convert(
            line.amount_minor, money.minor_rate(rate, units[line.currency], units[functional])
        )
        low, high = sorted((expected / FAR_FROM_ITS_DAY, expected * FAR_FROM_ITS_DAY))
        if not low - 1 <= line.booked_lcy_minor <= high + 1:
            far.append({**line._asdict(), "expected_lcy_minor": expected, "compared with": rates.shown(rate)})
    return {
        "totals": books.pg.rows("vouchers/totals", id=voucher.id, entity=voucher.entity),
        "rates": [
            {"currency": currency, "quote": functional, "rate": rates.shown(rate), "valid on": day}
            for (currency, day), rate in sorted(official.items())
        ],
        FAR_FROM_THE_RATE: far[:LINES_LISTED],
    }
