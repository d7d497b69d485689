"""An entity, and one month of its books."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from finance_assets.core import periods
from finance_assets.errors import Refused

# The sources of a month's own movements, in the order of a close.
# OPENING lines belong to the close that produced them.
MOVEMENTS = ("OPERATION", "ADJUSTMENT", "SCHEDULED", "FX", "TAX", "CLOSING")


@dataclass(frozen=True)
class Entity:
    entity_id: str
    name: str
    tax_id: str
    currency: str
    timezone: str
    chart: str
    first_period: int
    year_end_month: int
    revalue: str
    cutoff_days: int
    # The party by which other entities' lines name this one.
    party: int | None = None


class Section(NamedTuple):
    """One entity's lines of one month and source: a partition, proved and sealed as a whole."""

    entity: str
    period: int
    source: str

    @property
    def name(self) -> str:
        return f"{periods.label(self.period)}-{self.source}"


@dataclass(frozen=True)
class Month:
    entity: Entity
    period: int

    def __str__(self) -> str:
        return f"{self.entity.entity_id} {periods.label(self.period)}"

    @property
    def key(self) -> str:
        """Its Dagster partition, and the name of its lock."""
        return f"{self.entity.entity_id}|{periods.label(self.period)}"

    @property
    def params(self) -> dict[str, Any]:
        return {
            "entity": self.entity.entity_id,
            "period": self.period,
            "year_start": self.year_start,
            "functional": self.entity.currency,
        }

    @property
    def is_year_end(self) -> bool:
        return self.period % 100 == self.entity.year_end_month

    @property
    def is_revalued(self) -> bool:
        return self.is_year_end or self.entity.revalue == "monthly"

    @property
    def fiscal_year_start(self) -> int:
        return periods.shift(self.period, -((self.period % 100 - self.entity.year_end_month - 1) % 12))

    @property
    def year_start(self) -> int:
        """The first month of its fiscal year that is in the books."""
        return max(self.fiscal_year_start, self.entity.first_period)

    def require_books(self) -> None:
        start, end = self.entity.first_period, periods.shift(periods.current(), 24)
        if not start <= self.period <= end:
            span = f"they start in {periods.label(start)}" if self.period < start else "it is too far ahead"
            raise Refused(f"{self.entity.entity_id} has no books for {periods.label(self.period)}: {span}.")

    def shifted(self, months: int) -> "Month":
        return Month(self.entity, periods.shift(self.period, months))

    def section(self, source: str) -> Section:
        return Section(self.entity.entity_id, self.period, source)

    def generated_section(self, kind: str) -> Section:
        return self.shifted(1 if kind == "OPENING" else 0).section(kind)

    def sealed_sections(self) -> list[Section]:
        """What this month's seal covers."""
        imported = [self.section("OPENING")] if self.period == self.entity.first_period else []
        produced = [self.shifted(1).section("OPENING")] if self.is_year_end else []
        return [*imported, *map(self.section, MOVEMENTS), *produced]

    def sections_since(self, year_start: int) -> list[Section]:
        """A year's opening, and every movement from then to the end of this month."""
        entity = self.entity.entity_id
        months = periods.between(year_start, self.period)
        movements = [Section(entity, period, source) for period in months for source in MOVEMENTS]
        return [Section(entity, year_start, "OPENING"), *movements]
