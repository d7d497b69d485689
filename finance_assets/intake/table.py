"""The one table reader: any supported file as typed columns, with every problem collected."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import TypeVar

from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import Cell, Unreadable, fold, show
from finance_assets.intake.headers import Layout, Row, locate_columns, unreadable
from finance_assets.intake.notation import Notation, date_readings, number_readings
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import read_sheet
from finance_assets.ledger import periods
from finance_assets.ledger.records import in_chunks, stop_if_hopeless

T = TypeVar("T")

CELL_BYTES = 50  # in memory, besides its text
_DOTTED = re.compile(r"[^,.]*\d\.\d+\)?-?")
_TOTALS = {"total", "totals", "totales", "grandtotal", "totalgeneral", "sum", "suma", "sumas", "sumasiguales"}


class Table:
    """Take columns, add problems of your own with `refuse`, then `check` before using the values.

    A column is a list that runs beside `rows`, with None where a cell is empty or bad, or the file
    lacks the column.

    A `chunked` table holds only the rows that `chunks` has come to. How its numbers and dates are
    written is still learned from the whole file.
    """

    def __init__(self, path: Path, options: ReadOptions, layout: Layout, *, chunked: bool = False) -> None:
        self.path, self.options, self.layout = Path(path), options, layout
        self._sheet = read_sheet(self.path, options, layout)
        self._positions = locate_columns(self.path, self._sheet.header)
        self.headings = {name: self._sheet.header.headings[index] for name, index in self._positions.items()}
        self.problems: list[Problem] = []
        self.rows: list[int] = []
        self._cells: list[Sequence[Cell]] = []
        self._marks: dict[tuple[str, ...], Notation[Decimal]] = {}
        self._orders: dict[tuple[str, ...], Notation[date]] = {}
        self._swapped: dict[str, bool] = {}
        self._is_personal = bool(self._positions.keys() & set(layout.personal))
        # Rows in which a name that holds the separator may have run into other columns, so those are not quoted.
        self._shifted: set[int] = set()
        rows = self._data(self._sheet.rows())
        if not (first := next(rows, None)):
            raise unreadable(self.path, "it has no rows below the header")
        if not chunked:
            self._hold([first, *rows])

    def chunks(self) -> Iterator[list[int]]:
        """Moves through the file, and gives `rows` at each stop."""
        for chunk in self._chunks(self._sheet.rows()):
            stop_if_hopeless(self.path, self.problems)
            self._hold(chunk)
            yield self.rows

    def _chunks(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        return in_chunks(
            self._data(rows), lambda row: sum(map(length_hint, row[1]), CELL_BYTES * len(row[1]))
        )

    def _data(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows below the header, as wide as it is, without empty ones or a last one of totals."""
        top, width = self._sheet.header.row, len(self._sheet.header.headings)
        last = None
        for number, cells in rows:
            if number > top and cells.count("") < len(cells):
                if last:
                    yield last
                last = number, (*cells, *[""] * (width - len(cells)))
        if last and not self._is_totals(last[1]):
            yield last

    def _is_totals(self, cells: Sequence[Cell]) -> bool:
        """A label such as `Total` among nothing but figures. A date such as 20250131 is no figure."""
        words = [cell for cell in cells if cell != "" and not _reads(number_readings, cell)]
        is_dated = "date" in self._positions and _reads(date_readings, cells[self._positions["date"]])
        return len(words) == 1 and fold(words[0]) in _TOTALS and not is_dated

    def _hold(self, rows: list[Row]) -> None:
        self.rows, self._cells = [row[0] for row in rows], [row[1] for row in rows]
        headings = self._sheet.header.headings
        width, first = len(headings), min(self._positions.values())
        unnamed = [index for index in range(first, width) if not headings[index]]
        for number, cells in rows:
            if unnamed or len(cells) > width:
                strays = [cells[i] for i in chain(unnamed, range(width, len(cells))) if cells[i] != ""]
                if strays:
                    cause = "is under no heading; name its column, or quote a cell that holds the separator"
                    self.refuse(number, None, f"{'a cell' if self._is_personal else show(strays[0])} {cause}")
                    if self._is_personal:
                        self._shifted.add(number)

    def refuse(self, row: int | None, name: str | None, cause: str) -> None:
        if row and name in self.layout.personal:
            self._shifted.add(row)
        if row not in self._shifted or name in self.layout.personal:
            self.problems.append(Problem(row, self.headings.get(name, name) if name else None, cause))

    def refuse_repeats(self, name: str, values: Iterable[tuple[int, str | int | None]]) -> None:
        """Each value comes with its row."""
        first: dict[object, int] = {}
        for row, value in values:
            if value and first.setdefault(value, row) != row:
                what = "it" if name in self.layout.personal else show(str(value))
                self.refuse(row, name, f"{what} is already on row {first[value]}")

    def check(self) -> None:
        if self.problems:
            raise BadFile(self.path, self.problems)

    def cells(self, name: str) -> list[Cell]:
        if (index := self._positions.get(name)) is None:
            return [""] * len(self.rows)
        return [cells[index] for cells in self._cells]

    def require(self, *names: str) -> None:
        for name in names:
            for row, cell in zip(self.rows, self.cells(name), strict=True):
                if cell == "":
                    self.refuse(row, name, "it is empty")

    def column(self, name: str, parse: Callable[[Cell], T]) -> list[T | None]:
        cells = self.cells(name)
        values: dict[Cell, T | None] = dict.fromkeys(cells)  # most columns repeat a few values
        causes: dict[Cell, str] = {}
        for cell in values:
            try:
                if isinstance(cell, Unreadable):
                    raise ValueError(cell.cause)
                values[cell] = None if cell == "" else parse(cell)
            except ValueError as error:
                causes[cell] = f"{'it' if name in self.layout.personal else show(cell)} {error}"
        if causes:
            for row, cell in zip(self.rows, cells, strict=True):
                if cell in causes:
                    self.refuse(row, name, causes[cell])
        return [values[cell] for cell in cells]

    def numbers(self, *names: str, absent: Sequence[str] = ()) -> list[list[Decimal | None]]:
        """Columns that share a decimal mark. `absent` lists words that stand for an empty cell."""
        if names not in self._marks:
            self._marks[names] = self._decimal_mark(names)
        parse = self._marks[names].parse
        return [self.column(name, lambda cell: None if cell in absent else parse(cell)) for name in names]

    def _decimal_mark(self, names: tuple[str, ...]) -> Notation[Decimal]:
        notation = Notation(number_readings, "--decimal", self.options.decimal)
        dotted = filter(_DOTTED.fullmatch, self._texts(names, self._sheet.unquoted_rows()))
        if not notation.convention and (bare := next(dotted, None)):
            notation.convention = "point"
            notation.reason = f"{show(bare)} in the same file; write them all one way, or give --decimal"
        notation.learn(self._texts(names, self._sheet.rows()))
        return notation

    def dates(self, *names: str, usual_order: str | None = None) -> list[list[date | None]]:
        """Columns that share an order. Where no date shows it, a heading may, or else `usual_order`."""
        if names not in self._orders:
            self._orders[names] = self._date_order(names, usual_order)
        for name in names:
            self._refuse_swapped(name)
        return [self.column(name, self._orders[names].parse) for name in names]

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
        index = self._positions[name]
        self._cells = [
            (*cells[:index], "", *cells[index + 1 :]) if instant else cells
            for cells, instant in zip(self._cells, found, strict=True)
        ]
        return found

    def _date_order(self, names: tuple[str, ...], usual_order: str | None) -> Notation[date]:
        notation = Notation(date_readings, "--date-order", self.options.date_order)
        notation.learn(self._texts(names, self._sheet.rows()))
        stated = "".join(fold(self.headings.get(name, "")) for name in names)
        if not notation.convention:
            day_first, month_first = re.search("ddmm(aa|yy)", stated), re.search("(?<!m)mmdd(aa|yy)", stated)
            notation.convention = "dmy" if day_first else "mdy" if month_first else usual_order
        return notation

    def _refuse_swapped(self, name: str) -> None:
        """A spreadsheet set to the other order turns 03/12 into 12 March and leaves 31/12 as text."""
        cells = self.cells(name)
        suspects = {c for c in set(cells) if isinstance(c, str) and re.match(r"\d\d?[-/.]\d\d?[-/.]", c)}
        if suspects and name not in self._swapped:
            days = {cell for cell in self._scan([name], self._sheet.rows()) if isinstance(cell, date)}
            self._swapped[name] = any(d.day != d.month for d in days) and all(d.day <= 12 for d in days)
        if self._swapped.get(name):
            cause = "is text among dates whose day and month may have been swapped; make them all dates"
            for row, cell in zip(self.rows, cells, strict=True):
                if cell in suspects:
                    self.refuse(row, name, f"{show(cell)} {cause}")

    def _scan(self, names: Iterable[str], rows: Iterable[Row]) -> Iterator[Cell]:
        """What these columns hold in the whole file, with few repeats."""
        indexes = [self._positions[name] for name in names if name in self._positions]
        for chunk in self._chunks(rows):
            yield from dict.fromkeys(cells[index] for index in indexes for _, cells in chunk)

    def _texts(self, names: Iterable[str], rows: Iterable[Row]) -> Iterator[str]:
        return (cell for cell in self._scan(names, rows) if isinstance(cell, str) and cell)


def _first_day(cell: Cell) -> Cell:
    found = re.fullmatch(r"(\d{4})[-/](\d\d?)|(\d\d?)[-/](\d{4})", str(cell))
    return f"{found[1] or found[4]}-{found[2] or found[3]}-01" if found else cell


def _instant(cell: Cell) -> datetime | None:
    try:
        instant = datetime.fromisoformat(str(cell))
    except ValueError:
        return None
    return instant if instant.tzinfo else None


def _reads(readings: Callable[[Cell], object], cell: Cell) -> bool:
    try:
        return bool(readings(cell))
    except ValueError:
        return False
