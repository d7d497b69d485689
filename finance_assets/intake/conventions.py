"""How one file writes its numbers and dates, learned from all its rows."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import partial

from finance_assets.intake.body import Body
from finance_assets.intake.cells import Cell, fold, show
from finance_assets.intake.headers import NumberedRow
from finance_assets.intake.notation import Notation, date_readings, number_readings, without_marks
from finance_assets.messages import Message, Remedy

Names = tuple[str, ...]  # columns that are written alike

_DOTTED = re.compile(r"[^,.]*\d\.\d+\)?-?")


class Conventions:
    def __init__(self, body: Body) -> None:
        self._body, self._header = body, body.header
        self._marks: dict[Names, Notation[Decimal]] = {}
        self._orders: dict[Names, Notation[date]] = {}
        self._swapped: dict[str, bool] = {}

    def numbers(self, names: Names) -> Notation[Decimal]:
        if names not in self._marks:
            self._marks[names] = self._decimal_mark(names)
        return self._marks[names]

    def day(self, names: Names, as_written: bool, cell: Cell) -> date:
        """The file is searched for its order only once a date needs it."""
        if names not in self._orders:
            readings = date_readings(cell, as_written)
            if readings.get("dmy") == readings.get("mdy"):
                return readings["dmy"]
            self._orders[names] = self._date_order(names, as_written)
        return self._orders[names].parse(cell)

    def may_be_swapped(self, name: str) -> bool:
        """A spreadsheet set to the other order turns 03/12 into 12 March and leaves 31/12 as text."""
        if name not in self._swapped:
            days = {cell for cell in self._body.scan([name]) if isinstance(cell, date)}
            self._swapped[name] = any(d.day != d.month for d in days) and all(d.day <= 12 for d in days)
        return self._swapped[name]

    def _decimal_mark(self, names: Names) -> Notation[Decimal]:
        notation = Notation(number_readings, "--decimal", self._header.options.decimal)

        def numbers(rows: Iterable[NumberedRow] | None = None) -> Iterator[str]:
            return (str(without_marks(text).number) for text in self._texts(names, rows))

        dotted = filter(_DOTTED.fullmatch, numbers(self._body.sheet.unquoted_rows()))
        if not notation.convention and (bare := next(dotted, None)):
            notation.convention = "point"
            notation.mismatch = Message(
                "is not written like {example} in the same file",
                example=show(bare),
                remedy=Remedy(
                    "write them all one way, or give --decimal",
                    desk="write them all one way, or choose the decimal mark under “Where the file does not say”",
                ),
            )
        notation.learn(numbers())
        notation.convention = notation.convention or self._header.layout.decimal
        return notation

    def _date_order(self, names: Names, as_written: bool) -> Notation[date]:
        """Where no date shows it, a heading may, or else the layout."""
        header = self._header
        notation = Notation(
            partial(date_readings, as_written=as_written), "--date-order", header.options.date_order
        )
        notation.learn(self._texts(names))
        stated = "".join(fold(header.heading(name)) for name in names if name in header.sources)
        if notation.convention:
            return notation
        if re.search("ddmm(aa|yy)", stated):
            notation.convention = "dmy"
        elif re.search("(?<!m)mmdd(aa|yy)", stated):
            notation.convention = "mdy"
        else:
            notation.convention = header.layout.date_order
        return notation

    def _texts(self, names: Names, rows: Iterable[NumberedRow] | None = None) -> Iterator[str]:
        return (cell for cell in self._body.scan(names, rows) if isinstance(cell, str) and cell)
