"""Prints rows in the format that was asked for."""

import codecs
import shutil
import sys
import tempfile
from collections.abc import Callable
from enum import StrEnum
from typing import IO, Annotated

import typer

from finance_assets.errors import Refused
from finance_assets.reports import formats
from finance_assets.reports.formats import Parts, Rows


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
        emit_parts(rows, format, columns)
    elif not columns and (held := list(rows)):
        emit(held, format, formats.columns_of(held), title)
    elif format == Format.csv:
        emit_parts(rows, format, columns)
    else:
        emit_file(
            format,
            lambda file: formats.write_workbook(file, rows, columns or [], title.splitlines(), summary),
        )


def emit_file(suffix: str, write: Callable[[IO[bytes]], None]) -> None:
    if suffix == Format.xlsx and sys.stdout.isatty():
        raise Refused("A workbook is not text. Send it to a file: add `> report.xlsx`.")
    with tempfile.TemporaryFile() as file:
        write(file)
        file.seek(0)
        shutil.copyfileobj(file, sys.stdout.buffer)


def emit_parts(parts: Parts, format: Format, columns: list[str] | None) -> None:
    """As CSV or JSON, which are not decoded where the output is UTF-8 too."""
    chunks = formats.as_csv(parts, columns or []) if format == Format.csv else formats.as_json(parts, columns)
    if sys.stdout.encoding == "utf-8":
        sys.stdout.flush()
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()
    else:
        sys.stdout.writelines(codecs.iterdecode(chunks, "utf-8", "surrogateescape"))
