"""The sheet of an .xlsx, .xls or .ods file that holds the table."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import islice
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

from finance_assets.intake.cells import Cell, Unreadable, fault_of, fold, show
from finance_assets.intake.headers import (
    HEADER_WITHIN_ROWS,
    FileKind,
    Header,
    NumberedRow,
    find_header,
    unreadable,
)
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.padding import Widths, padded_cells
from finance_assets.messages import Message, Remedy
from finance_assets.notices import notice

# The library holds a whole sheet, and its cells can be counted only once it does.
MAX_UNPACKED_MB = 80
MAX_XLS_MB = 20
MAX_CELLS = 2_500_000
_SPANS_ROWS = re.compile(rb'number-rows-spanned="(?!1")')


def read_workbook(
    path: Path, data: bytes, kind: FileKind, options: ReadOptions
) -> tuple[Header, Callable[[], Iterator[NumberedRow]]]:
    try:
        _check_whole(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: _sheet(path, book, name) for name in _candidates(path, book, options.sheet)}
        headers = {
            name: find_header(islice(_rows(sheet), HEADER_WITHIN_ROWS), kind, options)
            for name, sheet in sheets.items()
            if sheet.start
        }
        widths = {name: padded_cells(data, name) for name, header in headers.items() if header.complete}
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        cause = Message(
            "it is damaged or has a password ({reason}); copy the table to a new file", reason=fault_of(error)
        )
        raise unreadable(path, cause) from None
    if not headers:
        raise unreadable(path, Message("it is empty"))
    if len(fitting := [name for name, header in headers.items() if header.complete]) > 1:
        remedy = Remedy("choose with --sheet", desk="name one under “Where the file does not say”")
        raise unreadable(
            path, Message("several sheets have the columns ({sheets})", sheets=fitting, remedy=remedy)
        )
    best = max(headers, key=lambda name: headers[name].fit)
    if others := [name for name in headers if name != best]:
        notice(path, Message("sheets not read: {sheets}", sheets=others))
    return headers[best], partial(_unmerged_rows, sheets[best], headers[best], widths.get(best, {}))


def _check_whole(path: Path, data: bytes) -> None:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
                raise unreadable(
                    path, Message("it unpacks to more than {most} MB; save it as CSV", most=MAX_UNPACKED_MB)
                )
            # The reader cannot see merging in an .ods, and would take the lower cells for empty.
            if "content.xml" in archive.namelist() and _SPANS_ROWS.search(archive.read("content.xml")):
                raise unreadable(
                    path, Message("it has cells merged over several rows; unmerge them, or save it as .xlsx")
                )
    elif len(data) > MAX_XLS_MB * 2**20:
        raise unreadable(
            path, Message("it is an .xls of more than {most} MB; save it as CSV", most=MAX_XLS_MB)
        )


def _candidates(path: Path, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not wanted:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if wanted in names:
        return [wanted]
    if found := [name for name in names if fold(name) == fold(wanted)]:
        return found
    remedy = Remedy("--sheet must name one of its sheets: {sheets}", desk="its sheets are {sheets}")
    raise unreadable(
        path, Message("it has no sheet {sheet}", sheet=show(wanted), sheets=names, remedy=remedy)
    )


def _sheet(path: Path, book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # .ods
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_CELLS:
        raise unreadable(
            path,
            Message(
                "sheet {name} spans over {most:,} cells; save the table as CSV", name=name, most=MAX_CELLS
            ),
        )
    return sheet


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Cell]]]:
    grid: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(grid, 1):
        margin: list[Cell] = [""] * (sheet.total_width + 1 - len(values))  # empty columns on the left
        yield number, margin + [_cell(value) for value in values]


def _unmerged_rows(sheet: CalamineSheet, header: Header, widths: Widths) -> Iterator[NumberedRow]:
    """A merged value shows on every row but is stored on the first. Repeating it would be right for
    a currency and wrong for an amount."""
    starting = defaultdict(list)
    for (top, left), (bottom, _) in _merged(sheet):
        if header.row <= top < bottom:
            starting[top + 1].append((left, bottom + 1))
    spans: list[tuple[int, int, Cell]] = []
    for number, cells in _rows(sheet):
        for column, width in widths.get(number, {}).items():
            if column < len(cells) and isinstance(cells[column], Decimal) and str(cells[column]).isdecimal():
                cells[column] = str(cells[column]).zfill(width)
        spans = [span for span in spans if number <= span[1]]
        for left, _, value in spans:
            cells[left] = Unreadable(
                str(value), Message("is merged over several rows; give each row its own value")
            )
        for left, last in starting.get(number, ()):
            if left < len(cells) and cells[left] != "":
                spans.append((left, last, cells[left]))
        yield number, cells


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # .ods
        return []


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, CellError):
        return Unreadable(value.value, Message("is a spreadsheet error"))
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # A spreadsheet holds 15 digits. What lies beyond is binary noise in a small number, but may
    # be the cents of a large one.
    shown = f"{value:.15g}"
    if not abs(value) < 1e15 or (abs(value) >= 1e12 and float(shown) != value):
        return Unreadable(repr(value), Message("has more digits than a spreadsheet keeps; type it as text"))
    return Decimal(shown)
