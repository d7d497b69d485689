"""What an approver is shown beside a voucher's lines."""

from typing import Any

from finance_assets.core import rates
from finance_assets.core.books import Books
from finance_assets.core.tables import Table
from finance_assets.core.voucher import Voucher


def notes(books: Books, voucher: Voucher) -> dict[str, Table]:
    """A generated voucher's were made with it."""
    if voucher.generated:
        tables = {title: list(map(dict, rows)) for title, rows in voucher.notes or []}
    else:
        tables = _of_a_persons(books, voucher)
    return {title: books.readable(rows, voucher.currency) for title, rows in tables.items() if rows}


def _of_a_persons(books: Books, voucher: Voucher) -> dict[str, list[Any]]:
    quote, day = voucher.currency, voucher.date
    return {
        "remarks": books.pg.rows("vouchers/review/remarks", id=voucher.id, entity=voucher.entity),
        "totals": books.pg.rows("vouchers/review/totals", id=voucher.id, entity=voucher.entity),
        "rates": [
            {
                "currency": currency,
                "quote": quote,
                "rate": rates.shown(rates.as_fraction(rate)),
                "valid on": day,
            }
            for currency, rate in books.pg.rows(
                "vouchers/review/rates_of_day", id=voucher.id, quote=quote, day=day
            )
            if rate
        ],
    }
