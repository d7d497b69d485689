"""A text file or a workbook as numbered rows of cells, with its header found."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from finance_assets.intake.headers import HEADER_WITHIN_ROWS, Header, Layout, Row, find_header, unreadable
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.workbooks import read_workbook

MAX_FILE_MB = 256
MAX_ROWS = 2_000_000
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls


class Sheet(NamedTuple):
    header: Header
    rows: Iterable[Row]  # from the top of the file
    comma_separated: str = ""  # the text, when commas separate it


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
        return Sheet(*read_workbook(path, data, options.sheet, layout))
    text, _ = decode(path, data, options.encoding)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise unreadable(path, f"it has more than {MAX_ROWS:,} rows; split it")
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
    text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text)  # stray spaces after a quoted cell
    number = 0
    try:
        for number, cells in _rows(text, separator, strict=True):
            yield number, cells
    except csv.Error as error:
        cause = f"a quoted cell does not end with a quotation mark and a separator ({error})"
        raise unreadable(path, cause, number + 1) from None
