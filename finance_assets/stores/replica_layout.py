"""How the replica's table must be laid out, and the way back when a CDC's resync made it otherwise."""

import re
import time
from typing import NamedTuple

from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.stores.clickhouse import ClickHouse

PARTITION_KEY, SORTING_KEY = "toYYYYMM(accounting_date)", "tx_id"
LAYOUT = f"a ReplacingMergeTree(_peerdb_version), partitioned by {PARTITION_KEY} and ordered by {SORTING_KEY}"
# Without the version, a redelivered row could displace a later one. Cloud adds two arguments before it, and
# PeerDB may add the column that marks deleted rows after it.
ENGINE = re.compile(r"(Shared)?ReplacingMergeTree\(('[^']*', )*_peerdb_version(, _peerdb_is_deleted)?\)")
# The second table of a mending is named for the second at which that began.
ASIDE = "relaid_at_"
# Covers an insert that was under way at that second, and a difference between clocks.
OVERLAP_S = 3600


class Layout(NamedTuple):
    engine_full: str
    partition_key: str
    sorting_key: str

    @property
    def is_right(self) -> bool:
        keys = (_bare(self.partition_key), _bare(self.sorting_key))
        return bool(ENGINE.match(self.engine_full)) and keys == (PARTITION_KEY, SORTING_KEY)


def _bare(key: str) -> str:
    """PeerDB puts each key in parentheses, and ClickHouse keeps them."""
    while key.startswith("(") and key.endswith(")"):
        key = key[1:-1]
    return key


def is_wrong(clickhouse: ClickHouse, table: str = "transactions") -> bool:
    """A table that is missing has no layout to be wrong."""
    found = clickhouse.records(Layout, "stores/replica_layout/layout", table=table)
    return any(not layout.is_right for layout in found)


def fault() -> Message:
    return Message(
        "finance.transactions in ClickHouse must be a ReplacingMergeTree(_peerdb_version), partitioned by "
        "{partition_key} and ordered by {sorting_key}. A resync may have made it otherwise.",
        partition_key=PARTITION_KEY,
        sorting_key=SORTING_KEY,
        remedy=Remedy(
            "Run `finance rebuild`, which mends it and keeps its rows. Give your CDC that partition "
            "expression, so that its next resync keeps it.",
            desk="Ask an engineer to rebuild it.",
        ),
    )


def require_right(clickhouse: ClickHouse) -> None:
    if is_wrong(clickhouse):
        raise Refused(fault())


def mend(clickhouse: ClickHouse, quiet_s: float) -> bool:
    """Copy a table of another layout into a right one and exchange the two. Returns whether it had to.

    An outside CDC goes on writing meanwhile, so the old table is dropped only when its late rows have been
    copied too, and none has come for `quiet_s`. The next call finishes or discards an interrupted attempt.
    """
    for row in clickhouse.rows("stores/clickhouse/tables_named", prefix=ASIDE):
        if is_wrong(clickhouse, row.name):
            _copy_late_rows(clickhouse, row.name, quiet_s)
        clickhouse.drop_table(f"finance.{row.name}")
    if not is_wrong(clickhouse):
        return False
    if clickhouse.rows("stores/replica_layout/is_hidden")[0].is_hidden:
        raise Refused(
            "A row policy hides finance.transactions from this user. Give it the role finance_owner."
        )
    name = f"{ASIDE}{int(time.time())}"
    aside = {"aside": f"finance.{name}"}
    clickhouse.run("stores/replica_layout/add_arrival_time")
    clickhouse.run("stores/replica_layout/create_aside", aside)
    clickhouse.run("stores/replica_layout/copy_aside", aside)
    clickhouse.run("stores/replica_layout/exchange", aside)
    _copy_late_rows(clickhouse, name, quiet_s)
    clickhouse.drop_table(aside["aside"])
    return True


def _copy_late_rows(clickhouse: ClickHouse, name: str, quiet_s: float) -> None:
    pieces, since = {"aside": f"finance.{name}"}, int(name.removeprefix(ASIDE)) - OVERLAP_S
    copied = None
    while (held := clickhouse.rows("stores/replica/count", {"table": pieces["aside"]})) != copied:
        clickhouse.run("stores/replica_layout/copy_late_rows", pieces, since=since)
        copied = held
        time.sleep(quiet_s)
