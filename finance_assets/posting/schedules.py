"""What recurs: the schedules that people define, and how much of each is due by a month."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from finance_assets.core import changes, money, periods
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Effect, Saving, Values
from finance_assets.core.chart import Chart, load_chart, posting_faults
from finance_assets.core.entities import Entity
from finance_assets.core.money import Amount
from finance_assets.core.records import RESULT_TYPES, ScheduleRow, known_code
from finance_assets.core.tables import Table
from finance_assets.errors import BadFile, Invalid, Problem
from finance_assets.messages import Message
from finance_assets.parties.ageing import BUCKETS

MOST_SCHEDULES = 10_000
MOST_MONTHS = 1200


class Schedule(NamedTuple):
    name: str
    kind: str
    debit: str
    credit: str
    first_period: int
    amount_minor: int
    months: int
    last_period: int | None
    party: int
    cost_center: str
    percents: list[Decimal]
    aged_account: str

    def due_through(self, period: int) -> int:
        """Of a straight line or a reversing accrual. A month takes the difference of two rounded running totals."""
        elapsed = periods.months_from(self.first_period, min(period, self.last_period or period)) + 1
        if self.kind == "reversing":
            return self.amount_minor if 1 <= elapsed <= self.months else 0
        return money.convert(self.amount_minor, Fraction(min(max(elapsed, 0), self.months), self.months))


class ListedAmount(NamedTuple):
    """A straight line or a reversing accrual, with what it books in a month and up to it."""

    name: str
    kind: str
    debit: str
    credit: str
    start: str
    end: str | None
    amount_minor: Amount
    months: int
    this_month_minor: Amount
    to_date_minor: Amount


class ListedRate(NamedTuple):
    """A provision or an income tax, whose amounts only the close works out."""

    name: str
    kind: str
    debit: str
    credit: str
    start: str
    end: str | None
    percent: str
    aged_account: str


def all_schedules(books: Books, entity: Entity) -> list[Schedule]:
    return books.pg.records(Schedule, "posting/schedules/schedules", entity=entity.entity_id)


def listing(books: Books, entity: Entity, period: int) -> Table:
    amounts, rates = [], []
    for each in all_schedules(books, entity):
        end = periods.label(each.last_period) if each.last_period else None
        heading = each.name, each.kind, each.debit, each.credit, periods.label(each.first_period), end
        if each.percents:
            percent = " ".join(f"{percent:f}" for percent in each.percents)
            rates.append(ListedRate(*heading, percent, each.aged_account))
        else:
            due, before = each.due_through(period), each.due_through(periods.shift(period, -1))
            amounts.append(ListedAmount(*heading, each.amount_minor, each.months, due - before, due))
    return books.readable([*amounts, *rates], entity.currency)


def import_schedules(
    books: Books, entity: Entity, rows: list[ScheduleRow], path: Path, saving: Saving = SAVE
) -> Effect:
    """Add and replace schedules. Those that the file leaves out stay."""
    chart, units = load_chart(books, entity.chart), books.minor_units[entity.currency]
    problems, given = [], {}
    for row in rows:
        try:
            given[row.row] = _schedule(_with_known_codes(row, chart), units)
        except Invalid as error:
            problems.append(_problem(row.row, row.name, error.message))
    with books.pg.lock(f"schedules {entity.entity_id}"):
        stored = {each.name: each for each in all_schedules(books, entity)}
        merged = list((stored | {each.name: each for each in given.values()}).values())
        problems += _clashes(books, entity, chart, given, merged)
        if problems:
            raise BadFile(path, problems)
        changed = [each._asdict() for each in given.values() if each != stored.get(each.name)]
        found = [
            change
            for each in given.values()
            for change in changes.between(
                each.name, _values(stored.get(each.name), units), _values(each, units)
            )
        ]

        def write(import_id: int) -> None:
            rows = books.pg.json(changed)
            books.pg.run(
                "posting/schedules/save_schedules",
                entity=entity.entity_id,
                import_id=import_id,
                schedules=rows,
            )

        return changes.save(books, saving, "schedules imported", path, found, write, entity.entity_id)


def _problem(row: int | None, name: str, cause: Message) -> Problem:
    return Problem(row, None, Message("{name}: {cause}", name=name, cause=cause))


def _with_known_codes(row: ScheduleRow, chart: Chart) -> ScheduleRow:
    debit, credit, aged = (
        known_code(code, chart.accounts) for code in (row.debit, row.credit, row.aged_account)
    )
    return row._replace(debit=debit, credit=credit, aged_account=aged)


def _values(schedule: Schedule | None, units: int) -> Values | None:
    """By the columns of a file of schedules."""
    if schedule is None:
        return None
    return {
        "kind": schedule.kind,
        "debit": schedule.debit,
        "credit": schedule.credit,
        "aged_account": schedule.aged_account,
        "cost_center": schedule.cost_center,
        "start": periods.label(schedule.first_period),
        "end": schedule.last_period and periods.label(schedule.last_period),
        "amount": None if schedule.percents else money.major(schedule.amount_minor, units),
        "months": None if schedule.percents else schedule.months,
        "percent": schedule.percents,
        "party": schedule.party or None,
    }


def _schedule(row: ScheduleRow, units: int) -> Schedule:
    percents = {"provision": len(BUCKETS), "income_tax": 1}.get(row.kind, 0)
    if len(row.percents) != percents or not all(0 <= percent <= 100 for percent in row.percents):
        raise Invalid(
            "{kind} takes {count} figure(s) under percent, each from 0 to 100", kind=row.kind, count=percents
        )
    lacks_amount = not percents and row.amount is None
    has_too_much = percents and (row.amount is not None or row.months or row.party)
    if lacks_amount or has_too_much:
        raise Invalid(
            "straight_line and reversing need an amount; the other kinds take no amount, months or party"
        )
    if bool(row.aged_account) != (row.kind == "provision"):
        raise Invalid("a provision, and only a provision, names its aged_account")
    if row.end and (row.kind == "reversing" or row.end < row.start):
        raise Invalid("an end is not before the start, and a reversing accrual takes none")
    months = row.months
    if months is None and row.kind != "straight_line":
        months = 1
    if months is None or not 1 <= months <= MOST_MONTHS:
        raise Invalid("months goes from 1 to {most:,}", most=MOST_MONTHS)
    if row.debit == row.credit or (row.amount or 0) < 0:
        raise Invalid("it needs two different accounts, and an amount that is not negative")
    amount_minor = money.minor(row.amount or Decimal(0), units)
    details = row.end, row.party, row.cost_center, row.percents, row.aged_account
    return Schedule(row.name, row.kind, row.debit, row.credit, row.start, amount_minor, months, *details)


def _clashes(
    books: Books, entity: Entity, chart: Chart, given: dict[int | None, Schedule], merged: list[Schedule]
) -> Iterator[Problem]:
    if len(merged) > MOST_SCHEDULES:
        yield Problem(
            None,
            None,
            Message(
                "an entity has at most {most:,} schedules; group like assets into one", most=MOST_SCHEDULES
            ),
        )
        return
    sides = [(each.party, code) for each in given.values() for code in (each.debit, each.credit)]
    params = {"entity": entity.entity_id, "accounts": [code for _, code in sides]}
    faults = posting_faults(books, entity, [(code, entity.currency) for _, code in sides])
    wallets = set(
        books.pg.rows("posting/schedules/scheduled_wallets", **params, parties=[party for party, _ in sides])
    )
    rated = [each for each in merged if each.percents]
    types = {code: account.type for code, account in chart.accounts.items() if code not in chart.parents}
    for row, each in given.items():
        causes = [faults.get((code, entity.currency)) for code in (each.debit, each.credit)]
        if wallets & {(each.debit, each.party), (each.credit, each.party)}:
            causes.append(Message("it would book to a wallet"))
        if each.percents and (
            types.get(each.debit) not in RESULT_TYPES or types.get(each.credit) in RESULT_TYPES
        ):
            causes.append(Message("it debits an expense, and credits an allowance or a liability"))
        if each.aged_account and (
            types.get(each.aged_account) != "asset" or each.aged_account == each.credit
        ):
            causes.append(Message("aged_account is an asset with no sub-accounts, other than the allowance"))
        # Two schedules of fixed amounts never clash.
        for other in merged if each.percents else rated:
            if other.name != each.name and (cause := _clash(each, other) or _clash(other, each)):
                causes.append(cause)
        for cause in dict.fromkeys(causes):
            if cause:
                yield _problem(row, each.name, cause)


def _clash(one: Schedule, other: Schedule) -> Message | None:
    """A provision sets its allowance's balance, and income tax is one figure: each has one row in force at a time."""
    is_same_series = one.kind == other.kind and (one.kind == "income_tax" or one.credit == other.credit)
    booked_alike = _booking(one) == _booking(other)
    if one.kind == "provision" and is_same_series and not booked_alike:
        return Message(
            "{one} and {other} share an allowance, so only their start and rates may differ",
            one=one.name,
            other=other.name,
        )
    if one.percents and is_same_series:
        if one.first_period == other.first_period:
            return Message("{one} and {other} start in the same month", one=one.name, other=other.name)
    elif one.kind == "provision" and one.credit in (other.debit, other.credit):
        return Message(
            "{account} is the allowance of {one}, so {other} cannot use it",
            account=one.credit,
            one=one.name,
            other=other.name,
        )
    return None


def _booking(schedule: Schedule) -> tuple[str, str, int, str]:
    return schedule.debit, schedule.cost_center, schedule.party, schedule.aged_account
