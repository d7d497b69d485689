"""Turns the rows of a journal file into vouchers that wait for approval.

Neither the file nor an entry is held in memory. Rows are gathered by entry in a temporary database, and
drafts wait in a temporary file until all have been checked.
"""

import hashlib
import json
import pickle
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple
from zoneinfo import ZoneInfo

from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.ledger import money, periods
from finance_assets.ledger.books import Books
from finance_assets.ledger.chart import load_chart, posting_faults
from finance_assets.ledger.entities import Entity
from finance_assets.ledger.pseudonyms import with_pseudonyms
from finance_assets.ledger.rates import official_rates
from finance_assets.ledger.records import JournalRow, in_chunks, known_code, stop_if_hopeless
from finance_assets.stores.postgres import Postgres

MOST_LINES_IN_AN_ENTRY = 500_000
LARGEST_ENTRY_MB = 128  # of JSON: an entry goes to Postgres in one call

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class Entry(NamedTuple):
    name: str
    day: date
    content_key: str
    first_row: int | None
    line_count: int
    size: int  # roughly, in bytes
    rows: Iterator[JournalRow]


class Submitted(NamedTuple):
    voucher_ids: list[Any]
    repeats: int


def import_journal(
    books: Books,
    preparer: Postgres,
    entity: Entity,
    rows: Iterable[JournalRow],
    path: Path,
    *,
    opening: bool = False,
    dry_run: bool = False,
) -> Submitted:
    with _temporary_database() as spool, tempfile.TemporaryFile() as drafts:
        drafter = _Drafter(books, entity, opening, path, drafts)
        codes = load_chart(books, entity.chart).accounts
        rows = (
            row if row.account in codes else row._replace(account=known_code(row.account, codes))
            for row in rows
        )
        entries = _entries(spool, entity, with_pseudonyms(books, preparer, rows, path), opening)
        sizes = [drafter.write(chunk) for chunk in in_chunks(entries, lambda entry: entry.size)]
        if drafter.problems:
            raise BadFile(path, drafter.problems)

        drafts.seek(0)
        voucher_ids: list[Any] = []
        with preparer.transaction(force_rollback=dry_run):
            preparer.log("journal imported", entity.entity_id, file=path.name, entries=drafter.fresh)
            for size in sizes:
                submitted = preparer.rows(
                    "vouchers/submit", entity=entity.entity_id, kind=drafter.kind, entries=drafts.read(size)
                )
                voucher_ids += [row.id for row in submitted]
    return Submitted(voucher_ids, drafter.repeats)


@contextmanager
def _temporary_database() -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect("")) as database:  # with no name: on disk, and gone when closed
            yield database
    except sqlite3.OperationalError as error:
        raise Refused(f"A temporary file failed ({error}). Set TMPDIR to a folder with room.") from error


def _entries(
    spool: sqlite3.Connection, entity: Entity, rows: Iterable[JournalRow], opening: bool
) -> Iterator[Entry]:
    """In the order of their first rows."""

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

    spool.execute("CREATE TABLE lines (entry, day, number, content, row)")
    spool.executemany(
        "INSERT INTO lines VALUES (?, ?, ?, ?, ?)",
        (
            (row.entry, row.date.toordinal(), row.row, _content(row), pickle.dumps(tuple(row)))
            for row in (_normalised(entity, row) for row in rows)
        ),
    )
    spool.execute("CREATE INDEX by_entry ON lines (entry)")
    first_day = periods.first_day(entity.first_period)
    # Beside min(), SQLite takes the bare columns from the row that has the minimum.
    for name, ordinal, number, line_count, size, _ in spool.execute(
        "SELECT entry, day, number, count(*), sum(length(row)), min(rowid) AS first "
        "FROM lines GROUP BY entry ORDER BY first"
    ):
        day = first_day if opening else date.fromordinal(ordinal)
        yield Entry(name, day, content_key(name), number, line_count, size, rows_of(name))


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


