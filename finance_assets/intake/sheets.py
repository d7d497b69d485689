"""A text file or a workbook as numbered rows of cells, with its header found."""

import csv
import io
import logging
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import Cell, Unreadable, fold
from finance_assets.intake.headers import HEADER_WITHIN_ROWS, Header, Layout, Row, find_header
from finance_assets.intake.options import ReadOptions

MAX_FILE_MB = 256
MAX_UNPACKED_MB = 1024
MAX_ROWS = 2_000_000
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls

log = logging.getLogger(__name__)


class Sheet(NamedTuple):
    header: Header
    rows: Iterable[Row]  # from the top of the file
    comma_separated: str = ""  # the text, when commas separate it


def unreadable(path: Path, cause: str, row: int | None = None) -> BadFile:
    return BadFile(path, [Problem(row, None, cause)])


def first_bytes(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(count)
    except OSError as error:
        raise unreadable(path, f"it cannot be opened: {error.strerror}") from None
    if not data:
        raise unreadable(path, "it is empty")
    return data


def read_sheet(path: Path, options: ReadOptions, layout: Layout) -> Sheet:
    data = first_bytes(path, MAX_FILE_MB * 2**20 + 1)
    if len(data) > MAX_FILE_MB * 2**20:
        raise unreadable(path, f"it is larger than {MAX_FILE_MB} MB; split it")
    if data.startswith(WORKBOOK_SIGNATURES):  # by content: exports often carry the wrong extension
        with _workbook(path, data) as book:
            return _choose_sheet(path, book, options.sheet, layout)
    text, _ = decode(path, data, options.encoding)
    _check_length(path, max(text.count("\n"), text.count("\r")))
    separator, header = find_separator(text, layout)
    return Sheet(header, _checked_rows(path, text, separator), text if separator == "," else "")


def decode(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding."""
    expected = [encoding] if encoding else ["utf-8", "windows-1252"]
    found = UnicodeDammit(data, expected if encoding else [], user_encodings=expected)
    text, used = found.unicode_markup or "", found.original_encoding or ""
    if used not in map(str.lower, expected) and (encoding or not used.startswith("utf-16")):
        wanted = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise unreadable(path, f"it is not a workbook, nor text in {wanted}; name its --encoding")
    return text, used


def find_separator(text: str, layout: Layout) -> tuple[str, Header]:
    """The separator under which a header appears. Counting marks would be misled by decimal commas."""
    headers = {}
    for separator in ",;\t|":
        top: list[Row] = []
        with suppress(csv.Error):
            top.extend(islice(_rows(text[: 2**18], separator, strict=False), HEADER_WITHIN_ROWS))
        headers[separator] = find_header(top, layout)
    return max(headers.items(), key=lambda item: (item[1].fit[0], item[1].fit[1] > 1, -item[1].row))


def _rows(text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    for cells in reader:
        yield number, [cell.strip() for cell in cells]
        number = reader.line_num + 1


def _checked_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    # Strictly, or a quotation mark left open would swallow the rows below it.
    number = 0
    try:
        for number, cells in _rows(text, separator, strict=True):
            yield number, cells
    except csv.Error as error:
        cause = f"a quoted cell does not end with a quotation mark and a separator ({error})"
        raise unreadable(path, cause, number + 1) from None


def _check_length(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise unreadable(path, f"it has more than {MAX_ROWS:,} rows; split it")


@contextmanager
def _workbook(path: Path, data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
                    raise unreadable(path, f"it unpacks to more than {MAX_UNPACKED_MB} MB; save it as CSV")
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        cause = f"it is damaged, has a password or is no workbook ({error}); save it again as .xlsx or CSV"
        raise unreadable(path, cause) from None


def _choose_sheet(path: Path, book: CalamineWorkbook, wanted: str | None, layout: Layout) -> Sheet:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (fold(sheet.name) == fold(wanted) if wanted else sheet.visible == SheetVisibleEnum.Visible)
    ]
    if wanted in names:
        names = [wanted]
    if not names:
        raise unreadable(path, f"--sheet must name one of its sheets: {', '.join(book.sheet_names)}")
    sheets = {}
    for name in names:
        found = book.get_sheet_by_name(name)
        if found.start:
            _check_length(path, found.total_height)
            rows = enumerate(found.to_python(skip_empty_area=False, preserve_errors=True), 1)
            cells = [(number, [_cell(value) for value in values]) for number, values in rows]
            sheets[name] = Sheet(find_header(cells[:HEADER_WITHIN_ROWS], layout), cells)
    if not sheets:
        raise unreadable(path, "it is empty")
    if len(fitting := [name for name, sheet in sheets.items() if sheet.header.complete]) > 1:
        raise unreadable(
            path, f"several sheets have the columns ({', '.join(fitting)}); name one with --sheet"
        )
    best = max(sheets, key=lambda name: sheets[name].header.fit)
    if others := [name for name in sheets if name != best]:
        log.warning("%s: sheets not read: %s", path, ", ".join(others))
    return sheets[best]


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
