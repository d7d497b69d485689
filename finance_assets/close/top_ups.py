"""What people have posted to the accounts of a provision or a tax since it took effect."""

from typing import NamedTuple
from uuid import UUID

from finance_assets.core.sources import SCHEDULED, TAX, Source
from finance_assets.posting.schedules import Schedule
from finance_assets.proof.lines import ProvedLines

LAST_PERIOD = 209912


class ByPeople(NamedTuple):
    # Between its two accounts. It stays on top of the schedule's figure.
    top_up_minor: int = 0
    # To the allowance in this month, or to the tax expense, against a third account. The schedule's voucher
    # offsets it, which is plainly right only after a write-off.
    offset_minor: int = 0


class Moved(NamedTuple):
    """What one of people's vouchers does to a schedule's two accounts."""

    voucher_id: UUID
    booked_in: int
    is_write_off: bool
    on_debit: int
    on_credit: int
    moved_minor: int


def of_provision(lines: ProvedLines, schedule: Schedule) -> ByPeople:
    month = lines.month
    later = _since_it_took_effect(lines, schedule, SCHEDULED, month.entity.first_period, LAST_PERIOD)
    this_month = [row for row in later if row.booked_in == month.period and not row.is_write_off]
    return ByPeople(
        sum(row.moved_minor for row in later), sum(row.on_credit + row.moved_minor for row in this_month)
    )


def of_tax(lines: ProvedLines, schedule: Schedule) -> ByPeople:
    later = _since_it_took_effect(lines, schedule, TAX, lines.month.period, lines.month.period)
    return ByPeople(
        sum(row.moved_minor for row in later), sum(row.on_debit - row.moved_minor for row in later)
    )


def _since_it_took_effect(
    lines: ProvedLines, schedule: Schedule, source: Source, first: int, last: int
) -> list[Moved]:
    """`first` and `last` are the months in which its own vouchers may lie."""
    accounts = {"debit": schedule.debit, "credit": schedule.credit}
    moved = lines.records(Moved, "close/top_ups/between_accounts", **accounts, aged=schedule.aged_account)
    by_id = {row.voucher_id: row for row in moved}
    found = lines.books.pg.rows(
        "close/top_ups/since_schedule",
        **lines.month.params,
        **accounts,
        first=first,
        last=last,
        source=source.name,
        kind=schedule.kind,
        ids=list(by_id),
    )
    return [by_id[row.tx_id] for row in found]
