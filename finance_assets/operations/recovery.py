"""Restores the replica from Postgres. Lines and balances then follow, by the job `resync`."""

from ast import literal_eval
from collections.abc import Callable, Iterator
from pathlib import Path

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.operations.migrations import migrate_clickhouse
from finance_assets.proof import restores
from finance_assets.proof.sections import TABLES, stray_partitions
from finance_assets.stores import replica, replica_layout


def _save_unknown(books: Books, first: int, last: int) -> Iterator[Path]:
    """Save what a rebuild of these months would drop and Postgres cannot give back."""
    restores.find_lost_seals(books)
    for period in replica.periods_held(books.pg, books.clickhouse):
        if first <= period <= last:
            yield from restores.save_payments(books, period)
    # Of every month, since stray lines are dropped whatever the range.
    for section in restores.voucher_sections(books):
        if path := restores.save_vouchers(books, section):
            yield path


def restore_replica(
    books: Books, first: int, last: int, tell: Callable[[str], None] = lambda line: None
) -> Iterator[tuple[int, bool]]:
    """Each month with rows, and whether it was copied again.

    An outside CDC cannot be paused, so with one only the months that no longer change are copied.
    """
    migrate_clickhouse(books.clickhouse)
    if replica.mend_layout(books.pg, books.clickhouse, books.settings.replica_timeout_s):
        books.pg.log("replica's layout mended")
        tell(f"Made finance.transactions {replica_layout.LAYOUT}, with all its rows")
    for path in _save_unknown(books, first, last):
        tell(f"Saved rows that Postgres lacks to {path}")
    books.pg.run("operations/recovery/distrust_sections", first=first, last=last)
    for table, partition in stray_partitions(books):
        books.clickhouse.drop(table, partition)
        books.pg.log("stray rows dropped", table=table, partition=partition)
    is_built_in = replica.is_built_in(books.pg)
    for period in replica.periods_held(books.pg, books.clickhouse):
        if first <= period <= last:
            can_copy = (
                is_built_in
                or books.pg.row("operations/recovery/is_settled", period=period).is_settled is not False
            )
            if can_copy:
                replica.recopy(books.pg, books.clickhouse, period)
            yield period, can_copy
    books.pg.log("replica rebuilt", first=first, last=last)


def last_period(books: Books, entity: Entity) -> int:
    """The last month in which either side has anything. Payments and vouchers can be dated ahead."""
    held = [periods.current(), *replica.periods_held(books.pg, books.clickhouse)]
    for table, partition in books.clickhouse.parts(entity.entity_id):
        if table in TABLES:
            _, period, _ = literal_eval(partition)
            held.append(period)
    return int(
        books.pg.row("operations/recovery/last_period", entity=entity.entity_id, held=max(held)).period
    )
