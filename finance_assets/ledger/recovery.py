"""Restores the replica from Postgres. Lines and balances then follow, by the job `resync`."""

from collections.abc import Iterator

from finance_assets.ledger.books import Books
from finance_assets.ledger.sections import stray_partitions
from finance_assets.stores import replica
from finance_assets.stores.migrations import migrate_clickhouse


def restore_replica(books: Books, first: int, last: int) -> Iterator[tuple[int, bool]]:
    """Each month with rows, and whether it was copied again.

    An outside CDC cannot be paused, so with one only the months that no longer change are copied.
    """
    migrate_clickhouse(books.clickhouse)
    books.pg.run("journal/distrust_sections", first=first, last=last)
    for table, partition in stray_partitions(books):
        books.clickhouse.drop(table, partition)
        books.pg.log("stray rows dropped", table=table, partition=partition)
    is_built_in = replica.is_built_in(books.pg)
    for period in replica.periods_held(books.pg, books.clickhouse):
        if first <= period <= last:
            can_copy = (
                is_built_in or books.pg.row("replica/is_settled", period=period).is_settled is not False
            )
            if can_copy:
                replica.recopy(books.pg, books.clickhouse, period)
            yield period, can_copy
    books.pg.log("replica rebuilt", first=first, last=last)
