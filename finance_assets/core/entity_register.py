"""The entities that Postgres has: finding, adding, correcting and removing them."""

import re
from dataclasses import asdict, replace
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from finance_assets.core import changes, periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Remedy


class Adopted(NamedTuple):
    """What a new entity found of itself in an existing ledger."""

    frozen_through: int | None
    has_earlier_rows: bool


def all_entities(books: Books) -> list[Entity]:
    return [Entity(*row) for row in books.pg.rows("core/entity_register/entities")]


def own_entities(books: Books) -> list[Entity]:
    """Those of the person who asks."""
    return [Entity(*row) for row in books.asker.rows("core/entity_register/entities")]


def entity_named(books: Books, entity_id: str) -> Entity:
    entities = own_entities(books)
    for entity in entities:
        if entity.entity_id.lower() == entity_id.lower():
            return entity
    raise Refused(
        "There is no entity {entity} (known: {known})."
        if entities
        else "There is no entity {entity} (known: none).",
        entity=entity_id,
        known=[entity.entity_id for entity in entities],
        remedy=Remedy("`finance entity add` creates one."),
    )


def chosen_entities(books: Books, entity_id: str | None) -> list[Entity]:
    return [entity_named(books, entity_id)] if entity_id else own_entities(books)


def add_entity(books: Books, entity: Entity) -> Adopted:
    books.require_all_entities()
    _require_valid(books, entity)
    if not books.pg.run("core/entity_register/add_entity", **asdict(entity)):
        raise Refused("Entity {entity} already exists.", entity=entity.entity_id)
    return Adopted(*books.pg.row("core/entity_register/of_entity", **asdict(entity)))


def is_empty(books: Books, entity: Entity) -> bool:
    return books.pg.value("what_entity_holds", entity.entity_id) is None


def change_entity(books: Books, entity: Entity, **values: Any) -> list[changes.Change]:
    """Postgres refuses what an entity with lines cannot change."""
    books.require_all_entities()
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
    books.require_all_entities()
    with books.pg.transaction():
        books.pg.call("remove_entity", entity.entity_id)
        [removal] = changes.between(entity.entity_id, described(entity), None)
        books.pg.log("entity removed", entity.entity_id, changes=[removal._asdict()])


def described(entity: Entity) -> Row:
    return asdict(entity) | {"first_period": periods.label(entity.first_period)}


def _require_valid(books: Books, entity: Entity) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", entity.entity_id):
        raise Refused(
            "An entity's id is up to 32 letters, digits, - or _.",
            remedy=Remedy("Give its legal name with --name."),
        )
    if entity.currency not in books.minor_units:
        raise Refused("{currency} is not an ISO 4217 currency.", currency=entity.currency)
    try:
        ZoneInfo(entity.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refused(
            "{zone} is not a time zone. Use a name like America/Bogota.", zone=entity.timezone
        ) from None
    if not 197101 <= entity.first_period <= periods.shift(periods.current(), 12):
        raise Refused("The first period lies between 1971 and a year from now.")
    if not books.pg.rows("core/chart/accounts", chart=entity.chart):
        raise Refused(
            "There is no chart named {chart}.",
            chart=entity.chart,
            remedy=Remedy("Run `finance import chart FILE` first."),
        )
    if not entity.name.strip():
        raise Refused("An entity needs a name.")
    if not 1 <= entity.year_end_month <= 12 or not 0 <= entity.cutoff_days <= 366:
        raise Refused("The year ends in a month from 1 to 12, and the cut-off takes 0 to 366 days.")
    if entity.revalue not in ("monthly", "yearly"):
        raise Refused("Foreign balances are revalued monthly or yearly.")
    for other in all_entities(books):
        if entity.party and other.party == entity.party and other.entity_id != entity.entity_id:
            raise Refused(
                "Party {party} already stands for {entity}.", party=entity.party, entity=other.entity_id
            )
