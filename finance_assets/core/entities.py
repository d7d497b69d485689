"""An entity, and one month of its books."""

from dataclasses import dataclass
from typing import NamedTuple

from finance_assets.core import periods, sources
from finance_assets.core.sources import OPENING, Source
from finance_assets.errors import Refused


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
    def has_payments(self) -> bool:
        """Any other has vouchers."""
        return self.source == sources.OPERATION.name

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
    def page(self) -> str:
        """Its address on the desk."""
        return f"/months/{self.entity.entity_id}/{periods.label(self.period)}"

    @property
    def params(self) -> dict[str, object]:
        return {
            **sources.PARAMS,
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
        entity, month = self.entity.entity_id, periods.label(self.period)
        if self.period < self.entity.first_period:
            start = periods.label(self.entity.first_period)
            raise Refused(
                "{entity} has no books for {month}: they start in {start}.",
                entity=entity,
                month=month,
                start=start,
            )
        if self.period > periods.shift(periods.current(), 24):
            raise Refused(
                "{entity} has no books for {month}: it is too far ahead.", entity=entity, month=month
            )

    def shifted(self, months: int) -> "Month":
        return Month(self.entity, periods.shift(self.period, months))

    def section(self, source: Source) -> Section:
        return Section(self.entity.entity_id, self.period, source.name)

    def generated_section(self, source: Source) -> Section:
        """Where this month's close posts a source's vouchers."""
        return self.shifted(1).section(source) if source is OPENING else self.section(source)

    def sealed_sections(self) -> list[Section]:
        """What this month's seal covers."""
        imported = [self.section(OPENING)] if self.period == self.entity.first_period else []
        produced = [self.generated_section(OPENING)] if self.is_year_end else []
        return [*imported, *map(self.section, sources.OF_THE_MONTH), *produced]

    def sections_since(self, year_start: int) -> list[Section]:
        """A year's opening, and every movement from then to the end of this month."""
        months = [Month(self.entity, period) for period in periods.between(year_start, self.period)]
        movements = [month.section(source) for month in months for source in sources.OF_THE_MONTH]
        return [Month(self.entity, year_start).section(OPENING), *movements]
