"""What people have posted to the accounts of a provision or a tax since it took effect."""

from typing import NamedTuple

from finance_assets.close.snapshot import Snapshot
from finance_assets.posting.schedules import Schedule

LAST_PERIOD = 209912


class ByPeople(NamedTuple):
    # Between its two accounts. It stays on top of the schedule's figure.
    top_up_minor: int = 0
    # To the allowance in this month, or to the tax expense, against a third account. The schedule's voucher
    # offsets it, which is plainly right only after a write-off.
    offset_minor: int = 0


def posted_by_people(snapshot: Snapshot, schedule: Schedule) -> ByPeople:
    """A tax starts afresh each year."""
    books, month, is_tax = snapshot.books, snapshot.month, schedule.kind == "income_tax"
    since = month.year_start if is_tax else month.entity.first_period
    params = {**month.params, "debit": schedule.debit, "credit": schedule.credit}
    rows = books.clickhouse.rows(
        "close/top_ups/between_accounts", **params, aged=schedule.aged_account, since=since
    )
    by_id = {row.voucher_id: row for row in rows}
    first, last, source = (month.period, month.period, "TAX") if is_tax else (since, LAST_PERIOD, "SCHEDULED")
    found = books.pg.rows(
        "close/top_ups/since_schedule",
        **params,
        first=first,
        last=last,
        source=source,
        kind=schedule.kind,
        ids=list(by_id),
    )
    later = [by_id[row.tx_id] for row in found]
    if is_tax:
        offset = sum(row.on_debit - row.moved_minor for row in later)
    else:
        this_month = [row for row in later if row.booked_in == month.period and not row.is_write_off]
        offset = sum(row.on_credit + row.moved_minor for row in this_month)
    return ByPeople(sum(row.moved_minor for row in later), offset)
