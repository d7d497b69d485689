"""Every asset of the close is partitioned by entity and month: `CO01|2026-12`."""

import os

import dagster as dg

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.core.entity_register import all_entities, entity_named

FIRST_PERIOD = os.environ.get("FINANCE_FIRST_PERIOD") or periods.label(periods.shift(periods.current(), -24))

entities = dg.DynamicPartitionsDefinition(name="entity")
months = dg.MonthlyPartitionsDefinition(
    start_date=periods.label(min(periods.parse(FIRST_PERIOD), periods.current())), fmt="%Y-%m", end_offset=1
)
entity_months = dg.MultiPartitionsDefinition({"entity": entities, "month": months})

month_before = dg.MultiPartitionMapping(
    {
        "entity": dg.DimensionPartitionMapping("entity", dg.IdentityPartitionMapping()),
        "month": dg.DimensionPartitionMapping(
            "month", dg.TimeWindowPartitionMapping(start_offset=-1, end_offset=-1)
        ),
    }
)


def month_of(books: Books, partition_key: str) -> Month:
    entity, month = partition_key.split("|")
    return Month(entity_named(books, entity), periods.parse(month))


def too_early(month: Month) -> str | None:
    """Why Dagster has no partition for a month of the books, if it has none."""
    if month.period >= periods.parse(FIRST_PERIOD):
        return None
    start = periods.label(month.entity.first_period)
    return f"{month} is before Dagster's first partition. Set FINANCE_FIRST_PERIOD to {start}, and reload."


def entity_changes(books: Books, instance: dg.DagsterInstance) -> tuple[list[str], list[str]]:
    """The entities that have no partitions yet, and the partitions that have no entity any more."""
    known = set(instance.get_dynamic_partitions("entity"))
    current = {entity.entity_id for entity in all_entities(books)}
    return sorted(current - known), sorted(known - current)


def follow_entities(books: Books, instance: dg.DagsterInstance) -> None:
    """For a command. With the daemon running, the sensor `finish_close` asks for the same."""
    added, removed = entity_changes(books, instance)
    if added:
        instance.add_dynamic_partitions("entity", added)
    for entity_id in removed:
        instance.delete_dynamic_partition("entity", entity_id)


def shown_entities(books: Books, instance: dg.DagsterInstance) -> list[Entity]:
    """Those that have their partitions. A run cannot be requested for any other."""
    known = instance.get_dynamic_partitions("entity")
    return [entity for entity in all_entities(books) if entity.entity_id in known]
