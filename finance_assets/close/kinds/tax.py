"""The income tax voucher: the expense ends the year at the rate times the taxed profit, and people's top-ups."""

from collections import Counter
from fractions import Fraction

from finance_assets.close import dues
from finance_assets.close.dues import Due, Dues, Gap
from finance_assets.close.generated import VoucherKind
from finance_assets.close.snapshot import Snapshot, scheduled
from finance_assets.close.top_ups import of_tax
from finance_assets.core.chart import Chart
from finance_assets.core.checks import Control
from finance_assets.core.controls import REBUILD
from finance_assets.core.records import RESULT_TYPES
from finance_assets.core.sources import TAX
from finance_assets.posting.schedules import Schedule
from finance_assets.vouchers.notes import ScheduleWorking

TAX_BOOKED = Control(
    "income_tax_booked", "The income tax expense is the rate times the year's profit.", REBUILD
)


def _taxed_accounts(chart: Chart, tax: Schedule) -> list[str]:
    return [
        code
        for code in chart.of_type(*RESULT_TYPES)
        if code != tax.debit and "deferred_tax" not in chart.accounts[code].roles
    ]


def _work_out(snapshot: Snapshot) -> list[Due]:
    taxes = [each for each in dues.schedules_in(snapshot) if each.kind == "income_tax"]
    if not taxes or taxes[-1].last_period:
        return []
    schedule, lines, chart = taxes[-1], snapshot.before(TAX), snapshot.chart
    by_account: Counter[str] = Counter()
    for row in dues.balances(lines):
        by_account[row.account] += row.balance_minor
    before_tax = -sum(by_account[code] for code in chart.of_type(*RESULT_TYPES) if code != schedule.debit)
    base = -sum(by_account[code] for code in _taxed_accounts(chart, schedule))
    working = ScheduleWorking(
        schedule.name,
        schedule.kind,
        profit_lcy_minor=before_tax,
        not_deducted_lcy_minor=base - before_tax,
        base_lcy_minor=base,
    )
    tax = max(base, 0) * Fraction(schedule.percents[0]) / 100
    return [dues.rated(schedule, working, tax, of_tax(lines, schedule), by_account[schedule.debit])]


def _check_rate(snapshot: Snapshot, due: Due) -> Gap | None:
    schedule = due.schedule
    found = dues.rated_account(
        snapshot.through(TAX), schedule.debit, _taxed_accounts(snapshot.chart, schedule)
    )
    tax = max(-found.result_minor, 0) * Fraction(schedule.percents[0]) / 100
    return dues.off_rate(schedule.debit, found.balance_minor, tax + due.people.top_up_minor)


DUES = Dues(TAX, TAX_BOOKED, _work_out, _check_rate, run_across_years=False)
KIND = VoucherKind(
    source=TAX,
    asset="closing_voucher",
    description="Books the year's income tax, where the entity has a schedule for it.",
    controls=(TAX_BOOKED,),
    applies=lambda books, month: month.is_year_end and scheduled(books, month).tax,
    target=DUES.target,
    prove=DUES.prove,
    notes=DUES.notes,
    doubts=DUES.doubts,
)
