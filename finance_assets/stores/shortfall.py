"""Finds the payments that the replica holds and Postgres does not, as after a restore from an older copy."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple, Protocol
from uuid import UUID

from finance_assets.messages import Message, from_json
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres

ROWS_ASKED = 20_000
# Where CDC puts the markers of deleted rows, which have no date.
MARKERS = 197001


class ReplicatedRow(Protocol):
    """With every other column that the table has, since an adopted one may have more."""

    tx_id: UUID
    accounting_date: date
    event_ts: datetime
    status: str

    def _asdict(self) -> dict[str, object]: ...


class Unknown(NamedTuple):
    row: ReplicatedRow
    # Postgres once recorded it. Otherwise it was made up in ClickHouse.
    is_lost: bool


def unknown_rows(pg: Postgres, clickhouse: ClickHouse, period: int) -> Iterator[Unknown]:
    """Only the minutes in which the two sides recorded different things are looked up row by row."""
    if period == MARKERS:
        return
    replicated = set(clickhouse.rows("stores/shortfall/minutes", period=period))
    if not replicated:
        return
    minutes = [row.minute for row in replicated - set(pg.rows("stores/shortfall/minutes", period=period))]
    if not minutes:
        return
    rows = clickhouse.stream("stores/shortfall/rows_of_minutes", period=period, minutes=minutes)
    while batch := list(islice(rows, ROWS_ASKED)):
        for place, is_lost in pg.rows(
            "stores/shortfall/unknown_rows",
            ids=[row.tx_id for row in batch],
            entities=[row.entity_id for row in batch],
            days=[row.accounting_date for row in batch],
            statuses=[row.status for row in batch],
            instants=[row.recorded_us for row in batch],
        ):
            yield Unknown(batch[place - 1], is_lost)


def is_behind(pg: Postgres, clickhouse: ClickHouse, period: int) -> bool:
    """Whether Postgres has lost payments of the month. If so, that is recorded.

    A pending row is no such sign, since the application may have deleted it.
    """
    count, latest = 0, None
    for row, is_lost in unknown_rows(pg, clickhouse, period):
        if is_lost and row.status != "PENDING":
            count, latest = count + 1, row
    if latest:
        month = f"{latest.accounting_date:%Y-%m}"
        record(
            pg, f"the replica had {count:,} payment(s) of {month} that Postgres lacked, up to {latest.tx_id}"
        )
    return bool(latest)


def record(pg: Postgres, finding: str) -> None:
    """Nothing is sealed from now on, unless a person has already decided on this very finding."""
    pg.run("stores/shortfall/record", finding=finding)


def obstacle(pg: Postgres) -> Message | None:
    found = pg.value("restore_obstacle")
    return from_json(found) if found else None
