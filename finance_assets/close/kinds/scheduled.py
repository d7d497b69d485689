"""The scheduled voucher: accruals, deferrals, depreciation and provisions."""

from fractions import Fraction

from finance_assets.close import dues
from finance_assets.close.dues import Due, Dues, Gap
from finance_assets.close.generated import VoucherKind
from finance_assets.close.snapshot import Snapshot, scheduled
from finance_assets.close.top_ups import of_provision
from finance_assets.core import periods
from finance_assets.core.checks import Control
from finance_assets.core.controls import REBUILD
from finance_assets.core.entities import Month
from finance_assets.core.records import Account
from finance_assets.core.sources import OF_THE_MONTH, SCHEDULED
from finance_assets.parties.ageing import BUCKETS, aged
from finance_assets.posting.schedules import Schedule
from finance_assets.proof.lines import ProvedLines
from finance_assets.vouchers.notes import ScheduleWorking

SCHEDULES_BOOKED = Control(
    "schedules_booked",
    "On each account, the scheduled vouchers add up to what the schedules have come to so far.",
    REBUILD,
)


def _work_out(snapshot: Snapshot) -> list[Due]:
    schedules = dues.schedules_in(snapshot)
    # Of two provisions on one allowance, the later is in force.
    provisions = {each.credit: each for each in schedules if each.kind == "provision"}
    return [
        *(fixed_due(each, snapshot.month) for each in schedules if not each.percents),
        *(_provision(snapshot, each) for each in provisions.values()),
    ]


def fixed_due(schedule: Schedule, month: Month) -> Due:
    to_date = schedule.due_through(month.period)
    this_month = to_date - schedule.due_through(periods.shift(month.period, -1))
    # What fell before the books began is in their opening balances.
    before_books = schedule.due_through(periods.shift(month.entity.first_period, -1))
    working = ScheduleWorking(
        schedule.name, schedule.kind, this_month_lcy_minor=this_month, to_date_lcy_minor=to_date
    )
    return Due(schedule, to_date - before_books, working)


def _provision(snapshot: Snapshot, schedule: Schedule) -> Due:
    """The allowance stands at the expected loss and people's top-ups, whatever write-offs have done to it."""
    lines = snapshot.before(SCHEDULED, snapshot.month.entity.first_period)
    allowance = [row for row in dues.balances(lines, schedule.last_period) if row.account == schedule.credit]
    if schedule.last_period:  # it has ended, and what it booked by then stays
        booked = -sum(row.balance_minor for row in allowance if row.source == SCHEDULED.name)
        return Due(schedule, booked, ScheduleWorking(schedule.name, schedule.kind, this_month_lcy_minor=0))
    owed = lines.once(_owed_by_age, snapshot.chart.accounts[schedule.aged_account])
    loss = sum(
        minor * Fraction(percent) / 100 for minor, percent in zip(owed, schedule.percents, strict=True)
    )
    held_otherwise = -sum(row.balance_minor for row in allowance if row.source != SCHEDULED.name)
    working = ScheduleWorking(schedule.name, schedule.kind, base_lcy_minor=sum(owed))
    return dues.rated(schedule, working, Fraction(loss), of_provision(lines, schedule), held_otherwise)


def _owed_by_age(lines: ProvedLines, account: Account) -> list[int]:
    read = {state.section for state in lines.states}
    left_out = [source.name for source in OF_THE_MONTH if lines.month.section(source) not in read]
    owed = [0] * len(BUCKETS)
    for party in aged(lines.books, lines.month, account, lines.states, left_out):
        owed = [total + minor for total, minor in zip(owed, party.buckets, strict=True)]
    return owed


def _check_rate(snapshot: Snapshot, due: Due) -> Gap | None:
    lines, allowance = snapshot.through(SCHEDULED, snapshot.month.entity.first_period), due.schedule.credit
    stands_at = -dues.rated_account(lines, allowance, []).balance_minor
    return dues.off_rate(allowance, stands_at, Fraction(due.at_rate or 0) + due.people.top_up_minor)


DUES = Dues(SCHEDULED, SCHEDULES_BOOKED, _work_out, _check_rate, run_across_years=True)
KIND = VoucherKind(
    source=SCHEDULED,
    asset="scheduled_vouchers",
    description="Books the month's accruals, deferrals, depreciation and provisions, where the entity has schedules.",
    controls=(SCHEDULES_BOOKED,),
    applies=lambda books, month: scheduled(books, month).monthly,
    target=DUES.target,
    prove=DUES.prove,
    notes=DUES.notes,
    doubts=DUES.doubts,
)
