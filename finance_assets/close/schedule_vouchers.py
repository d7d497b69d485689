"""The vouchers of the schedules: accruals and provisions before the FX voucher, income tax after it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from finance_assets.close.generated import Target, VoucherKind
from finance_assets.close.snapshot import Snapshot
from finance_assets.close.top_ups import ByPeople, posted_by_people
from finance_assets.core import money, periods
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.checks import Control
from finance_assets.core.controls import SCHEDULES_BOOKED, TAX_BOOKED, require
from finance_assets.core.entities import Month
from finance_assets.core.records import RESULT_TYPES
from finance_assets.parties.ageing import aged
from finance_assets.posting.schedules import Schedule
from finance_assets.vouchers.doubts import Facts

# The vouchers of a month that come after the scheduled one.
LATER = ("FX", "TAX", "CLOSING")


class Due(NamedTuple):
    """What one schedule's vouchers must add up to so far, and how that comes about."""

    schedule: Schedule
    amount_minor: int
    shown: dict[str, Any]
    # Of a provision or a tax in force: what its rates come to, unrounded, and what people have put on top.
    at_rate: Fraction | None = None
    people: ByPeople = ByPeople()


def _schedules(snapshot: Snapshot) -> list[Schedule]:
    month = snapshot.month
    found = [
        Schedule(*row) for row in snapshot.books.pg.call("schedules_of", month.entity.entity_id, month.period)
    ]
    return sorted(found, key=lambda each: (each.first_period, each.name))


def _balances(books: Books, month: Month, since: int) -> list[Any]:
    return books.clickhouse.rows("close/schedule_vouchers/balances_by_source", **month.params, since=since)


def _monthly_dues(snapshot: Snapshot) -> list[Due]:
    month, schedules = snapshot.month, _schedules(snapshot)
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
    return dues + [_provision(snapshot, each) for each in in_force.values()]


def _provision(snapshot: Snapshot, schedule: Schedule) -> Due:
    """The allowance stands at the expected loss and people's top-ups, whatever write-offs have done to it."""
    books, month, first = snapshot.books, snapshot.month, snapshot.month.entity.first_period
    if schedule.last_period:  # it has ended, and what it booked by then stays
        rows = _balances(books, Month(month.entity, schedule.last_period), first)
        booked = sum(
            row.balance_minor for row in rows if (row.account, row.source) == (schedule.credit, "SCHEDULED")
        )
        return Due(schedule, -booked, {"this_month_lcy_minor": 0})
    buckets, account = [0] * len(schedule.percents), snapshot.chart.accounts[schedule.aged_account]
    for party in aged(books, month, account, snapshot.states.values(), ("SCHEDULED", *LATER)):
        buckets = [total + minor for total, minor in zip(buckets, party.buckets, strict=True)]
    loss = sum(
        minor * Fraction(percent) / 100 for minor, percent in zip(buckets, schedule.percents, strict=True)
    )
    held_otherwise = -sum(
        row.balance_minor
        for row in _balances(books, month, first)
        if row.account == schedule.credit
        and row.source != "SCHEDULED"
        and not (row.is_this_month and row.source in LATER)
    )
    return _rated(snapshot, schedule, {"base_lcy_minor": sum(buckets)}, Fraction(loss), held_otherwise)


def _taxed_accounts(chart: Chart, tax: Schedule) -> list[str]:
    return [
        code
        for code in chart.of_type(*RESULT_TYPES)
        if code != tax.debit and "deferred_tax" not in chart.accounts[code].roles
    ]


def _tax_dues(snapshot: Snapshot) -> list[Due]:
    """The expense ends the year at the rate times the taxed profit, if there is one, and people's top-ups."""
    books, month, chart = snapshot.books, snapshot.month, snapshot.chart
    taxes = [each for each in _schedules(snapshot) if each.kind == "income_tax"]
    if not taxes or (schedule := taxes[-1]).last_period:
        return []
    by_account: Counter[str] = Counter()
    for row in _balances(books, month, month.year_start):
        if row.source not in ("TAX", "CLOSING"):
            by_account[row.account] += row.balance_minor
    before_tax = -sum(by_account[code] for code in chart.of_type(*RESULT_TYPES) if code != schedule.debit)
    base = -sum(by_account[code] for code in _taxed_accounts(chart, schedule))
    working = {
        "profit_lcy_minor": before_tax,
        "not_deducted_lcy_minor": base - before_tax,
        "base_lcy_minor": base,
    }
    tax = max(base, 0) * Fraction(schedule.percents[0]) / 100
    return [_rated(snapshot, schedule, working, tax, by_account[schedule.debit])]


def _rated(
    snapshot: Snapshot, schedule: Schedule, working: dict[str, int], at_rate: Fraction, held_otherwise: int
) -> Due:
    rounded, people = money.convert(1, at_rate), posted_by_people(snapshot, schedule)
    top_up = people.top_up_minor
    shown = {
        **working,
        "percent": " ".join(f"{percent:f}" for percent in schedule.percents),
        "at_that_rate_lcy_minor": rounded,
        "topped_up_lcy_minor": top_up,
        "to_date_lcy_minor": rounded + top_up,
    }
    return Due(schedule, rounded + top_up - held_otherwise, shown, at_rate, people)


