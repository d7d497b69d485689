"""A text file or a workbook as numbered rows of cells, with its header found."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from finance_assets.intake.cells import fault_of
from finance_assets.intake.headers import (
    HEADER_WITHIN_ROWS,
    FileKind,
    Header,
    NumberedRow,
    find_header,
    unreadable,
)
from finance_assets.intake.options import NAME_THE_ENCODING, ReadOptions
from finance_assets.intake.workbooks import read_workbook
from finance_assets.messages import Message

MAX_FILE_MB = 256
MAX_ROWS = 2_000_000
MAX_LINE_CHARS = 1_000_000
HEAD_CHARS = 2**18
LEGACY = ("windows-1252",)  # what text that is not Unicode is taken for
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
_QUOTED_NUMBER = re.compile(r'"[^",\n]*\.\d+\)?-? *"')


class Sheet(NamedTuple):
    """Each call reads the rows again from the top, so that they need not be held."""

    header: Header
    rows: Callable[[], Iterable[NumberedRow]]
    # Where commas separate the cells: the rows without the dotted numbers that are quoted.
    unquoted_rows: Callable[[], Iterable[NumberedRow]] = tuple


def first_bytes(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(count)
    except OSError as error:
        raise unreadable(path, Message("it cannot be opened: {reason}", reason=error.strerror)) from None
    if not data:
        raise unreadable(path, Message("it is empty"))
    return data


def all_bytes(path: Path, most_mb: int) -> bytes:
    data = first_bytes(path, most_mb * 2**20 + 1)
    if len(data) > most_mb * 2**20:
        raise unreadable(path, Message("it is larger than {most} MB; split it", most=most_mb))
    return data


def read_sheet(path: Path, options: ReadOptions, kind: FileKind) -> Sheet:
    data = all_bytes(path, MAX_FILE_MB)
    if data.startswith(WORKBOOK_SIGNATURES):  # by content: exports often carry the wrong extension
        return Sheet(*read_workbook(path, data, kind, options))
    head, encoding = decode(path, data, options.encoding)
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS:
        raise unreadable(path, Message("it has more than {most:,} rows; split it", most=MAX_ROWS))
    separator, header = find_separator(head, kind, options)

    def rows(unquoted: bool = False) -> Iterator[NumberedRow]:
        lines = text_lines(path, data, encoding)
        return _checked_rows(
            path, map(partial(_QUOTED_NUMBER.sub, '""'), lines) if unquoted else lines, separator
        )

    return Sheet(header, rows, partial(rows, unquoted=True)) if separator == "," else Sheet(header, rows)


def decode(path: Path, data: bytes, encoding: str | None, legacy: Sequence[str] = LEGACY) -> tuple[str, str]:
    """The start of the text, and the encoding in which all of it can be read."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    usual = ["utf-16"] if is_wide else ["utf-8", *legacy]
    for name in [encoding] if encoding else usual:
        with suppress(UnicodeError):
            text = open_text(data, name)
            head = text.read(HEAD_CHARS)
            while text.read(HEAD_CHARS):
                pass
            return head, name
    if encoding:
        cause = Message(
            "it is not a workbook, nor text in {encoding}", encoding=encoding, remedy=NAME_THE_ENCODING
        )
    else:
        cause = Message(
            "it is not a workbook, nor text in UTF-8, UTF-16 or Windows-1252", remedy=NAME_THE_ENCODING
        )
    raise unreadable(path, cause)


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    if text.read(1) != "\N{BYTE ORDER MARK}":
        text.seek(0)
    return text


def text_lines(path: Path, data: bytes, encoding: str) -> Iterator[str]:
    read_line = partial(open_text(data, encoding).readline, MAX_LINE_CHARS + 1)
    for number, line in enumerate(iter(read_line, ""), 1):
        if len(line) > MAX_LINE_CHARS:
            raise unreadable(
                path, Message("it is longer than {most:,} characters", most=MAX_LINE_CHARS), number
            )
        yield line


def find_separator(text: str, kind: FileKind, options: ReadOptions) -> tuple[str, Header]:
    """The separator under which a header appears. Counting marks would be misled by decimal commas."""
    headers = {}
    for separator in ",;\t|":
        top: list[NumberedRow] = []
        with suppress(csv.Error):
            top.extend(
                islice(_rows(io.StringIO(text, newline=""), separator, strict=False), HEADER_WITHIN_ROWS)
            )
        headers[separator] = find_header(top, kind, options)

    def merit(separator: str) -> tuple[int, bool, bool, int]:
        header = headers[separator]
        return header.fit.required, header.fit.known > 1, header.word_count > 1, -header.row

    best = max(headers, key=merit)
    return best, headers[best]


def _rows(lines: Iterable[str], separator: str, strict: bool) -> Iterator[NumberedRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    for cells in reader:
        yield number, tuple(map(str.strip, cells))
        number = reader.line_num + 1


def _checked_rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    stray_spaces = re.compile(rf'" +(?=[{separator}\r\n]|$)')  # after a quoted cell
    lines = (stray_spaces.sub('"', line) if '" ' in line else line for line in lines)
    number = 0
    try:
        # Strictly, or a quotation mark left open would swallow the rows below it.
        for number, cells in _rows(lines, separator, strict=True):
            yield number, cells
    except csv.Error as error:
        cause = Message(
            "a quoted cell does not end with a quotation mark and a separator ({reason})",
            reason=fault_of(error),
        )
        raise unreadable(path, cause, number + 1) from None
