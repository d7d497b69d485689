"""How far a month's payments have been proved, so that the next proof reads only what came since.

A confirmed payment never changes, and carries the instant at which it was confirmed. So whatever is new in a month,
back-dated payments and captured holds too, lies past the horizon of the last proof.
"""

import time
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.proof.census import Census, Part
from finance_assets.proof.pairs import Pairs, from_stored
from finance_assets.stores.clickhouse import EVERY
from finance_assets.stores.postgres import Postgres

SETTLING_S = 0.25


class Progress(NamedTuple):
    until_us: int
    # Nothing that was recorded before the horizon can still commit.
    is_settled: bool
    # Before the horizon: the payments, the salted sum of their digests, and that of the lines that they imply.
    salt: int
    tx_count: int
    digest_sum: int
    checksum: int
    replica: Census
    lines: Census
    # The section's, which are kept beside this since they outlast it.
    pairs: Pairs | None = None

    def stored(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if name != "pairs"}


def load(books: Books, month: Month) -> Progress | None:
    row = books.pg.row("proof/progress/saved", **month.params)
    if not (row and row.progress):
        return None
    saved: dict[str, Any] = row.progress
    for table in ("replica", "lines"):
        saved[table] = {name: Part(*part) for name, part in saved[table].items()}
    return Progress(**saved, pairs=from_stored(row.pairs))


def microseconds(horizon: datetime | None) -> int:
    return (horizon - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1) if horizon else 0


def until_us(horizon: datetime | None) -> int:
    """A frozen month has no horizon: all of it is proved."""
    return microseconds(horizon) or EVERY


def settles(pg: Postgres) -> bool:
    """Wait a moment for the transactions that are under way, and say whether they all ended."""
    deadline = time.monotonic() + SETTLING_S
    running = set(pg.rows("proof/progress/running"))
    while running and time.monotonic() < deadline:
        time.sleep(0.005)
        running &= set(pg.rows("proof/progress/running"))
    return not running
