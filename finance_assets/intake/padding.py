"""Numbers that an .xlsx shows with leading zeros, as 0105 for 105. The workbook reader knows no formats."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from finance_assets.errors import Invalid
from finance_assets.intake.cells import fault_of

# The width of each such cell, by its row, from 1, and then its column, from 0.
Widths = dict[int, dict[int, int]]


def padded_cells(data: bytes, sheet_name: str) -> Widths:
    widths: Widths = {}
    if not data.startswith(b"PK"):
        return widths
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        try:
            if styles := _padding_styles(book):
                for row, column, style in _styled_cells(book, _part_of(book, sheet_name)):
                    if style in styles:
                        widths.setdefault(row, {})[column] = styles[style]
        except (KeyError, ElementTree.ParseError) as error:
            raise Invalid("its number formats cannot be read: {reason}", reason=fault_of(error)) from None
    return widths


def _padding_styles(book: zipfile.ZipFile) -> dict[str, int]:
    if "xl/styles.xml" not in book.namelist():
        return {}
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    widths = {
        each.get("numFmtId"): len(code)
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("00+", code := each.get("formatCode", ""))
    }
    formats = (each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): widths[format_id] for index, format_id in enumerate(formats) if format_id in widths}


def _part_of(book: zipfile.ZipFile, sheet_name: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    links = {
        sheet.get("name"): value for sheet in sheets for name, value in sheet.items() if name.endswith("}id")
    }
    relations = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.get("Target", "") for each in relations}[links[sheet_name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _styled_cells(book: zipfile.ZipFile, part: str) -> Iterator[tuple[int, int, str | None]]:
    """A row or a cell with no address follows the one before it."""
    row = 0
    with book.open(part) as sheet:
        for _, element in ElementTree.iterparse(sheet):
            if element.tag.rpartition("}")[2] == "row":
                row, column = int(element.get("r", row + 1)), -1
                for cell in element:
                    column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                    yield row, column, cell.get("s")
                element.clear()


def _column(address: str) -> int:
    number = 0
    for letter in address.rstrip("0123456789"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
