"""A control, and its result in one month."""

from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.entities import Month
from finance_assets.core.tables import Row, Table
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy

ROWS_IN_A_MESSAGE = 20


class Control(NamedTuple):
    name: str
    proves: str
    # It may name the month's `{entity}` and `{period}`.
    remedy: Remedy
    # False: it warns, and the work goes on.
    blocks: bool = True

    def advice(self, month: Month) -> Message:
        return Message(
            "", remedy=self.remedy, entity=month.entity.entity_id, period=periods.label(month.period)
        )


class Check(NamedTuple):
    """A control's result. Rows on a passed check are faults that were found and mended."""

    control: Control
    month: Month
    passed: bool
    rows: Table
    # In place of the control's usual remedy.
    special_advice: Message | None = None

    @property
    def advice(self) -> Message:
        return self.special_advice or self.control.advice(self.month)

    @property
    def is_repair(self) -> bool:
        return self.passed and bool(self.rows)

    def repair_notice(self) -> Message:
        return Message(
            "{month}: {control} found faults, which were mended and logged:\n{rows:lines}",
            month=self.month,
            control=self.control.name,
            rows=self.listing(),
        )

    def listing(self) -> list[Message]:
        return _listing(self.rows)


def _listing(rows: Table) -> list[Message]:
    lines = [_line(row) for row in rows[:ROWS_IN_A_MESSAGE]]
    if len(rows) > ROWS_IN_A_MESSAGE:
        lines.append(Message("  and more"))
    return lines


def _line(row: Row) -> Message:
    cells = []
    for heading, value in row.items():
        name, bracket, currency = heading.partition(" (")  # only the name is translated
        cells.append(
            Message("{name}{currency}: {value}", name=Message(name), currency=bracket + currency, value=value)
        )
    return Message("  {cells}", cells=cells)


def failure(month: object, control: Control, rows: Table, advice: Message) -> Message:
    """Of an entity's month, or a group's."""
    return Message(
        "{month}: {control} failed. It requires: {proves}\n{rows:lines}\n{advice}",
        month=month,
        control=control.name,
        proves=Message(control.proves),
        rows=_listing(rows),
        advice=advice,
    )


class ControlFailed(Refused):
    def __init__(self, check: Check) -> None:
        self.check = check
        super().__init__(failure(check.month, check.control, check.rows, check.advice))
