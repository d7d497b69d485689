"""What an entity's schedules must have booked."""

from fractions import Fraction
from typing import NamedTuple

from finance_assets_tests.simulation.model import ageing
from finance_assets_tests.simulation.model.lines import PERIODS, balance, rounded


class Schedule(NamedTuple):
    name: str
    kind: str
    debit: str
    credit: str
    start: int
    end: int | None = None
    amount: int | None = None
    months: int | None = None
    percents: tuple[str, ...] = ()
    aged_account: str = ""
    party: int = 0
    cost_center: str = ""

    def has_ended(self, period):
        return self.end is not None and self.end < period

    def of_rate(self, *bases):
        parts = zip(bases, self.percents, strict=True)
        return rounded(sum(base * Fraction(percent) for base, percent in parts) / 100)


def latest(model, kind, period):
    """A history has one series of provisions, and one of taxes."""
    begun = [each for each in model.schedules.values() if each.kind == kind and each.start <= period]
    return max(begun, key=lambda each: each.start, default=None)


def in_force(model, kind, period):
    schedule = latest(model, kind, period)
    return None if not schedule or schedule.has_ended(period) else schedule


def monthly_target(model, period):
    """What the scheduled vouchers add up to, from the first month through this one."""
    dues = {each: _spread(each, period) for each in model.schedules.values() if not each.percents}
    if provision := latest(model, "provision", period):
        dues[provision] = _provided(model, provision, period)
    return [line for schedule, amount in dues.items() for line in _lines(model, schedule, amount)]


def tax_target(model, period):
    if not (tax := in_force(model, "income_tax", period)):
        return []
    year = model.year_to(period, "OPERATION", "ADJUSTMENT", "SCHEDULED", "FX")
    taxed = [
        code
        for code, account in model.market.chart.items()
        if account["type"] in ("income", "expense")
        and account["role"] != "deferred_tax"
        and code != tax.debit
    ]
    expense = tax.of_rate(max(-balance(year, *taxed), 0))
    expense += _top_ups(model, tax, model.year_start(period), period)
    return _lines(model, tax, expense - balance(year, tax.debit))


def _spread(schedule, period):
    """What fell before the first month is in the opening balances."""

    def after(months):
        if schedule.kind == "reversing":
            return schedule.amount * (0 < months <= (schedule.months or 1))
        lasts = min(schedule.months, _count(schedule.start, schedule.end or 999912))
        return rounded(Fraction(schedule.amount * sorted([0, months, lasts])[1], schedule.months))

    return after(_count(schedule.start, period)) - after(_count(schedule.start, PERIODS[0]) - 1)


def _count(first, last):
    """The months from one to the other, both included."""
    return 12 * (last // 100 - first // 100) + last % 100 - first % 100 + 1


def _provided(model, provision, period):
    if provision.has_ended(period):
        return -balance(model.through(provision.end, "SCHEDULED"), provision.credit)
    revaluations = model.through(period - 1, "FX")
    expected = provision.of_rate(*ageing.buckets(model.entries, revaluations, provision.aged_account, period))
    by_people = [line for entry in model.entries if entry.period <= period for line in entry.lines]
    return expected + _top_ups(model, provision, PERIODS[0], period) + balance(by_people, provision.credit)


def _top_ups(model, schedule, first, last):
    total = 0
    for entry in model.entries:
        counts = entry.source == "ADJUSTMENT" and schedule.credit in entry.root.after_effect_on
        expense, owed = balance(entry.lines, schedule.debit), balance(entry.lines, schedule.credit)
        if counts and first <= entry.period <= last and expense * owed < 0:
            total += min(expense, -owed, key=abs)
    return total


def _lines(model, schedule, amount):
    return [
        model.plain(account, signed, schedule.cost_center)._replace(party=schedule.party)
        for account, signed in ((schedule.debit, amount), (schedule.credit, -amount))
    ]
