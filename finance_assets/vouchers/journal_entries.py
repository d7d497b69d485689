"""Gathers a journal's rows into entries, in a temporary database, since a file may not fit in memory."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.entities import Entity
from finance_assets.core.records import JournalRow
from finance_assets.errors import Problem, Refused
from finance_assets.messages import Remedy
from finance_assets.parties.pseudonyms import REFUSED_PARTY


class Entry(NamedTuple):
    name: str
    day: date | None  # None if no row's date could be read
    content_key: str | None  # None if a cell was refused, so that it cannot be held against earlier vouchers
    first_row: int | None
    line_count: int
    size: int  # roughly, in bytes
    rows: Iterator[JournalRow]
    is_whole: bool  # no row that is, or may be, one of its own was unreadable


@contextmanager
def temporary_database() -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect("")) as database:  # with no name: on disk, and gone when closed
            yield database
    except sqlite3.OperationalError as error:
        raise Refused(
            "A temporary file failed ({cause}).",
            cause=str(error),
            remedy=Remedy("Set TMPDIR to a folder with room.", desk="Tell whoever runs the servers."),
        ) from error


def gather(spool: sqlite3.Connection, entity: Entity, rows: Iterable[JournalRow]) -> None:
    spool.execute("CREATE TABLE lines (entry, day, number, is_broken, content, row)")
    spool.executemany(
        "INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?)",
        (
            (
                row.entry,
                None if row.is_broken and row.date == date.min else row.date.toordinal(),
                row.row,
                row.is_broken,
                None if row.is_broken or row.party == REFUSED_PARTY else _content(row),
                pickle.dumps(tuple(row)),
            )
            for row in (_normalised(entity, row) for row in rows)
        ),
    )
    spool.execute("CREATE INDEX by_entry ON lines (entry)")


def gathered(
    spool: sqlite3.Connection, entity: Entity, opening: bool, refused: list[Problem]
) -> Iterator[Entry]:
    """In the order of their first rows. Broken rows that name no entry come as one with no name."""

    def rows_of(name: str) -> Iterator[JournalRow]:
        for (row,) in spool.execute("SELECT row FROM lines WHERE entry = ? ORDER BY rowid", [name]):
            yield JournalRow._make(pickle.loads(row))

    def content_key(name: str) -> str:
        """The same whatever the order of the rows."""
        key = hashlib.sha256()
        contents = spool.execute("SELECT content FROM lines WHERE entry = ? ORDER BY content", [name])
        for index, (content,) in enumerate(contents):
            key.update((f"\n{content}" if index else content).encode())
        return key.hexdigest()

    def first_date(name: str) -> int | None:
        query = "SELECT day FROM lines WHERE entry = ? AND day IS NOT NULL ORDER BY rowid"
        return next((day for (day,) in spool.execute(query, [name])), None)

    strays = _stray_days(spool, refused)
    any_may_lack_a_row = None in strays or (opening and bool(strays))
    first_day = periods.first_day(entity.first_period)
    # Beside min(), SQLite takes the bare columns from the row that has the minimum.
    for name, ordinal, number, line_count, size, broken, known, _ in spool.execute(
        "SELECT entry, day, number, count(*), sum(length(row)), sum(is_broken), count(content), "
        "min(rowid) AS first FROM lines GROUP BY entry ORDER BY first"
    ):
        ordinal = ordinal or first_date(name)
        day = date.fromordinal(ordinal) if ordinal else None
        if opening:
            day = first_day
        is_whole = not (broken or any_may_lack_a_row or ordinal in strays)
        key = content_key(name) if is_whole and known == line_count else None
        yield Entry(name, day, key, number, line_count, size, rows_of(name), is_whole)


def _stray_days(spool: sqlite3.Connection, refused: list[Problem]) -> set[int | None]:
    """The days of the rows whose entry is unknown, with None if one's day is unknown too."""
    days = {day for (day,) in spool.execute("SELECT DISTINCT day FROM lines WHERE entry = ''")}
    unseen = {problem.row for problem in refused}
    if unseen:
        unseen.difference_update(number for (number,) in spool.execute("SELECT number FROM lines"))
    return days | {None} if unseen else days


def _normalised(entity: Entity, row: JournalRow) -> JournalRow:
    currency = row.currency or entity.currency
    is_implied = currency == entity.currency and row.functional_amount == row.amount
    return row._replace(currency=currency, functional_amount=None if is_implied else row.functional_amount)


def _content(row: JournalRow) -> str:
    """What the file said, whatever the spelling or description, and before any rate is applied."""
    return json.dumps(
        [
            *(row.date.isoformat(), row.account, row.currency, row.party, row.cost_center, row.reference),
            row.amount.as_integer_ratio(),
            None if row.functional_amount is None else row.functional_amount.as_integer_ratio(),
        ]
    )