def _off_rate(snapshot: Snapshot, due: Due) -> Iterator[dict[str, Any]]:
    """Stated as a bound on where the account ends, apart from how its voucher was worked out."""
    month, schedule = snapshot.month, due.schedule
    if due.at_rate is None:
        return

    def read(account: str, since: int, results: list[str], leave_out: Sequence[str]) -> Any:
        params = {"account": account, "since": since, "results": results, "leave_out": list(leave_out)}
        return snapshot.books.clickhouse.rows(
            "close/schedule_vouchers/rated_account", **month.params, **params
        )[0]

    if schedule.kind == "income_tax":
        found = read(schedule.debit, month.year_start, _taxed_accounts(snapshot.chart, schedule), ["CLOSING"])
        account, stands_at = schedule.debit, found.balance_minor
        wanted = max(-found.result_minor, 0) * Fraction(schedule.percents[0]) / 100
    else:
        found = read(schedule.credit, month.entity.first_period, [], LATER)
        account, stands_at, wanted = schedule.credit, -found.balance_minor, due.at_rate
    if abs(gap := stands_at - due.people.top_up_minor - wanted) > Fraction(1, 2):
        yield {"account": account, "gap_lcy_minor": round(gap)}


def _doubts(due: Due, currency: str) -> Iterator[Facts]:
    about = {"name": due.schedule.name, "quote": currency}
    if due.people.offset_minor:
        yield {"kind": "offsets_people", **about, "offset_minor": due.people.offset_minor}
    if due.at_rate is not None and (expected := money.convert(1, due.at_rate)) + due.people.top_up_minor < 0:
        yield {"kind": "released_too_much", **about, "expected_minor": expected}


def _kind(
    name: str, title: str, control: Control, applies: Any, work_out: Any, is_yearly: bool
) -> VoucherKind:
    def dues(snapshot: Snapshot) -> list[Due]:
        # Its own lines are no input, so the answer holds once they are posted.
        return snapshot.once(name, "FX" if is_yearly else "ADJUSTMENT", lambda: work_out(snapshot))

    def since(snapshot: Snapshot) -> int:
        return snapshot.month.period if is_yearly else snapshot.month.entity.first_period

    def target(snapshot: Snapshot) -> Target:
        so_far: Counter[tuple[str, str, int]] = Counter()
        for schedule, amount_minor, *_ in dues(snapshot):
            for account, sign in ((schedule.debit, 1), (schedule.credit, -1)):
                party = schedule.party if account in snapshot.chart.by_party else 0
                so_far[account, schedule.cost_center, party] += sign * amount_minor
        positions = [(*position, minor) for position, minor in so_far.items() if minor]
        return Target(
            "close/schedule_vouchers/scheduled_target", {"so_far": positions, "since": since(snapshot)}
        )

    def prove(snapshot: Snapshot) -> None:
        gaps: Counter[str] = Counter()
        for row in _balances(snapshot.books, snapshot.month, since(snapshot)):
            if row.source == name:
                gaps[row.account] += row.balance_minor
        for schedule, amount_minor, *_ in dues(snapshot):
            gaps.subtract({schedule.debit: amount_minor, schedule.credit: -amount_minor})
        offenders = [{"account": account, "gap_lcy_minor": gap} for account, gap in gaps.items() if gap]
        offenders = offenders or [row for due in dues(snapshot) for row in _off_rate(snapshot, due)]
        require(snapshot.books, snapshot.month, control, snapshot.lines_through(name), offenders)

    def notes(snapshot: Snapshot) -> dict[str, Any]:
        shown = [due for due in dues(snapshot) if due.shown.get("this_month_lcy_minor") != 0]
        return {
            "schedules": [
                {"name": due.schedule.name, "kind": due.schedule.kind, **due.shown} for due in shown
            ]
        }

    def doubts(snapshot: Snapshot) -> list[Facts]:
        return [doubt for due in dues(snapshot) for doubt in _doubts(due, snapshot.month.entity.currency)]

    return VoucherKind(name, title, applies, target, prove, notes, doubts)


def _has_schedules(books: Books, month: Month) -> bool:
    return bool(books.pg.row("close/schedule_vouchers/has_scheduled", **month.params).monthly)


def _has_tax(books: Books, month: Month) -> bool:
    return month.is_year_end and books.pg.row("close/schedule_vouchers/has_scheduled", **month.params).tax


SCHEDULED = _kind(
    "SCHEDULED", "scheduled voucher", SCHEDULES_BOOKED, _has_schedules, _monthly_dues, is_yearly=False
)
TAX = _kind("TAX", "income tax voucher", TAX_BOOKED, _has_tax, _tax_dues, is_yearly=True)
