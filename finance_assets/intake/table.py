"""The one table reader: any supported file as typed columns, with every problem collected."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import TypeVar

from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import Cell, Unreadable, fold, show
from finance_assets.intake.headers import Layout, Row, locate_columns, unreadable
from finance_assets.intake.notation import Notation, date_readings, number_readings
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import read_sheet

T = TypeVar("T")

_TOTALS = {"total", "totals", "totales", "grandtotal", "totalgeneral", "sum", "suma", "sumas", "sumasiguales"}


class Table:
    """Take columns, add problems of your own with `refuse`, then `check` before using the values.

    A column is a list that runs beside `rows`, with None where a cell is empty or bad, or the file
    lacks the column.
    """

    def __init__(self, path: Path, options: ReadOptions, layout: Layout) -> None:
        self.path, self.options, self.layout = Path(path), options, layout
        header, rows, self._comma_separated = read_sheet(self.path, options, layout)
        self._positions = locate_columns(self.path, header)
        self.headings = {name: header.headings[index] for name, index in self._positions.items()}
        self.problems: list[Problem] = []
        self.rows: list[int] = []
        self._cells: list[Sequence[Cell]] = []
        self._load((row for row in rows if row[0] > header.row), header.headings)

    def _load(self, rows: Iterable[Row], headings: list[str]) -> None:
        width, first = len(headings), min(self._positions.values())
        unnamed = [index for index in range(first, width) if not headings[index]]
        for number, cells in rows:
            if cells.count("") == len(cells):
                continue
            if len(cells) < width:
                cells = [*cells, *[""] * (width - len(cells))]
            if unnamed or len(cells) > width:
                strays = [cells[i] for i in chain(unnamed, range(width, len(cells))) if cells[i] != ""]
                if strays:
                    cause = "is under no heading; name its column, or quote a cell that holds the separator"
                    self.refuse(number, None, f"{show(strays[0])} {cause}")
            self.rows.append(number)
            self._cells.append(tuple(cells))
        if self._cells and _is_totals(self._cells[-1]):
            del self.rows[-1], self._cells[-1]
        if not self.rows:
            raise unreadable(self.path, "it has no rows below the header")

    def refuse(self, row: int | None, name: str | None, cause: str) -> None:
        self.problems.append(Problem(row, self.headings.get(name, name) if name else None, cause))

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
                causes[cell] = f"{show(cell)} {error}"
        if causes:
            for row, cell in zip(self.rows, cells, strict=True):
                if cell in causes:
                    self.refuse(row, name, causes[cell])
        return [values[cell] for cell in cells]

    def numbers(self, *names: str, absent: Sequence[str] = ()) -> list[list[Decimal | None]]:
        """Columns that share a decimal mark. `absent` lists words that stand for an empty cell."""
        notation = Notation(number_readings, "--decimal", self.options.decimal)
        if self._comma_separated and not notation.convention:
            dotted = filter(re.compile(r"[^,.]*\d\.\d+\)?-?").fullmatch, self._texts(names))
            quoted = set(re.findall(r'" *([^",\n]*\.\d+\)?-?) *"', self._comma_separated))
            if bare := next((cell for cell in dotted if cell not in quoted), None):
                notation.convention = "point"
                notation.reason = f"{show(bare)} in the same file; write them all one way, or give --decimal"
        notation.learn(self._texts(names))
        return [self.column(name, lambda c: None if c in absent else notation.parse(c)) for name in names]

    def dates(self, *names: str, usual_order: str | None = None) -> list[list[date | None]]:
        """Columns that share an order. Where no date shows it, a heading may, or else `usual_order`."""
        notation = Notation(date_readings, "--date-order", self.options.date_order)
        notation.learn(self._texts(names))
        stated = "".join(fold(self.headings.get(name, "")) for name in names)
        if not notation.convention:
            day_first, month_first = re.search("ddmm(aa|yy)", stated), re.search("(?<!m)mmdd(aa|yy)", stated)
            notation.convention = "dmy" if day_first else "mdy" if month_first else usual_order
        for name in names:
            self._refuse_swapped(name)
        return [self.column(name, notation.parse) for name in names]

    def _refuse_swapped(self, name: str) -> None:
        """A spreadsheet set to the other order turns 03/12 into 12 March and leaves 31/12 as text."""
        cells = self.cells(name)
        converted = [cell for cell in cells if isinstance(cell, date)]
        if not any(day.day != day.month for day in converted) or any(day.day > 12 for day in converted):
            return
        for row, cell in zip(self.rows, cells, strict=True):
            if isinstance(cell, str) and re.match(r"\d\d?[-/.]\d\d?[-/.]", cell):
                cause = "is text among dates whose day and month may have been swapped; make them all dates"
                self.refuse(row, name, f"{show(cell)} {cause}")

    def _texts(self, names: Iterable[str]) -> Iterator[str]:
        return (cell for name in names for cell in self.cells(name) if isinstance(cell, str) and cell)


def _is_totals(cells: Sequence[Cell]) -> bool:
    """A label such as `Total` among nothing but figures."""
    words = [cell for cell in cells if cell != "" and not _is_number(cell)]
    return len(words) == 1 and fold(words[0]) in _TOTALS


def _is_number(cell: Cell) -> bool:
    try:
        return bool(number_readings(cell))
    except ValueError:
        return False
