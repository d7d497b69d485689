"""Rows as a table, CSV, JSON and a workbook."""

import io
import json
from decimal import Decimal

from python_calamine import CalamineWorkbook

from finance_assets.messages import Message
from finance_assets.reports import formats


def test_a_workbook_has_numbers_keeps_text_and_goes_on_in_another_sheet(monkeypatch):
    monkeypatch.setattr(formats, "MOST_SHEET_ROWS", 4)
    rows = [{"name": "=1+1", "amount": Decimal("12.50")}] * 2 + [
        {"name": "0105", "amount": Decimal("12345678901234567.89")}
    ]
    formats.write_workbook(file := io.BytesIO(), rows, ["name", "amount"], ["Title"])
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.getvalue()))
    first, second = (book.get_sheet_by_index(index).to_python() for index in (0, 1))
    assert first[2:] == [["=1+1", 12.5]] * 2 and second[1:] == [
        ["name", "amount"],
        ["0105", "12,345,678,901,234,567.89"],
    ]


def test_a_message_is_text_in_every_format_even_where_it_starts_like_a_formula():
    rows = [{"fault": Message("{account} is not in the chart", account="=1+1")}]
    said = "=1+1 is not in the chart"
    assert formats.as_table(rows).splitlines()[-1] == said
    assert b"".join(formats.as_csv(rows, ["fault"])).decode() == f"fault\n'{said}\n"
    assert json.loads(b"".join(formats.as_json(rows))) == [{"fault": said}]
    formats.write_workbook(file := io.BytesIO(), rows, ["fault"])
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(file.getvalue())).get_sheet_by_index(0)
    assert sheet.to_python() == [["fault"], [said]]


def test_a_carriage_return_starts_no_row_of_a_csv():
    assert b"".join(formats.as_csv([{"text": "a\r=1+1"}], ["text"])) == b'text\n"a\r=1+1"\n'


def test_json_of_no_rows_is_an_empty_list():
    assert json.loads(b"".join(formats.as_json([]))) == []