class _Drafter:
    """Writes entries in minor units, and collects every problem instead of stopping at the first."""

    def __init__(self, books: Books, entity: Entity, opening: bool, path: Path, drafts: IO[bytes]) -> None:
        self.books, self.entity, self.opening, self.path, self.drafts = books, entity, opening, path, drafts
        self.kind = "OPENING" if opening else "MANUAL"
        self.problems: list[Problem] = []
        self.fresh = self.repeats = 0
        self.chart = load_chart(books, entity.chart)
        pg, entity_id = books.pg, entity.entity_id
        self.date_fault = cache(lambda day: pg.value("date_fault", entity_id, day, True))
        self.posting_fault = cache(lambda *posting: posting_faults(books, entity, [posting]).get(posting))
        self.rate = cache(lambda *wanted: official_rates(books, entity.currency, [wanted]).get(wanted))

    def write(self, entries: list[Entry]) -> int:
        """Writes those that are not repeats as one argument of `submit_vouchers`, and returns its size."""
        earlier = {
            row.name: row
            for row in self.books.pg.rows(
                "vouchers/earlier",
                entity=self.entity.entity_id,
                kind=self.kind,
                names=[entry.name for entry in entries],
                days=[entry.day for entry in entries],
                keys=[entry.content_key for entry in entries],
            )
        }
        fresh = [entry for entry in entries if not (entry.name in earlier and earlier[entry.name].is_repeat)]
        self.fresh += len(fresh)
        self.repeats += len(entries) - len(fresh)
        size = self._put("[")
        for index, entry in enumerate(fresh):
            size += self._put("," if index else "") + self._write_entry(entry, earlier.get(entry.name))
        return size + self._put("]")

    def _write_entry(self, entry: Entry, conflict: Any) -> int:
        heading = _json({"name": entry.name, "date": entry.day, "content_key": entry.content_key})
        size = self._put(heading.removesuffix("}") + ',"lines":[')
        for index, line in enumerate(self._lines(entry, conflict)):
            size += self._put(("," if index else "") + _json(line))
        if size > LARGEST_ENTRY_MB * 2**20:
            self._refuse(entry, entry.first_row, f"its lines take over {LARGEST_ENTRY_MB} MB; split it")
        return size + self._put("]}")

    def _put(self, text: str) -> int:
        return self.drafts.write(text.encode())

    def _refuse(self, entry: Entry, row: int | None, cause: object) -> None:
        self.problems.append(Problem(row, None, f"entry {entry.name}: {cause}"))
        stop_if_hopeless(self.path, self.problems)

    def _lines(self, entry: Entry, conflict: Any) -> Iterator[dict[str, Any]]:
        gaps: dict[str, int] = defaultdict(int)
        residue = converted = 0
        known_problems = len(self.problems)
        for row in entry.rows:
            try:
                line = self._line(entry, row)
            except ValueError as error:
                self._refuse(entry, row.row, error)
                continue
            gaps[line["currency"]] += line["amount_minor"]
            residue += line["amount_lcy_minor"]
            converted += self._is_converted(row)
            yield line
        try:
            self._check_entry(entry, conflict)
            if len(self.problems) == known_problems:
                yield from self._rounding_lines(entry, gaps, residue, converted)
        except ValueError as error:
            self._refuse(entry, entry.first_row, error)

    def _is_converted(self, row: JournalRow) -> bool:
        return row.currency != self.entity.currency and row.functional_amount is None

    def _check_entry(self, entry: Entry, conflict: Any) -> None:
        if fault := self.date_fault(entry.day):
            raise ValueError(fault)
        if conflict:
            raise ValueError(
                f"voucher {conflict.tx_id} has the same name and date, with other lines or another --opening. "
                "Reject or reverse that voucher first, or give this entry another name"
            )
        if not 2 <= entry.line_count <= MOST_LINES_IN_AN_ENTRY:
            raise ValueError(f"an entry has from 2 to {MOST_LINES_IN_AN_ENTRY:,} lines")

    def _line(self, entry: Entry, row: JournalRow) -> dict[str, Any]:
        currency, functional = str(row.currency), self.entity.currency
        if self.opening and row.date > entry.day:
            raise ValueError(f"opening balances are dated {entry.day} or earlier, not {row.date}")
        if not self.opening and row.date != entry.day:
            raise ValueError(f"it is dated both {entry.day} and {row.date}; an entry has one date")
        if fault := self.posting_fault(row.account, currency):
            raise ValueError(fault)
        units, functional_units = self.books.minor_units[currency], self.books.minor_units[functional]
        amount_minor = money.minor(row.amount, units)
        if row.functional_amount is None and currency == functional:
            lcy_minor = amount_minor
        elif row.functional_amount is None:
            if (rate := self.rate(currency, row.date)) is None:
                raise ValueError(
                    f"there is no official rate of {currency} in {functional} for {row.date}. "
                    "Import one, or fill in functional_amount"
                )
            lcy_minor = money.bounded(
                money.convert(amount_minor, money.minor_rate(rate, units, functional_units))
            )
        elif currency == functional:
            raise ValueError(f"the line is in {functional}, so functional_amount must be its amount or blank")
        else:
            lcy_minor = money.minor(row.functional_amount, functional_units)
        line = _line(row, amount_minor, lcy_minor)
        if self.opening:  # a debt is aged from its own date
            line["event_ts"] = datetime.combine(row.date, time(), ZoneInfo(self.entity.timezone))
        return line

    def _rounding_lines(
        self, entry: Entry, gaps: dict[str, int], residue: int, converted: int
    ) -> list[dict[str, Any]]:
        functional = self.entity.currency
        (currency, gap), *others = gaps.items()
        if gap and not others:
            raise self._unbalanced(gap, currency)
        if abs(residue) > converted:
            raise self._unbalanced(residue, functional)
        if not residue:
            return []
        if "rounding" not in self.chart.roles:
            raise ValueError("conversion leaves a residue, and no account of the chart has the role rounding")
        rounding = JournalRow(entry.name, entry.day, self.chart.roles["rounding"], Decimal(0), functional)
        return [_line(rounding._replace(description="Rounding"), -residue, -residue)]

    def _unbalanced(self, gap_minor: int, currency: str) -> ValueError:
        return ValueError(
            f"debits and credits differ by {self.books.major(abs(gap_minor), currency):,} {currency}"
        )


def _line(row: JournalRow, amount_minor: int, lcy_minor: int) -> dict[str, Any]:
    return {
        "account": row.account,
        "cost_center": row.cost_center,
        "counterparty_id": row.party,
        "currency": row.currency,
        "amount_minor": amount_minor,
        "amount_lcy_minor": lcy_minor,
        "reference": row.reference,
        "description": row.description,
    }
