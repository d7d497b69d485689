"""Cheap looks at the months that are not sealed yet, to notice a fault long before their close.

A sensor takes them every minute. So they write nothing, never wait for CDC, and ask about all entities at once.
"""

import time
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.core.entities import Month, Section
from finance_assets.core.entity_register import all_entities
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.sources import OPERATION
from finance_assets.core.tables import Table
from finance_assets.operations.slots import all_slots
from finance_assets.proof.balances import Imbalance, unexplained_gaps
from finance_assets.proof.sections import Parts, parts_of
from finance_assets.stores import replica_layout
from finance_assets.stores.clickhouse import Mark, literal

# What one look takes on. The rest waits for the next.
LINES_PER_LOOK = 200_000_000
SECONDS_FOR_DOUBTFUL_DAYS = 15

# An entity's id and a period.
EntityMonth = tuple[str, int]


class _Gap(NamedTuple):
    entity: str
    date: date
    currency: str
    gap_minor: Amount
    gap_lcy_minor: FunctionalAmount


class _Proof(NamedTuple):
    """What a month's payments were last proved with."""

    entity_id: str
    period: int
    parts: str
    replica: str
    # No payment can come that the proof did not cover.
    is_final: bool


class _Due(NamedTuple):
    entity_id: str
    period: int
    day: date
    tx_id: UUID
    recorded_us: int


class _Seen(NamedTuple):
    """A month's lines balanced as of this mark, but for the doubtful days."""

    mark: str
    doubtful_days: frozenset[date] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "_Seen":
        mark, *days = text.split(";")
        return cls(mark, frozenset(map(date.fromisoformat, days)))

    def __str__(self) -> str:
        return ";".join([self.mark, *map(str, sorted(self.doubtful_days))])


def unbalanced_arrivals(books: Books, balanced: dict[str, str]) -> Table:
    """`balanced` holds how far each month has been looked at, and is kept up to date here.

    A payment's two lines arrive in one part, so only new parts are summed. A day on which one does not
    balance is doubtful, and is then read whole.
    """
    marks = _unsealed_marks(books)
    proved = {(proof.entity_id, proof.period): proof.parts.split("|")[0] for proof in _proofs(books)}
    seen = {
        month: _Seen.parse(balanced.get(month.key) or proved.get((month.entity.entity_id, month.period), ""))
        for month in marks
    }
    # Days that are doubtful already come first, so that a fault does not drop out of sight.
    in_turn = sorted(seen, key=lambda month: not seen[month].doubtful_days)
    seen |= _sum_new_parts(books, marks, seen)
    found: Table = []
    deadline = time.monotonic() + SECONDS_FOR_DOUBTFUL_DAYS
    for month in in_turn:
        if seen[month].doubtful_days and time.monotonic() < deadline:
            gaps = _gaps(books, month, seen[month].doubtful_days)
            found += books.readable(gaps, month.entity.currency)
            seen[month] = _Seen(seen[month].mark, frozenset(gap.date for gap in gaps))
    balanced.clear()
    balanced.update({month.key: str(each) for month, each in seen.items()})
    return found


def _unsealed_marks(books: Books) -> dict[Month, str]:
    """Of the payments' lines, in each month that has some."""
    first_unsealed = dict(books.pg.rows("operations/watch/first_unsealed"))
    entities = {entity.entity_id: entity for entity in all_entities(books)}
    marks = {}
    for (table, partition), mark in sorted(books.clickhouse.parts().items()):
        if table == "journal_entries":
            entity, period, source = literal_eval(partition)
            if source == OPERATION.name and entity in first_unsealed and period >= first_unsealed[entity]:
                marks[Month(entities[entity], period)] = mark
    return marks


def _sum_new_parts(books: Books, marks: dict[Month, str], seen: dict[Month, _Seen]) -> dict[Month, _Seen]:
    """The months that were looked at again."""
    after_block: dict[Month, int] = {}
    lines = 0
    for month, mark in marks.items():
        if mark != seen[month].mark and lines < LINES_PER_LOOK:
            now, then = Mark.parse(mark), Mark.parse(seen[month].mark)
            has_grown = now.origin == then.origin
            after_block[month] = then.last_block if has_grown else -1
            lines += max(now.row_count - then.row_count, 0) if has_grown else now.row_count
    if not after_block:
        return {}
    doubtful: dict[EntityMonth, set[date]] = defaultdict(set)
    for row in books.clickhouse.rows(
        "operations/watch/doubtful_days",
        partitions=[literal(month.section(OPERATION)) for month in after_block],
        after_blocks=list(after_block.values()),
    ):
        doubtful[row.entity_id, row.period].add(row.day)
    return {
        month: _Seen(marks[month], seen[month].doubtful_days | doubtful[month.entity.entity_id, month.period])
        for month in after_block
    }


def _gaps(books: Books, month: Month, days: frozenset[date]) -> list[_Gap]:
    params = {**month.section(OPERATION)._asdict(), "horizon_us": 0, "days": sorted(days)}
    gaps = books.clickhouse.records(Imbalance, "operations/watch/arrivals_unbalanced", **params)
    return [
        _Gap(month.entity.entity_id, gap.date, gap.currency, gap.gap_minor, gap.gap_lcy_minor)
        for gap in unexplained_gaps(books, month, gaps)
    ]


def replica_faults(books: Books) -> Table:
    """Each row names a partition to backfill, or none, and what is wrong."""
    found: Table = [
        {
            "partition": "",
            "fault": f"Postgres invalidated the slot {slot.slot}: CDC must copy the table again",
        }
        for slot in all_slots(books.pg)
        if slot.lost
    ]
    if replica_layout.is_wrong(books.clickhouse):
        return [*found, {"partition": "", "fault": str(replica_layout.fault())}]
    parts = books.clickhouse.parts()
    faults = {
        (proof.entity_id, proof.period): "the replica was swapped or reloaded"
        for proof in _proofs(books)
        if _is_swapped(proof, parts)
    }
    faults |= dict.fromkeys(_behind(books), "the replica lacks rows that Postgres has had for a while")
    entities = {entity.entity_id: entity for entity in all_entities(books)}
    return found + [
        {"partition": Month(entities[entity], period).key, "fault": fault}
        for (entity, period), fault in sorted(faults.items())
    ]


def _proofs(books: Books) -> list[_Proof]:
    return books.pg.records(_Proof, "operations/watch/proofs")


def _is_swapped(proof: _Proof, parts: Parts) -> bool:
    origin = Mark.parse(parts.get(("transactions", str(proof.period)), "")).origin
    section = Section(proof.entity_id, proof.period, OPERATION.name)
    still_stands = proof.is_final and proof.parts == "|".join(parts_of(section, parts))
    return bool(proof.replica) and origin != proof.replica and not still_stands


def _behind(books: Books) -> Iterator[EntityMonth]:
    """Looks up, by its key, the newest row of each entity's month that CDC has had time to deliver."""
    by_period: dict[int, list[_Due]] = defaultdict(list)
    for due in books.pg.records(_Due, "operations/watch/due", timeout_s=books.settings.replica_timeout_s):
        by_period[due.period].append(due)
    for period, dues in by_period.items():
        ids, days = [due.tx_id for due in dues], [due.day for due in dues]
        arrived = dict(books.clickhouse.rows("operations/watch/arrived", period=period, ids=ids, days=days))
        yield from ((due.entity_id, period) for due in dues if arrived.get(due.tx_id, -1) < due.recorded_us)
