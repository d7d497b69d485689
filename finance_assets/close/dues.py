"""What the vouchers of the schedules share: each schedule comes to an amount so far, and the voucher books the rest."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from finance_assets.close.complement import Target
from finance_assets.close.snapshot import Snapshot
from finance_assets.close.top_ups import ByPeople
from finance_assets.core import money
from finance_assets.core.checks import Control
from finance_assets.core.controls import require
from finance_assets.core.money import FunctionalAmount
from finance_assets.core.sources import Source
from finance_assets.posting.schedules import Schedule
from finance_assets.proof.lines import ProvedLines
from finance_assets.vouchers.doubts import Facts
from finance_assets.vouchers.notes import Notes, ScheduleWorking


class Due(NamedTuple):
    """What one schedule's vouchers must add up to so far, and how that comes about."""

    schedule: Schedule
    amount_minor: int
    working: ScheduleWorking
    # Of a provision or a tax in force: what its rates come to, unrounded, and what people have put on top.
    at_rate: Fraction | None = None
    people: ByPeople = ByPeople()


class Balance(NamedTuple):
    account: str
    source: str
    balance_minor: int


class RatedAccount(NamedTuple):
    balance_minor: int
    result_minor: int


class Gap(NamedTuple):
    account: str
    gap_lcy_minor: FunctionalAmount


def schedules_in(snapshot: Snapshot) -> list[Schedule]:
    month = snapshot.month
    found = snapshot.books.pg.call("schedules_of", month.entity.entity_id, month.period)
    return sorted((Schedule(*row) for row in found), key=lambda each: (each.first_period, each.name))


def balances(lines: ProvedLines, through: int | None = None) -> list[Balance]:
    return lines.records(Balance, "close/dues/balances_by_source", through=through or lines.month.period)


def rated_account(lines: ProvedLines, account: str, results: list[str]) -> RatedAccount:
    return lines.records(RatedAccount, "close/dues/rated_account", account=account, results=results)[0]


def rated(
    schedule: Schedule, working: ScheduleWorking, at_rate: Fraction, people: ByPeople, held_otherwise: int
) -> Due:
    """The account ends at the rate's figure and people's top-ups, whatever else was posted to it."""
    rounded = money.convert(1, at_rate)
    wanted = rounded + people.top_up_minor
    shown = working._replace(
        percent=" ".join(f"{percent:f}" for percent in schedule.percents),
        at_that_rate_lcy_minor=rounded,
        topped_up_lcy_minor=people.top_up_minor,
        to_date_lcy_minor=wanted,
    )
    return Due(schedule, wanted - held_otherwise, shown, at_rate, people)


def off_rate(account: str, stands_at: int, wanted: Fraction) -> Gap | None:
    """Stated as a bound on where the account ends, apart from how its voucher was worked out."""
    gap = stands_at - wanted
    return Gap(account, round(gap)) if abs(gap) > Fraction(1, 2) else None


@dataclass(frozen=True)
class Dues:
    """The parts of a `VoucherKind` that follow from its dues."""

    source: Source
    control: Control
    work_out: Callable[[Snapshot], list[Due]]
    # Of a due that has a rate.
    check_rate: Callable[[Snapshot, Due], Gap | None]
    # Otherwise they start afresh each year.
    run_across_years: bool

    def _since(self, snapshot: Snapshot) -> int | None:
        return snapshot.month.entity.first_period if self.run_across_years else None

    def target(self, snapshot: Snapshot) -> Target:
        so_far: Counter[tuple[str, str, int]] = Counter()
        for due in self.work_out(snapshot):
            schedule = due.schedule
            for account, sign in ((schedule.debit, 1), (schedule.credit, -1)):
                party = schedule.party if account in snapshot.chart.by_party else 0
                so_far[account, schedule.cost_center, party] += sign * due.amount_minor
        positions = [(*position, minor) for position, minor in so_far.items() if minor]
        return Target("close/dues/scheduled_target", {"so_far": positions}, self._since(snapshot))

    def prove(self, snapshot: Snapshot) -> None:
        lines, dues = snapshot.through(self.source, self._since(snapshot)), self.work_out(snapshot)
        gaps = Counter(
            {row.account: row.balance_minor for row in balances(lines) if row.source == self.source.name}
        )
        for due in dues:
            gaps[due.schedule.debit] -= due.amount_minor
            gaps[due.schedule.credit] += due.amount_minor
        offenders = [Gap(account, gap) for account, gap in gaps.items() if gap]
        if not offenders:
            checked = [self.check_rate(snapshot, due) for due in dues if due.at_rate is not None]
            offenders = [gap for gap in checked if gap]
        require(snapshot.books, snapshot.month, self.control, lines.fingerprint, offenders)

    def notes(self, snapshot: Snapshot) -> Notes:
        workings = [due.working for due in self.work_out(snapshot)]
        return {"schedules": [working for working in workings if working.this_month_lcy_minor != 0]}

    def doubts(self, snapshot: Snapshot) -> list[Facts]:
        currency = snapshot.month.entity.currency
        return [doubt for due in self.work_out(snapshot) for doubt in _doubts(due, currency)]


def _doubts(due: Due, currency: str) -> Iterator[Facts]:
    name = due.schedule.name
    if due.people.offset_minor:
        yield {
            "kind": "offsets_people",
            "name": name,
            "quote": currency,
            "offset_minor": due.people.offset_minor,
        }
    if due.at_rate is not None:
        expected = money.convert(1, due.at_rate)
        if expected + due.people.top_up_minor < 0:
            yield {"kind": "released_too_much", "name": name, "quote": currency, "expected_minor": expected}
