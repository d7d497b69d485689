"""Prints rows in the format that was asked for."""

import shutil
import sys
import tempfile
from enum import StrEnum
from typing import Annotated

import typer

from finance_assets.errors import Refused
from finance_assets.reports import formats
from finance_assets.reports.formats import Rows


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    xlsx = "xlsx"


FormatOption = Annotated[Format, typer.Option("--format", help="xlsx goes to standard output: redirect it.")]


def emit(
    rows: Rows,
    format: Format = Format.table,
    columns: list[str] | None = None,
    title: str = "",
    summary: Rows = (),
) -> None:
    """Without `columns`, the rows are held in memory to find them. Only a table or a workbook shows the rest."""
    if format == Format.table:
        print(
            formats.as_table(rows, columns, title) + (f"\n\n{formats.as_table(summary)}" if summary else "")
        )
    elif format == Format.json:
        formats.write_json(sys.stdout, rows, columns)
    elif not columns and (held := list(rows)):
        emit(held, format, formats.columns_of(held), title)
    elif format == Format.csv:
        formats.write_csv(sys.stdout, rows, columns or [])
    elif sys.stdout.isatty():
        raise Refused("A workbook is not text. Send it to a file: add `> report.xlsx`.")
    else:
        with tempfile.TemporaryFile() as file:
            formats.write_workbook(file, rows, columns or [], title.splitlines(), summary)
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
