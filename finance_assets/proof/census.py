"""Tells whether a partition's earlier rows are still the same, reading only the parts that are new.

A part never changes. An insert, a merge, a mutation or a swap makes another, so each part is added up once.
"""

from typing import NamedTuple

from finance_assets.core.entities import Section
from finance_assets.stores.clickhouse import EVERY, ClickHouse, literal

REPLICA, LINES = "transactions", "journal_entries"
ROWS = {REPLICA: "${proof/census/transactions}", LINES: "${proof/census/journal_entries}"}


class Tally(NamedTuple):
    row_count: int = 0
    checksum: int = 0


class Part(NamedTuple):
    # The hash of its files. Empty where it must be read again, as when it also has rows past the horizon.
    files: str
    row_count: int
    checksum: int


# What each part, by name, holds before a horizon.
Census = dict[str, Part]


class Window(NamedTuple):
    """From one horizon to the next, in microseconds."""

    since_us: int
    until_us: int


class Counted(NamedTuple):
    census: Census
    # Whether the rows before the window are those of the earlier census.
    is_unchanged: bool
    added: Tally
    # Each part that has rows in the window ends at this block or later, whatever is merged meanwhile.
    first_block: int


def take(
    clickhouse: ClickHouse, table: str, section: Section, salt: int, earlier: Census, window: Window
) -> Counted:
    """It comes before the window's rows are proved, so that the next one finds whatever changes in between."""
    partition = literal(section.period if table == REPLICA else section)
    listed = clickhouse.part_files(table, partition)
    kept = {name: part for name, part in earlier.items() if part.files and listed.get(name) == part.files}
    rows = clickhouse.rows(
        "proof/census/tally",
        {"rows": ROWS[table]},
        **section._asdict(),
        **window._asdict(),
        salt=salt,
        known=list(kept),
    )
    read = [_blocks(row.part) for row in rows]
    # A part can be merged into one of those between the listing and the reading.
    kept = {name: part for name, part in kept.items() if not any(_blocks(name)[0] in each for each in read)}
    census = {name: Part(files, 0, 0) for name, files in listed.items()} | kept
    for row in rows:
        files = "" if row.has_later else listed.get(row.part, "")
        census[row.part] = Part(files, row.until_count, row.until_sum)
    old = [*kept.values(), *(Part("", row.since_count, row.since_sum) for row in rows)]
    before, now = _total(old), _total(list(census.values()))
    return Counted(
        census,
        is_unchanged=before == _total(list(earlier.values())),
        added=Tally(now.row_count - before.row_count, (now.checksum - before.checksum) % 2**64),
        first_block=min(
            (_blocks(row.part)[-1] for row in rows if row.until_count != row.since_count), default=EVERY
        ),
    )


def _total(parts: list[Part]) -> Tally:
    return Tally(sum(part.row_count for part in parts), sum(part.checksum for part in parts) % 2**64)


def _blocks(part: str) -> range:
    """A part is named partition_firstBlock_lastBlock_level."""
    _, first, last, *_ = part.split("_")
    return range(int(first), int(last) + 1)
