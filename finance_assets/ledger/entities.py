"""An entity, and one month of its books."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from finance_assets.errors import Refused
from finance_assets.ledger import changes, periods
from finance_assets.ledger.books import Books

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


class Adopted(NamedTuple):
    """What a new entity found of itself in an existing ledger."""

    frozen_through: int | None
    has_earlier_rows: bool


def all_entities(books: Books) -> list[Entity]:
    return [Entity(*row) for row in books.pg.rows("setup/entities")]


def entity_named(books: Books, entity_id: str) -> Entity:
    entities = all_entities(books)
    for entity in entities:
        if entity.entity_id.lower() == entity_id.lower():
            return entity
    known = ", ".join(entity.entity_id for entity in entities) or "none"
    raise Refused(f"There is no entity {entity_id} (known: {known}). `finance entity add` creates one.")


def chosen_entities(books: Books, entity_id: str | None) -> list[Entity]:
    return [entity_named(books, entity_id)] if entity_id else all_entities(books)


def add_entity(books: Books, entity: Entity) -> Adopted:
    _require_valid(books, entity)
    if not books.pg.run("setup/add_entity", **asdict(entity)):
        raise Refused(f"Entity {entity.entity_id} already exists.")
    return Adopted(*books.pg.row("adoption/of_entity", **asdict(entity)))


def is_empty(books: Books, entity: Entity) -> bool:
    return books.pg.value("what_entity_holds", entity.entity_id) is None


def change_entity(books: Books, entity: Entity, **values: Any) -> list[changes.Change]:
    """Postgres refuses what an entity with lines cannot change."""
    wanted = replace(entity, **values)
    if found := list(changes.between(entity.entity_id, described(entity), described(wanted))):
        _require_valid(books, wanted)
        with books.pg.transaction():
            books.pg.call(
                "change_entity", entity.entity_id, {each.field: values[each.field] for each in found}
            )
            books.pg.log("entity changed", entity.entity_id, changes=[each._asdict() for each in found])
    return found


def remove_entity(books: Books, entity: Entity) -> None:
    with books.pg.transaction():
        books.pg.call("remove_entity", entity.entity_id)
        [removal] = changes.between(entity.entity_id, described(entity), None)
        books.pg.log("entity removed", entity.entity_id, changes=[removal._asdict()])


def described(entity: Entity) -> dict[str, Any]:
    return asdict(entity) | {"first_period": periods.label(entity.first_period)}


def _require_valid(books: Books, entity: Entity) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", entity.entity_id):
        raise Refused("An entity's id is up to 32 letters, digits, - or _. Give its legal name with --name.")
    if entity.currency not in books.minor_units:
        raise Refused(f"{entity.currency} is not an ISO 4217 currency.")
    try:
        ZoneInfo(entity.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refused(f"{entity.timezone} is not a time zone. Use a name like America/Bogota.") from None
    if not 197101 <= entity.first_period <= periods.shift(periods.current(), 12):
        raise Refused("The first period lies between 1971 and a year from now.")
    if not books.pg.rows("setup/accounts", chart=entity.chart):
        raise Refused(f"There is no chart named {entity.chart}. Run `finance import chart FILE` first.")
    if not entity.name.strip():
        raise Refused("An entity needs a name.")
    if not 1 <= entity.year_end_month <= 12 or not 0 <= entity.cutoff_days <= 366:
        raise Refused("The year ends in a month from 1 to 12, and the cut-off takes 0 to 366 days.")
    if entity.revalue not in ("monthly", "yearly"):
        raise Refused("Foreign balances are revalued monthly or yearly.")
    for other in all_entities(books):
        if entity.party and other.party == entity.party and other.entity_id != entity.entity_id:
            raise Refused(f"Party {entity.party} already stands for {other.entity_id}.")
