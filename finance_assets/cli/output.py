"""Writes rows as a table, CSV, JSON or a workbook. Users' text stays text in each."""

import csv
import json
import sys
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from itertools import islice
from typing import Annotated, Any

import typer

from finance_assets.errors import Refused

Rows = Iterable[dict[str, Any]]
MOST_TABLE_ROWS = 20_000
MOST_SHEET_ROWS = 1_048_576
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    xlsx = "xlsx"


FormatOption = Annotated[Format, typer.Option("--format", help="xlsx goes to standard output: redirect it.")]


def emit(
    rows: Rows, format: Format = Format.table, columns: list[str] | None = None, title: str = ""
) -> None:
    """Without `columns`, the rows are held in memory to find them."""
    if format == Format.table:
        print(as_table(rows, columns, title))
    elif format == Format.json:
        _json(rows)
    else:
        rows = rows if columns else list(rows)
        (_csv if format == Format.csv else _workbook)(rows, columns or _columns_of(rows), title)


def _columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def plain(value: Any) -> str:
    """For JSON: amounts are text, so that no reader takes them through a float."""
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Decimal):
        return f"{value:,f}"
    text = "" if value is None else ", ".join(value) if isinstance(value, list) else str(value)
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def as_table(rows: Rows, columns: list[str] | None = None, title: str = "") -> str:
    """Nothing is cut or wrapped: an id or an amount must be whole to be of use."""
    held = list(islice(rows, MOST_TABLE_ROWS + 1))
    if len(held) > MOST_TABLE_ROWS:
        raise Refused(f"That is over {MOST_TABLE_ROWS:,} rows, too many for a table. Use --format csv.")
    columns = columns or _columns_of(held)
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


def _csv(rows: Rows, columns: list[str], title: str) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.startswith(FORMULA_STARTS) else value
        return "" if value is None else plain(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(row.get(name)) for name in columns] for row in rows)


def _json(rows: Rows) -> None:
    sys.stdout.write("[")
    for index, row in enumerate(rows):
        sys.stdout.write(f"{',' if index else ''}\n {json.dumps(row, default=plain, ensure_ascii=False)}")
    print("\n]")


def _workbook(rows: Rows, columns: list[str], title: str) -> None:
    import shutil
    import tempfile

    import xlsxwriter

    if sys.stdout.isatty():
        raise Refused("A workbook is not text. Send it to a file: add `> report.xlsx`.")
    with tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
            sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
            amounts = [
                workbook.add_format({"num_format": f"#,##0.{'0' * places}".rstrip(".")})
                for places in range(5)
            ]
            sheet.set_column(0, max(len(columns), 1) - 1, 20)
            heading = [[line] for line in title.splitlines()] + [columns]
            for line, texts in enumerate(heading):
                for place, text in enumerate(texts):
                    sheet.write_string(line, place, text, bold)
            sheet.freeze_panes(len(heading), 0)
            for line, row in enumerate(rows, len(heading)):
                if line >= MOST_SHEET_ROWS:
                    raise Refused("That is more rows than a sheet holds. Use --format csv.")
                for place, value in enumerate(map(row.get, columns)):
                    # A sheet keeps 15 digits; a longer amount stays exact as text.
                    if isinstance(value, Decimal) and len(value.as_tuple().digits) <= 15:
                        sheet.write_number(line, place, value, amounts[-int(value.as_tuple().exponent)])
                    elif value is not None:
                        sheet.write_string(line, place, _shown(value))
        file.seek(0)
        shutil.copyfileobj(file, sys.stdout.buffer)
