"""Every asset of the close is partitioned by entity and month: `CO01|2026-12`."""

import os

import dagster as dg

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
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


def follow_entities(books: Books, instance: dg.DagsterInstance) -> None:
    known = instance.get_dynamic_partitions("entity")
    current = [entity.entity_id for entity in all_entities(books)]
    if new := [entity_id for entity_id in current if entity_id not in known]:
        instance.add_dynamic_partitions("entity", new)
    for removed in set(known) - set(current):
        instance.delete_dynamic_partition("entity", removed)
