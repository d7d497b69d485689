"""The one table reader: any supported file as typed columns, with every problem collected."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from itertools import chain, compress, islice
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from finance_assets.core import periods
from finance_assets.core.records import stop_if_hopeless
from finance_assets.errors import BadFile, Invalid, Problem
from finance_assets.intake.body import Body
from finance_assets.intake.cells import Cell, Unreadable, fault_of, said_of, show
from finance_assets.intake.conventions import Conventions
from finance_assets.intake.headers import FileKind, NumberedRow, Source, unreadable
from finance_assets.intake.notation import Notation
from finance_assets.intake.options import ReadOptions, Seen
from finance_assets.intake.sheets import read_sheet
from finance_assets.intake.unknown import Content, UnknownColumn, questions
from finance_assets.intake.words import STATUSES, Vocabulary
from finance_assets.messages import Message
from finance_assets.notices import notice

T = TypeVar("T")

ROWS_SHOWN, WORDS_ASKED = 5, 30


class FileTable:
    """Take columns, add problems of your own with `refuse`, then `check` before using the values.

    A column is a list that runs beside `rows`, with None where a cell is empty or bad, or the file
    lacks the column.

    A `chunked` table holds only the rows that `chunks` has come to. How its numbers and dates are
    written is still learned from the whole file.
    """

    def __init__(self, path: Path, options: ReadOptions, kind: FileKind, *, chunked: bool = False) -> None:
        self.path, self.options, self.kind = Path(path), options, kind
        self._body = Body(read_sheet(self.path, options, kind))
        self._conventions = Conventions(self._body)
        self.header, self.layout = self._body.header, self._body.header.layout
        self.seen = self._accepted()
        self._positions = {name: found[0].position for name, found in self.header.sources.items()}
        self.headings = {name: name for name in self.layout.given} | {
            name: self.header.heading(name) for name in self._positions
        }
        self.problems: list[Problem] = []
        self.rows: list[int] = []
        self._cells: list[Sequence[Cell]] = []
        self._is_personal = bool(self._positions.keys() & set(kind.personal))
        # Rows in which a name that holds the separator may have run into other columns, so those are not quoted.
        self._shifted: set[int] = set()
        self._statuses = Vocabulary(STATUSES, self.seen)
        self._asked: set[tuple[str, Cell]] = set()
        self._left_out: set[int] = set()
        self._counts_with = ""
        self._has_asked = False
        if not self.seen.first_rows:
            raise unreadable(self.path, Message("it has no rows below the header"))
        if not chunked:
            self._hold(list(self._body.data()))

    def _accepted(self) -> Seen:
        try:
            return self.header.accept(self.path)
        finally:  # whoever is asked about the header needs to see what is under it
            self.options.seen[-1].first_rows = [cells for _, cells in islice(self._body.filled(), ROWS_SHOWN)]

    def chunks(self) -> Iterator[list[int]]:
        """Moves through the file, and gives `rows` at each stop."""
        for chunk in self._body.chunks():
            stop_if_hopeless(self.path, self.problems)
            self._hold(chunk)
            yield self.rows

    def _hold(self, rows: list[NumberedRow]) -> None:
        self.rows, self._cells = [row[0] for row in rows], [row[1] for row in rows]
        headings = self.header.headings
        width, first = len(headings), min(self._positions.values())
        unnamed = [index for index in range(first, width) if not headings[index]]
        for number, cells in rows:
            if unnamed or len(cells) > width:
                strays = [cells[i] for i in chain(unnamed, range(width, len(cells))) if cells[i] != ""]
                if strays:
                    fault = Message(
                        "is under no heading; name its column, or quote a cell that holds the separator"
                    )
                    cause = (
                        Message("a cell {fault}", fault=fault)
                        if self._is_personal
                        else said_of(strays[0], fault)
                    )
                    self.refuse(number, None, cause)
                    if self._is_personal:
                        self._shifted.add(number)
        if "status" in self._positions:
            meanings = self.words("status", self._statuses)
            counts = [
                meaning != "skip" or cell != ""
                for meaning, cell in zip(meanings, self.cells(self._counts_with), strict=True)
            ]
            self._left_out.update(
                row for row, is_counted in zip(self.rows, counts, strict=True) if not is_counted
            )
            self.keep(counts)

    @property
    def has_left_rows_out(self) -> bool:
        return bool(self._left_out)

    def keep(self, wanted: Sequence[bool]) -> None:
        """Leaves the other rows at hand out."""
        self.rows, self._cells = list(compress(self.rows, wanted)), list(compress(self._cells, wanted))

    def words(self, name: str, vocabulary: Vocabulary) -> list[str | None]:
        """What each cell means. A word that is not known is asked about where it first stands."""
        cells = self.cells(name)
        meanings = {cell: vocabulary.get(cell) for cell in dict.fromkeys(cells)}
        for cell in islice((cell for cell in meanings if cell != "" and not meanings[cell]), WORDS_ASKED):
            if (name, cell) not in self._asked and len(self._asked) < WORDS_ASKED:
                self._asked.add((name, cell))
                self.refuse(self.rows[cells.index(cell)], name, said_of(cell, vocabulary.question(cell)))
        return [meanings[cell] for cell in cells]

    def start_again(self, counts_with: str = "") -> None:
        """For a reader that has learned from one pass how the next must be read.

        A row with something in the column `counts_with` then counts, whatever its status.
        """
        self._counts_with, self._left_out = counts_with, set()
        self.problems.clear()
        self._asked.clear()
        self.seen.open_words.clear()

    def refuse(self, row: int | None, name: str | None, cause: Message) -> None:
        if row and name in self.kind.personal:
            self._shifted.add(row)
        if row not in self._shifted or name in self.kind.personal:
            self.problems.append(Problem(row, self.headings.get(name, name) if name else None, cause))

    def refuse_repeats(self, name: str, values: Iterable[tuple[int, str | int | None]]) -> None:
        """Each value comes with its row."""
        first: dict[object, int] = {}
        for row, value in values:
            if value and first.setdefault(value, row) != row:
                fault = Message("is already on row {row}", row=first[value])
                self.refuse(row, name, said_of(value, fault, name in self.kind.personal))

    def ask(self, holds: Callable[[UnknownColumn], Content | None] = UnknownColumn.holds) -> None:
        """Adds a problem for each column that needs a decision. A reader that can prove its amounts knows better."""
        if not self._has_asked:
            self._has_asked = True
            self.problems += questions(self.path, self.header, self.seen, self._unknown_columns(), holds)

    def check(self) -> None:
        self.ask()
        if self.problems:
            raise BadFile(self.path, self.problems)
        if self._left_out:
            left_out = Message(
                "{count:,} row(s) left out for their {heading}, the first being row {row}",
                count=len(self._left_out),
                heading=show(self.headings["status"]),
                row=min(self._left_out),
            )
            notice(self.path, left_out)

    def _unknown_columns(self) -> list[UnknownColumn]:
        found = {position: UnknownColumn(self.header.headings[position]) for position in self.header.unknown}
        if not found:
            return []
        unsampled = dict(found)
        for row, cells in self._body.data():
            for position, column in unsampled.items():
                if cells[position] != "":
                    column.add(row, cells[position])
            if row % 1000 == 0:
                unsampled = {at: each for at, each in found.items() if not each.is_sampled}
                if not unsampled:
                    break
        return list(found.values())

    def cells(self, name: str, source: Source | None = None) -> list[Cell]:
        index = source.position if source else self._positions.get(name)
        if index is None:
            return [self.layout.given.get(name, "")] * len(self.rows)
        return list(map(itemgetter(index), self._cells))

    def texts(self, name: str, parse: Callable[[Cell], T]) -> list[tuple[T | None, ...]]:
        """Of a column that may be made up of several: each row's values."""
        found = [self.column(name, parse, source) for source in self.header.sources.get(name, [])]
        return list(zip(*found, strict=True)) if found else [()] * len(self.rows)

    def unread_columns(self) -> list[list[Cell]]:
        return [[cells[position] for cells in self._cells] for position in self.header.unknown]

    def require(self, *names: str) -> None:
        for name in names:
            for row, cell in zip(self.rows, self.cells(name), strict=True):
                if cell == "":
                    self.refuse(row, name, Message("it is empty"))

    def column(self, name: str, parse: Callable[[Cell], T], source: Source | None = None) -> list[T | None]:
        if name not in self.headings:
            return [None] * len(self.rows)
        cells = self.cells(name, source)
        values: dict[Cell, T | None] = dict.fromkeys(cells)  # most columns repeat a few values
        causes: dict[Cell, Message] = {}
        for cell in values:
            try:
                if isinstance(cell, Unreadable):
                    raise Invalid(cell.cause)
                values[cell] = None if cell == "" else parse(cell)
            except ValueError as error:
                causes[cell] = said_of(cell, fault_of(error), name in self.kind.personal)
        if causes:
            for row, cell in zip(self.rows, cells, strict=True):
                if cell in causes:
                    self.refuse(row, name, causes[cell])
        return list(map(values.__getitem__, cells))

    def numbers(self, *names: str, absent: Sequence[str] = ()) -> list[list[Decimal | None]]:
        """Columns that share a decimal mark. `absent` lists words that stand for an empty cell."""
        parse = self.number_notation(*names).parse
        return [
            self.column(name, lambda cell: None if str(cell).upper() in absent else parse(cell))
            for name in names
        ]

    def number_notation(self, *names: str) -> Notation[Decimal]:
        return self._conventions.numbers(names)

    def dates(self, *names: str, as_written: bool = False) -> list[list[date | None]]:
        """Columns that share an order."""
        for name in names:
            self._refuse_swapped(name)
        return [self.column(name, partial(self._conventions.day, names, as_written)) for name in names]

    def months(self, *names: str) -> list[list[int | None]]:
        """Periods, from months such as 2025-07 and 07/2025, or from any day in them."""
        indexes = {self._positions.get(name) for name in names}
        self._cells = [
            [_first_day(cell) if i in indexes else cell for i, cell in enumerate(cells)]
            for cells in self._cells
        ]
        return [[periods.of(day) if day else None for day in days] for days in self.dates(*names)]

    def instants(self, name: str) -> list[datetime | None]:
        """Takes the ISO 8601 instants with a zone out of a column of dates. Where all are midnights, they are dates."""
        found = list(map(_instant, self.cells(name)))
        if all(instant.time() == time.min for instant in filter(None, found)):
            return [None] * len(found)
        self.empty(name, found)
        return found

    def empty(self, name: str, where: Sequence[object]) -> None:
        """Clears cells that the reader has taken in another way."""
        index = self._positions[name]
        for at in compress(range(len(self._cells)), where):
            self._cells[at] = (*self._cells[at][:index], "", *self._cells[at][index + 1 :])

    def _refuse_swapped(self, name: str) -> None:
        cells = self.cells(name)
        suspects = {c for c in set(cells) if isinstance(c, str) and re.match(r"\d\d?[-/.]\d\d?[-/.]", c)}
        if suspects and self._conventions.may_be_swapped(name):
            cause = Message(
                "is text among dates whose day and month may have been swapped; make them all dates"
            )
            for row, cell in zip(self.rows, cells, strict=True):
                if cell in suspects:
                    self.refuse(row, name, said_of(cell, cause))


def _first_day(cell: Cell) -> Cell:
    found = re.fullmatch(r"(\d{4})[-/](\d\d?)|(\d\d?)[-/](\d{4})", str(cell))
    return f"{found[1] or found[4]}-{found[2] or found[3]}-01" if found else cell


def _instant(cell: Cell) -> datetime | None:
    try:
        instant = datetime.fromisoformat(str(cell))
    except ValueError:
        return None
    return instant if instant.tzinfo else None
