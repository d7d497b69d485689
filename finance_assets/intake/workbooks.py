"""The sheet of an .xlsx, .xls or .ods file that holds the table."""

import io
import logging
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from finance_assets.intake.cells import Cell, Unreadable, fold
from finance_assets.intake.headers import HEADER_WITHIN_ROWS, Header, Layout, Row, find_header, unreadable

MAX_UNPACKED_MB = 1024
MAX_CELLS = 30_000_000

log = logging.getLogger(__name__)


def read_workbook(path: Path, data: bytes, wanted: str | None, layout: Layout) -> tuple[Header, list[Row]]:
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
                    raise unreadable(path, f"it unpacks to more than {MAX_UNPACKED_MB} MB; save it as CSV")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: _sheet(book, name) for name in _candidates(path, book, wanted)}
        tables = {name: _table(path, sheet, layout) for name, sheet in sheets.items() if sheet.start}
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        cause = f"it is damaged or has a password ({str(error)[:200]}); copy the table to a new file"
        raise unreadable(path, cause) from None
    if not tables:
        raise unreadable(path, "it is empty")
    if len(fitting := [name for name, (header, _) in tables.items() if header.complete]) > 1:
        raise unreadable(path, f"several sheets have the columns ({', '.join(fitting)}); choose with --sheet")
    best = max(tables, key=lambda name: tables[name][0].fit)
    if others := [name for name in tables if name != best]:
        log.warning("%s: sheets not read: %s", path, ", ".join(others))
    return tables[best]


def _candidates(path: Path, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not wanted:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [wanted] if wanted in names else [name for name in names if fold(name) == fold(wanted)]:
        return found
    raise unreadable(path, f"--sheet must name one of its sheets: {', '.join(names)}")


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # .ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _table(path: Path, sheet: CalamineSheet, layout: Layout) -> tuple[Header, list[Row]]:
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_CELLS:
        raise unreadable(
            path, f"sheet {sheet.name} spans over {MAX_CELLS:,} cells; copy the table to a new file"
        )
    values: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [[_cell(value) for value in row] for row in values]
    header = find_header(enumerate(grid[:HEADER_WITHIN_ROWS], 1), layout)
    # A merged value shows on every row but is stored on the first. Repeating it would be right for
    # a currency and wrong for an amount.
    for (top, left), (bottom, _) in _merged(sheet):
        if header.row <= top < len(grid) and left < len(grid[top]) and (value := grid[top][left]) != "":
            for row in grid[top + 1 : bottom + 1]:
                row[left] = Unreadable(str(value), "is merged over several rows; give each row its own value")
    return header, list(enumerate(grid, 1))


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # .ods
        return []


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, CellError):
        return Unreadable(value.value, "is a spreadsheet error")
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # A spreadsheet holds 15 digits. What lies beyond is binary noise in a small number, but may
    # be the cents of a large one.
    shown = f"{value:.15g}"
    if not abs(value) < 1e15 or (abs(value) >= 1e12 and float(shown) != value):
        return Unreadable(repr(value), "has more digits than a spreadsheet keeps; type it as text")
    return Decimal(shown)
