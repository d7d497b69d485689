"""What an approver is shown beside a voucher's lines."""

from collections.abc import Iterable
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


def doubtful(books: Books, vouchers: Iterable[Any]) -> set[Any]:
    """The ids of those with amounts far from the rate."""
    vouchers = list(vouchers)
    prepared = [voucher for voucher in vouchers if not voucher.generated]
    found = {line.id for line in _foreign_lines(books, prepared) if _doubt(books, line)}
    return found | {voucher.id for voucher in vouchers if FAR_FROM_THE_RATE in dict(voucher.notes or [])}


def _of_a_persons(books: Books, voucher: Any) -> dict[str, list[Any]]:
    lines = _foreign_lines(books, [voucher])
    official = {line.currency: rates.as_fraction(line.rate) for line in lines if line.rate}
    shown = ("line", "account", "currency", "amount_minor", "booked_lcy_minor")
    far = [
        {**{name: getattr(line, name) for name in shown}, **doubt}
        for line in lines
        if (doubt := _doubt(books, line))
    ]
    return {
        "totals": books.pg.rows("vouchers/totals", id=voucher.id, entity=voucher.entity),
        "rates": [
            {
                "currency": currency,
                "quote": voucher.currency,
                "rate": rates.shown(rate),
                "valid on": voucher.date,
            }
            for currency, rate in sorted(official.items())
        ],
        FAR_FROM_THE_RATE: far[:LINES_LISTED],
    }


def _foreign_lines(books: Books, vouchers: list[Any]) -> list[Any]:
    return books.pg.rows("vouchers/foreign_lines", ids=[voucher.id for voucher in vouchers])


def _doubt(books: Books, line: Any) -> dict[str, Any] | None:
    if not line.rate:
        return {"compared with": "its day has no rate"}
    rate, units = rates.as_fraction(line.rate), books.minor_units
    expected = money.convert(
        line.amount_minor, money.minor_rate(rate, units[line.currency], units[line.quote])
    )
    low, high = sorted((expected / FAR_FROM_ITS_DAY, expected * FAR_FROM_ITS_DAY))
    if low - 1 <= line.booked_lcy_minor <= high + 1:
        return None
    return {"expected_lcy_minor": expected, "compared with": rates.shown(rate)}
