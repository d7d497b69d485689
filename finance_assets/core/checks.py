"""A control, and its result in one month."""

from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.entities import Month
from finance_assets.core.tables import Table
from finance_assets.errors import Refused

ROWS_IN_A_MESSAGE = 20


class Control(NamedTuple):
    name: str
    proves: str
    remedy: str
    # False: it warns, and the work goes on.
    blocks: bool = True


class Check(NamedTuple):
    """A control's result. Rows on a passed check are faults that were found and mended."""

    control: Control
    month: Month
    passed: bool
    rows: Table

    @property
    def remedy(self) -> str:
        entity, period = self.month.entity.entity_id, periods.label(self.month.period)
        return self.control.remedy.format(entity=entity, period=period)

    def repair_notice(self) -> str:
        return (
            f"{self.month}: {self.control.name} found faults, which were mended and logged:\n{self.listing()}"
        )

    def listing(self) -> str:
        lines = [", ".join(f"{name}: {value}" for name, value in row.items()) for row in self.rows]
        more = ["and more"] if len(lines) > ROWS_IN_A_MESSAGE else []
        return "\n".join(f"  {line}" for line in [*lines[:ROWS_IN_A_MESSAGE], *more])


class ControlFailed(Refused):
    def __init__(self, check: Check) -> None:
        self.check = check
        heading = f"{check.month}: {check.control.name} failed. It requires: {check.control.proves}"
        super().__init__(f"{heading}\n{check.listing()}\n{check.remedy}")
