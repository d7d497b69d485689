"""All that the statements are made from: a company's or a group's movements by month and line, in one currency."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.schemes import Scheme

CASH, RETAINED, MINORITY = "cash", "retained_earnings", "non_controlling"
FX_ON_CASH = "fx_on_cash"


class Cause(StrEnum):
    """Why equity moved, where its line does not say. The values are lines of the changes in equity."""

    OTHER = "other"
    # A correction of an earlier year, which is first reported in this one.
    RESTATED = "restated"
    # These three are a group's: the minority's share of each, and of a subsidiary that joins.
    PROFIT = "profit"
    OCI = "oci"
    ACQUIRED = "acquired"


class Movement(NamedTuple):
    """Debits are positive, and each month's add up to zero. Opening balances lie in the month before the first."""

    period: int
    # Both are empty where no account is behind it, as for the translation reserve.
    entity: str
    account: str
    line: str
    minor: int
    # Only where the history was read by cost centre.
    cost_center: str = ""
    # Only on lines of equity, which are translated at the rate of their day.
    day: date | None = None
    # The entity that its lines name as their party, where the history was read for a group.
    other: str = ""
    cause: Cause = Cause.OTHER


class Flow(NamedTuple):
    """Money in is positive. Each month's add up to its movements of cash."""

    period: int
    entity: str
    # What stood against the cash.
    account: str
    # A line of the cash flows.
    line: str
    minor: int
    other: str = ""


class Owner(NamedTuple):
    """An entity or a group."""

    id: str
    name: str
    tax_id: str
    currency: str
    first_period: int
    year_end_month: int
    is_group: bool = False

    def fiscal_year_start(self, period: int) -> int:
        return periods.shift(period, -((period % 100 - self.year_end_month - 1) % 12))


@dataclass(frozen=True)
class History:
    """From the first month through `last`. Closing and opening vouchers are no part of it."""

    owner: Owner
    scheme: Scheme
    last: int
    movements: list[Movement]
    # None where they were not read.
    flows: list[Flow] | None
    # By entity and code.
    account_names: dict[tuple[str, str], str]
    # The imported figures of the fiscal year before that of the first month: by part of the scheme, then by line.
    comparatives: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def eve(self) -> int:
        """The month in which the opening balances lie."""
        return periods.shift(self.owner.first_period, -1)
