"""The vouchers of the schedules: accruals and provisions before the FX voucher, income tax after it."""

from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple

from finance_assets.ledger import money, periods
from finance_assets.ledger.ageing import aged
from finance_assets.ledger.books import Books
from finance_assets.ledger.controls import SCHEDULES_BOOKED, TAX_BOOKED, Control, require
from finance_assets.ledger.entities import Month
from finance_assets.ledger.generated import Kind, Target
from finance_assets.ledger.records import RESULT_TYPES
from finance_assets.ledger.schedules import Schedule
from finance_assets.ledger.standing import Standing


class Due(NamedTuple):
    """What one schedule's vouchers must add up to so far, and how that comes about."""

    schedule: Schedule
    amount_minor: int
    shown: dict[str, Any]


def _schedules(standing: Standing) -> list[Schedule]:
    month = standing.month
    found = [
        Schedule(*row) for row in standing.books.pg.call("schedules_of", month.entity.entity_id, month.period)
    ]
    return sorted(found, key=lambda each: (each.first_period, each.name))


def _balances(standing: Standing, since: int) -> list[Any]:
    return standing.books.clickhouse.rows("vouchers/balances_by_source", **standing.month.params, since=since)


def _monthly_dues(standing: Standing) -> list[Due]:
    month, schedules = standing.month, _schedules(standing)
    # What fell before the books began is in their opening balances.
    before_books, last_month = periods.shift(month.entity.first_period, -1), periods.shift(month.period, -1)
    dues = [
        Due(
            each,
            (due := each.due_through(month.period)) - each.due_through(before_books),
            {"this_month_lcy_minor": due - each.due_through(last_month), "to_date_lcy_minor": due},
        )
        for each in schedules
        if not each.percents
    ]
    in_force = {each.credit: each for each in schedules if each.kind == "provision"}
    return dues + [_provision(standing, each) for each in in_force.values()]


def _provision(standing: Standing, schedule: Schedule) -> Due:
    """The allowance ends at the expected loss, whatever write-offs or people's vouchers have done to it."""
    books, month, later = standing.books, standing.month, ("SCHEDULED", "FX", "TAX")
    buckets = [0] * len(schedule.percents)
    for party in aged(
        books, month, standing.chart.accounts[schedule.aged_account], standing.states.values(), later
    ):
        buckets = [total + minor for total, minor in zip(buckets, party.buckets, strict=True)]
    loss = sum(
        minor * Fraction(percent) / 100 for minor, percent in zip(buckets, schedule.percents, strict=True)
    )
    expected = money.convert(1, Fraction(loss))
    otherwise = sum(
        row.balance_minor
        for row in _balances(standing, month.entity.first_period)
        if row.account == schedule.credit
        and row.source != "SCHEDULED"
        and not (row.is_this_month and row.source in later)
    )
    return Due(
        schedule, expected + otherwise, {"base_lcy_minor": sum(buckets), "to_date_lcy_minor": expected}
    )


def _tax_dues(standing: Standing) -> list[Due]:
    """The expense account ends the year at the rate times the profit before it, or at nothing after a loss."""
    if not (rates := [each for each in _schedules(standing) if each.kind == "income_tax"]):
        return []
    schedule, results = rates[-1], set(standing.chart.of_type(*RESULT_TYPES))
    rows = [
        row for row in _balances(standing, standing.month.year_start) if row.source not in ("TAX", "CLOSING")
    ]
    profit = -sum(row.balance_minor for row in rows if row.account in results - {schedule.debit})
    tax = money.convert(max(profit, 0), Fraction(schedule.percents[0]) / 100)
    otherwise = sum(row.balance_minor for row in rows if row.account == schedule.debit)
    return [Due(schedule, tax - otherwise, {"base_lcy_minor": profit, "to_date_lcy_minor": tax})]


def _kind(name: str, title: str, control: Control, applies: Any, work_out: Any, is_yearly: bool) -> Kind:
    def dues(standing: Standing) -> list[Due]:
        # Its own lines are no input, so the answer holds once they are posted.
        return standing.once(name, "FX" if is_yearly else "ADJUSTMENT", lambda: work_out(standing))

    def since(standing: Standing) -> int:
        return standing.month.period if is_yearly else standing.month.entity.first_period

    def target(standing: Standing) -> Target:
        so_far: Counter[tuple[str, str, int]] = Counter()
        for schedule, amount_minor, _ in dues(standing):
            for account, sign in ((schedule.debit, 1), (schedule.credit, -1)):
                party = schedule.party if account in standing.chart.by_party else 0
                so_far[account, schedule.cost_center, party] += sign * amount_minor
        positions = [(*position, minor) for position, minor in so_far.items() if minor]
        return Target("vouchers/scheduled_target", {"so_far": positions, "since": since(standing)})

    def prove(standing: Standing) -> None:
        gaps: Counter[str] = Counter()
        for row in _balances(standing, since(standing)):
            gaps[row.account] += row.balance_minor * (row.source == name)
        for schedule, amount_minor, _ in dues(standing):
            gaps.subtract({schedule.debit: amount_minor, schedule.credit: -amount_minor})
        offenders = [{"account": account, "gap_lcy_minor": gap} for account, gap in gaps.items() if gap]
        require(standing.books, standing.month, control, standing.lines_through(name), offenders)

    def notes(standing: Standing) -> dict[str, Any]:
        shown = [due for due in dues(standing) if due.shown.get("this_month_lcy_minor") != 0]
        return {
            "schedules": [
                {"name": due.schedule.name, "kind": due.schedule.kind, **due.shown} for due in shown
            ]
        }

    return Kind(name, title, applies, target, prove, notes)


def _has_schedules(books: Books, month: Month) -> bool:
    return bool(books.pg.row("posting/has_scheduled", **month.params).monthly)


def _has_tax(books: Books, month: Month) -> bool:
    return month.is_year_end and books.pg.row("posting/has_scheduled", **month.params).tax


SCHEDULED = _kind(
    "SCHEDULED", "scheduled voucher", SCHEDULES_BOOKED, _has_schedules, _monthly_dues, is_yearly=False
)
TAX = _kind("TAX", "income tax voucher", TAX_BOOKED, _has_tax, _tax_dues, is_yearly=True)
