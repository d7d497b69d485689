"""How long a page waits for the built-in CDC."""

import time
from typing import NamedTuple

from finance_assets.stores import replica
from finance_assets.stores.postgres import Postgres


class _Awaited(NamedTuple):
    position: str
    since: float


class Patience:
    """Pages share one, so that once one of them has waited in vain, the next does not wait again."""

    def __init__(self) -> None:
        self._awaited: _Awaited | None = None

    def sees_replica_arrive(self, pg: Postgres, within_s: float) -> bool:
        awaited = self._awaited
        if not awaited or pg.row("core/patience/delivered", slot=replica.SLOT, position=awaited.position):
            awaited = self._awaited = _Awaited(pg.value("pg_current_wal_flush_lsn"), time.monotonic())
        return replica.drain(pg, awaited.since + within_s - time.monotonic())
