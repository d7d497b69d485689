"""What recurs: the schedules that people define, and how much of each is due by a month."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from finance_assets.core import changes, money, periods
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Effect, Saving, Values
from finance_assets.core.chart import Chart, load_chart, posting_faults
from finance_assets.core.entities import Entity
from finance_assets.core.records import RESULT_TYPES, ScheduleRow, known_code
from finance_assets.core.tables import Table
from finance_assets.errors import BadFile, Problem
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


def all_schedules(books: Books, entity: Entity) -> list[Schedule]:
    return [Schedule(*row) for row in books.pg.rows("posting/schedules/schedules", entity=entity.entity_id)]


def listing(books: Books, entity: Entity, period: int) -> Table:
    def amounts(each: Schedule) -> dict[str, Any]:
        if each.percents:
            return {
                "percent": " ".join(f"{percent:f}" for percent in each.percents),
                "aged_account": each.aged_account,
            }
        due, before = each.due_through(period), each.due_through(periods.shift(period, -1))
        return {
            "amount_minor": each.amount_minor,
            "months": each.months,
            "this_month_minor": due - before,
            "to_date_minor": due,
        }

    rows = [
        {
            **{name: getattr(each, name) for name in ("name", "kind", "debit", "credit")},
            "start": periods.label(each.first_period),
            "end": each.last_period and periods.label(each.last_period),
            **amounts(each),
        }
        for each in sorted(all_schedules(books, entity), key=lambda each: bool(each.percents))
    ]
    return books.readable(rows, entity.currency)


def import_schedules(
    books: Books, entity: Entity, rows: list[ScheduleRow], path: Path, saving: Saving = SAVE
) -> Effect:
    """Add and replace schedules. Those that the file leaves out stay."""
    chart, units = load_chart(books, entity.chart), books.minor_units[entity.currency]
    problems, given = [], {}
    for row in rows:
        try:
            given[row.row] = _schedule(_with_known_codes(row, chart), units)
        except ValueError as error:
            problems.append(Problem(row.row, None, f"{row.name}: {error}"))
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
        **{
            name: getattr(schedule, name)
            for name in ("kind", "debit", "credit", "aged_account", "cost_center")
        },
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
        raise ValueError(f"{row.kind} takes {percents} figure(s) under percent, each from 0 to 100")
    if (row.amount is None) != bool(percents) or (percents and (row.months or row.party)):
        raise ValueError(
            "straight_line and reversing need an amount; the other kinds take no amount, months or party"
        )
    if bool(row.aged_account) != (row.kind == "provision"):
        raise ValueError("a provision, and only a provision, names its aged_account")
    if row.end and (row.kind == "reversing" or row.end < row.start):
        raise ValueError("an end is not before the start, and a reversing accrual takes none")
    months = (0 if row.kind == "straight_line" else 1) if row.months is None else row.months
    if not 1 <= months <= MOST_MONTHS:
        raise ValueError(f"months goes from 1 to {MOST_MONTHS:,}")
    if row.debit == row.credit or (row.amount or 0) < 0:
        raise ValueError("it needs two different accounts, and an amount that is not negative")
    amount_minor = money.minor(row.amount or Decimal(0), units)
    details = row.end, row.party, row.cost_center, row.percents, row.aged_account
    return Schedule(row.name, row.kind, row.debit, row.credit, row.start, amount_minor, months, *details)


def _clashes(
    books: Books, entity: Entity, chart: Chart, given: dict[Any, Schedule], merged: list[Schedule]
) -> Iterator[Problem]:
    if len(merged) > MOST_SCHEDULES:
        yield Problem(
            None, None, f"an entity has at most {MOST_SCHEDULES:,} schedules; group like assets into one"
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
            causes.append("it would book to a wallet")
        if each.percents and (
            types.get(each.debit) not in RESULT_TYPES or types.get(each.credit) in RESULT_TYPES
        ):
            causes.append("it debits an expense, and credits an allowance or a liability")
        if each.aged_account and (
            types.get(each.aged_account) != "asset" or each.aged_account == each.credit
        ):
            causes.append("aged_account is an asset with no sub-accounts, other than the allowance")
        for other in rated if not each.percents else merged:
            if other.name != each.name and (cause := _clash(each, other) or _clash(other, each)):
                causes.append(cause)
        yield from (
            Problem(row, None, f"{each.name}: {cause}") for cause in dict.fromkeys(filter(None, causes))
        )


def _clash(one: Schedule, other: Schedule) -> str | None:
    """A provision sets its allowance's balance, and income tax is one figure: each has one row in force at a time."""
    is_same_series = one.kind == other.kind and (one.kind == "income_tax" or one.credit == other.credit)
    fixed = [(each.debit, each.cost_center, each.party, each.aged_account) for each in (one, other)]
    if one.kind == "provision" and is_same_series and fixed[0] != fixed[1]:
        return f"{one.name} and {other.name} share an allowance, so only their start and rates may differ"
    if one.percents and is_same_series:
        return (
            f"{one.name} and {other.name} start in the same month"
            if one.first_period == other.first_period
            else None
        )
    if one.kind == "provision" and one.credit in (other.debit, other.credit):
        return f"{one.credit} is the allowance of {one.name}, so {other.name} cannot use it"
    return None
