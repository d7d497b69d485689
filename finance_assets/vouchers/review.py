"""What an approver is shown beside a voucher's lines."""

from typing import NamedTuple

from finance_assets.core import rates
from finance_assets.core.books import Books
from finance_assets.core.tables import Table
from finance_assets.core.voucher import Voucher
from finance_assets.messages import Message, from_json
from finance_assets.vouchers import restatements
from finance_assets.vouchers.notes import AccountTotal, Notes, RateUsed, from_stored

# Beyond these, each line's description says what it restates.
WRITTEN_LINES_SHOWN = 500


class Remark(NamedTuple):
    line: int
    account: str
    remark: Message


def notes(books: Books, voucher: Voucher) -> dict[str, Table]:
    """A generated voucher's were made with it. A person's are worked out now."""
    tables = from_stored(voucher.notes or []) if voucher.generated else _worked_out(books, voucher)
    return {
        title: _without_empty_cells(books.readable(records, voucher.currency))
        for title, records in tables.items()
        if records
    }


def _without_empty_cells(table: Table) -> Table:
    return [{column: value for column, value in row.items() if value is not None} for row in table]


def _worked_out(books: Books, voucher: Voucher) -> Notes:
    remarks = books.pg.rows("vouchers/review/remarks", id=voucher.id, entity=voucher.entity)
    written = restatements.as_written(books, [voucher]).get(voucher.id, [])
    day = written[0].date if written else voucher.date
    used = books.pg.rows("vouchers/review/rates_of_day", id=voucher.id, quote=voucher.currency, day=day)
    return {
        "as written": written[:WRITTEN_LINES_SHOWN],
        "remarks": [Remark(row.line, row.account, from_json(row.remark)) for row in remarks],
        "totals": books.pg.records(
            AccountTotal, "vouchers/review/totals", id=voucher.id, entity=voucher.entity
        ),
        "rates": [
            RateUsed(row.currency, voucher.currency, rates.shown(rates.as_fraction(row.rate)), day)
            for row in used
            if row.rate
        ],
    }
