"""Postgres's replication slots, whichever CDC reads them."""

from typing import NamedTuple

from finance_assets.stores.postgres import Postgres


class Slot(NamedTuple):
    slot: str
    active: bool
    lost: bool
    lag_bytes: int | None
    retained_bytes: int | None
    # None where the log that a slot may keep has no limit.
    headroom_bytes: int | None


def all_slots(pg: Postgres) -> list[Slot]:
    return pg.records(Slot, "stores/replica/slots")
