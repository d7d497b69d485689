"""The rows of a table that hold its data: below the header, and above the totals and notes at its foot."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import length_hint

from finance_assets.core.records import in_chunks
from finance_assets.intake.cells import Cell, fold
from finance_assets.intake.headers import NumberedRow
from finance_assets.intake.notation import date_readings, number_readings, reads, without_marks
from finance_assets.intake.sheets import Sheet

CELL_BYTES = 50  # in memory, besides its text
MOST_NOTES = 20
_SENTENCE = re.compile(r"[^\W\d]+,? [^\W\d]+,? ")
_SEPARATOR = re.compile(r"[|\t]|[,;]\S")
_TOTALS = {"total", "totals", "totales", "grandtotal", "totalgeneral", "sum", "suma", "sumas", "sumasiguales"}


class Body:
    """Each call reads the rows again from the top."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.header = sheet, sheet.header
        self._date = next((source.position for source in self.header.sources.get("date", [])), None)

    def filled(self, rows: Iterable[NumberedRow] | None = None) -> Iterator[NumberedRow]:
        """The rows below the header, as wide as it is, without empty ones."""
        top, width = self.header.row, len(self.header.headings)
        for number, cells in self.sheet.rows() if rows is None else rows:
            if number > top and cells.count("") < len(cells):
                yield number, tuple(cells) + ("",) * (width - len(cells))

    def data(self, rows: Iterable[NumberedRow] | None = None) -> Iterator[NumberedRow]:
        """The same, without the foot."""
        last, notes = None, list[NumberedRow]()
        others = len(self.header.headings) - 1
        for row in self.filled(rows):
            is_nearly_empty = row[1].count("") >= others
            if is_nearly_empty and last and len(notes) < MOST_NOTES and self._is_note(row[1]):
                notes.append(row)
                continue
            if last:
                yield last
            if notes:  # among the rows, such words may say that those below them do not count
                yield from notes
                notes = []
            last = row
        if last and not self._is_totals(last[1]):
            yield last

    def chunks(self, rows: Iterable[NumberedRow] | None = None) -> Iterator[list[NumberedRow]]:
        return in_chunks(self.data(rows), lambda row: sum(map(length_hint, row[1]), CELL_BYTES * len(row[1])))

    def scan(self, names: Iterable[str], rows: Iterable[NumberedRow] | None = None) -> Iterator[Cell]:
        """What these columns hold in the whole file, with few repeats."""
        indexes = [source.position for name in names for source in self.header.sources.get(name, [])]
        if not indexes:
            return
        for chunk in self.chunks(rows):
            yield from dict.fromkeys(cells[index] for index in indexes for _, cells in chunk)

    def _is_note(self, cells: Sequence[Cell]) -> bool:
        """Words alone on a row, where every row needs a date. What may be a damaged row is none."""
        if self._date is None or cells.count("") != len(cells) - 1:
            return False
        text = "".join(map(str, cells))
        is_sentence = _SENTENCE.match(text) and not _SEPARATOR.search(text)
        return bool(is_sentence) or not re.search(r"\d", text)

    def _is_totals(self, cells: Sequence[Cell]) -> bool:
        """A label such as `Total` among nothing but figures. A date such as 20250131 is no figure."""
        words = [
            cell for cell in cells if cell != "" and not reads(number_readings, without_marks(cell).number)
        ]
        is_dated = self._date is not None and reads(date_readings, cells[self._date])
        return len(words) == 1 and fold(words[0]) in _TOTALS and not is_dated
