"""Rows as a table, CSV, JSON or a workbook. Users' text stays text in each."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import islice
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING

from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy

if TYPE_CHECKING:
    from finance_assets.reports.selection import Selection

Rows = Iterable[Mapping[str, object]]
Parts = Iterable["Mapping[str, object] | Selection"]
MOST_TABLE_ROWS = 20_000
MOST_SHEET_ROWS = 1_048_576
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
EMPHASISED = ("group", "subtotal", "total")
WIDE = {
    "name": 44,
    "same_as": 38,
    "party_name": 40,
    "description": 40,
    "id": 38,
    "item": 42,
    "note": 30,
    "figure": 46,
}


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def plain(value: object) -> str:
    """For JSON: amounts are text, so that no reader takes them through a float."""
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Decimal):
        return f"{value:,f}"
    if value is None:
        return ""
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def as_table(rows: Rows, columns: list[str] | None = None, title: str = "") -> str:
    """Nothing is cut or wrapped: an id or an amount must be whole to be of use."""
    held = list(islice(rows, MOST_TABLE_ROWS + 1))
    if len(held) > MOST_TABLE_ROWS:
        raise Refused(
            "That is over {most:,} rows, too many for a table.",
            most=MOST_TABLE_ROWS,
            remedy=Remedy("Use --format csv."),
        )
    columns = columns or columns_of(held)
    cells = [columns, *([_shown(row.get(name)) for name in columns] for row in held)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [">" if any(type(row.get(name)) in (Decimal, int) for row in held) else "<" for name in columns]
    cells.insert(1, ["-" * width for width in widths])
    lines = [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)
        ).rstrip()
        for line in cells
    ]
    return "\n".join([*map(_shown, title.splitlines()), *(lines if held else ["None."])])


def as_csv(parts: Parts, columns: list[str]) -> Iterator[bytes]:
    def cell(value: object) -> str:
        if type(value) is Message:  # it may start with a user's text
            value = str(value)
        if isinstance(value, str):
            return f"'{value}" if value.startswith(FORMULA_STARTS) else value
        return "" if value is None else plain(value)

    def ended(text: str) -> bytes:
        return _encoded(text.removesuffix("\r\n") + "\n")

    # A writer returns what its file does. It quotes a carriage return only if its own lines end with one.
    line = csv.writer(SimpleNamespace(write=ended), lineterminator="\r\n").writerow
    yield line(columns)
    for part in parts:
        if isinstance(part, Mapping):
            yield line([cell(part.get(name)) for name in columns])
        else:
            yield from part.as_csv(columns)


def as_json(parts: Parts, columns: list[str] | None = None) -> Iterator[bytes]:
    def lines() -> Iterator[bytes]:
        for part in parts:
            if isinstance(part, Mapping):
                shown = {name: part.get(name) for name in columns} if columns else part
                yield _encoded(f"{json.dumps(shown, default=plain, ensure_ascii=False)}\n")
            else:
                yield from part.as_json_lines(columns or [])

    # The end of a line becomes a comma once it is known that another follows.
    held = b"[\n "
    for index, chunk in enumerate(lines()):
        yield held.replace(b"\n", b",\n ") if index else held
        held = chunk
    yield b"[\n]\n" if held == b"[\n " else held[:-1].replace(b"\n", b",\n ") + b"\n]\n"


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def write_workbook(
    file: IO[bytes],
    rows: Rows,
    columns: list[str],
    heading: Sequence[str] = (),
    summary: Rows = (),
    label: Callable[[str], str] = str,
) -> None:
    """A row at a time, in constant memory. What one sheet cannot hold goes on in the next."""
    import xlsxwriter
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:

        @cache
        def style(**properties: object) -> Format:
            return workbook.add_format(properties)

        def write(sheet: Worksheet, line: int, place: int, value: object, **look: object) -> None:
            if isinstance(value, Decimal | int) and fits_a_cell(value):
                sheet.write_number(line, place, value, style(num_format=number_format(value), **look))
            elif isinstance(value, date) and not isinstance(value, datetime):
                sheet.write_datetime(line, place, value, style(num_format="yyyy-mm-dd", **look))
            elif value is not None and value != "":
                sheet.write_string(line, place, _shown(value), style(**look))

        def write_sheets(names: list[str], some: Rows) -> None:
            sheet, line = None, MOST_SHEET_ROWS
            for row in _at_least_one(some):
                if line == MOST_SHEET_ROWS:
                    sheet, line = workbook.add_worksheet(), len(heading) + 1
                    for number, text in enumerate(heading):
                        write(sheet, number, 0, text, bold=True)
                    for place, name in enumerate(names):
                        sheet.set_column(place, place, max(WIDE.get(name, 19), len(label(name)) + 2))
                        write(sheet, len(heading), place, label(name), bold=True, bottom=1)
                    sheet.freeze_panes(line, 0)
                    sheet.repeat_rows(0, len(heading))
                    sheet.fit_to_pages(1, 0)
                bold = row.get("level") in EMPHASISED
                for place, name in enumerate(names):
                    indent = row.get("depth", 0) if name == "name" else 0
                    write(sheet, line, place, row.get(name), bold=bold, indent=indent)
                line += 1

        write_sheets(columns, rows)
        if summary:
            write_sheets(columns_of(summary), summary)


def number_format(number: Decimal | int) -> str:
    if isinstance(number, int):
        return "0"
    return f"#,##0.{'0' * -int(number.as_tuple().exponent)}".rstrip(".")


def fits_a_cell(number: Decimal | int) -> bool:
    """A sheet keeps 15 digits; a longer number stays exact as text."""
    return not isinstance(number, bool) and len(Decimal(number).as_tuple().digits) <= 15


def _at_least_one(rows: Rows) -> Rows:
    rest = iter(rows)
    yield next(rest, {})
    yield from rest
