"""Cheap looks at the months that are not sealed yet, to notice a fault long before their close."""

from datetime import date
from typing import NamedTuple

from finance_assets.close.months import marks
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Entity, Month
from finance_assets.core.entity_register import all_entities
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.sources import OPERATION
from finance_assets.core.tables import Table
from finance_assets.operations.slots import all_slots
from finance_assets.proof.balances import Imbalance, unexplained_gaps
from finance_assets.proof.cutoff import microseconds
from finance_assets.proof.sections import parts_of, survey


class _Gap(NamedTuple):
    entity: str
    date: date
    currency: str
    gap_minor: Amount
    gap_lcy_minor: FunctionalAmount


def unbalanced_arrivals(books: Books, balanced: dict[str, str]) -> Table:
    """`balanced` holds the parts with which each month last balanced, and is kept up to date here."""
    found, parts = [], books.clickhouse.parts()
    for entity in all_entities(books):
        for period in periods.between(_first_unsealed(books, entity), periods.shift(periods.current(), 12)):
            month = Month(entity, period)
            section = month.section(OPERATION)
            if (mark := parts_of(section, parts)[0]) and mark != balanced.get(month.key):
                gaps = books.clickhouse.records(
                    Imbalance, "operations/watch/arrivals_unbalanced", **section._asdict(), horizon_us=0
                )
                rows = [
                    _Gap(entity.entity_id, gap.date, gap.currency, gap.gap_minor, gap.gap_lcy_minor)
                    for gap in unexplained_gaps(books, month, gaps)
                ]
                found += books.readable(rows, entity.currency)
                balanced[month.key] = "" if rows else mark
    return found


def replica_faults(books: Books) -> Table:
    """Each row names a partition to backfill, or a slot, and what is wrong with it."""
    found: Table = [
        {
            "partition": "",
            "fault": f"Postgres invalidated the slot {slot.slot}: CDC must copy the table again",
        }
        for slot in all_slots(books.pg)
        if slot.lost
    ]
    for entity in all_entities(books):
        faults = dict.fromkeys(_swapped(books, entity), "the replica was swapped or reloaded")
        faults |= dict.fromkeys(
            _behind(books, entity), "the replica lacks rows that Postgres has had for a while"
        )
        found += [
            {"partition": Month(entity, period).key, "fault": faults[period]} for period in sorted(faults)
        ]
    return found


def _first_unsealed(books: Books, entity: Entity) -> int:
    last_sealed = marks(books, entity).last_sealed
    return periods.shift(last_sealed, 1) if last_sealed else entity.first_period


def _swapped(books: Books, entity: Entity) -> list[int]:
    months = periods.between(entity.first_period, max(periods.current(), entity.first_period))
    sections = [Month(entity, period).section(OPERATION) for period in months]
    return [
        section.period
        for section, state in survey(books, load_chart(books, entity.chart), sections).items()
        if state.proved_replica and state.replica != state.proved_replica and not state.is_fresh
    ]


def _behind(books: Books, entity: Entity) -> list[int]:
    params = {"entity": entity.entity_id, "first": _first_unsealed(books, entity)}
    due = books.pg.rows("operations/watch/overdue", **params, timeout_s=books.settings.replica_timeout_s)
    arrived = dict(books.clickhouse.rows("operations/watch/newest", **params)) if due else {}
    return [row.period for row in due if arrived.get(row.period, 0) < microseconds(row.newest)]
