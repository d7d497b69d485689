"""The copy of `transactions` in ClickHouse, and the built-in CDC as its readers see it."""

import time
from contextlib import AbstractContextManager

from finance_assets.stores import replica_layout, shortfall
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres

SLOT = "finance_cdc"
WRITERS = "replica writers"
STALLED_S = 10
STANDBY_WAIT_S = 2
# An outside CDC cannot be paused. An insert of its that was under way is given this long to end.
OUTSIDE_INSERT_S = 10


def writing(pg: Postgres) -> AbstractContextManager[None]:
    """Held by the built-in CDC around each insert, so that a recopy can pause it."""
    return pg.lock(WRITERS, shared=True)


def is_built_in(pg: Postgres) -> bool:
    return any(slot.slot == SLOT for slot in pg.rows("stores/replica/slots"))


def catches_up(standby: Postgres, primary: Postgres) -> bool:
    """Whether the standby replays all that the primary has committed by now, within a few seconds.

    It waits for an empty transaction to show there, since Aurora's readers tell no position in the log.
    """
    target, deadline = primary.row("stores/replica/commit_nothing").id, time.monotonic() + STANDBY_WAIT_S
    while not standby.row("stores/replica/has_replayed", target=target).has_replayed:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def drain(pg: Postgres, timeout_s: float) -> bool:
    """Wait for the built-in CDC to deliver all that is committed. False if there is none, or it cannot."""
    started = last_seen = time.monotonic()
    target = None
    while slot := pg.row("stores/replica/progress", slot=SLOT, target=target):
        if slot.has_arrived:
            return True
        now, target = time.monotonic(), slot.target
        last_seen = now if slot.active else last_seen
        if now - last_seen > STALLED_S or now - started > timeout_s:
            break
        time.sleep(min(0.003 + (now - started) / 10, 0.5))
    return False


def recopy(pg: Postgres, clickhouse: ClickHouse, period: int) -> None:
    """Replace a month of the replica with Postgres's rows, at version 0 as a snapshot has them.

    An insert would not do: it cannot displace a wrong row of a higher version. Changes that the paused
    CDC delivers afterwards have higher versions and come in order, so they end on the right row.
    """
    with pg.lock(WRITERS):
        clickhouse.drop_abandoned(WRITERS)
        with clickhouse.scratch("transactions", WRITERS) as copy:
            clickhouse.load_csv(copy, pg.copy_out("stores/replica/copy_month", period=period))
            has_rows = clickhouse.rows("stores/replica/count", {"table": copy})[0].row_count
            clickhouse.replace("transactions", period, copy if has_rows else None)


def mend_layout(pg: Postgres, clickhouse: ClickHouse, timeout_s: float) -> bool:
    """Whether the table had another layout, as after a resync by a CDC that was told no partitions."""
    with pg.lock(WRITERS):
        return replica_layout.mend(clickhouse, 0 if is_built_in(pg) else min(timeout_s, OUTSIDE_INSERT_S))


def periods_held(pg: Postgres, clickhouse: ClickHouse) -> list[int]:
    """The months in which either side has rows."""
    parts = clickhouse.parts()
    replica_layout.require_right(clickhouse)
    replicated = {int(partition) for table, partition in parts if table == "transactions"}
    return sorted(replicated | {row.period for row in pg.rows("stores/replica/periods_with_rows")})


def recopy_all(pg: Postgres, clickhouse: ClickHouse) -> list[int]:
    """Return the months that were left alone, because they hold the only copy of some payments."""
    held = periods_held(pg, clickhouse)
    left = [
        period
        for period in held
        if any(row.is_lost for row in shortfall.unknown_rows(pg, clickhouse, period))
    ]
    for period in held:
        if period in left:
            shortfall.is_behind(pg, clickhouse, period)
        else:
            recopy(pg, clickhouse, period)
    return left
