"""The journal, and through it the table reader."""

import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal

import pytest
import xlsxwriter

from finance_assets.core import records
from finance_assets.core.records import JournalRow
from finance_assets.errors import Refused
from finance_assets.intake import sheets, workbooks
from finance_assets.intake.journal import read_journal
from finance_assets.intake.options import ReadOptions

AUTO = ReadOptions()
HEADER = "entry,date,account,debit,credit"
COLUMNS = HEADER.split(",")
DAY = date(2023, 8, 21)
RENT = [
    JournalRow("R1", DAY, "0510", Decimal("2500.75"), description="Almacén"),
    JournalRow("R1", DAY, "0110", Decimal("-2500.75"), description="Almacén"),
]
SPANISH = (
    "Arriendos\r\n\r\n ASIENTO ;Fecha;Cuenta;Debito;CRÉDITO;Concepto;\r\n"
    'R1;21/08/2023; 0510 ;"2.500,75" ;;Almacén;\r\n;;;;;;\r\n'
    "R1;21/08/2023;0110;;2.500,75;Almacén;\r\nTotal;;;2.500,75;2.500,75;;\r\n"
)


@pytest.fixture(autouse=True, params=[records.CHUNK_BYTES, 1], ids=["one chunk", "a row to a chunk"])
def chunks(request, monkeypatch):
    monkeypatch.setattr(records, "CHUNK_BYTES", request.param)


def lines(path, options=AUTO):
    return [line._replace(row=None) for line in read_journal(path, options)]


def amounts(path, options=AUTO):
    return [str(line.amount) for line in read_journal(path, options)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_a_spreadsheets_export_is_read_in_any_encoding_and_separator(file, encoding, separator):
    path = file(SPANISH.replace(";", separator), encoding)
    assert lines(path) == RENT
    assert [line.row for line in read_journal(path, AUTO)] == [4, 6]


def test_a_named_encoding_is_the_only_one_tried(file, problems):
    assert lines(file(SPANISH, "cp850"), ReadOptions(encoding="cp850")) == RENT
    assert lines(file(SPANISH, "utf-8-sig"), ReadOptions(encoding="UTF8")) == RENT
    assert "--encoding" in problems(read_journal, file(SPANISH, "cp1252"), ReadOptions(encoding="utf-8"))[0]
    with pytest.raises(Refused, match="--encoding"):
        ReadOptions(encoding="nonesuch")


def test_the_sheet_with_the_columns_is_the_one_read(workbook):
    rows = [["R1", DAY, "0510", 2500.7 + 0.05, None, "Almacén"], ["R1", DAY, "0110", 0, 2500.75, "Almacén"]]
    assert lines(workbook(Notes=[["Checked"]], Rent=[[], [*COLUMNS, "description"], *rows])) == RENT


def test_a_table_away_from_the_corner_keeps_its_rows_and_merges(tmp_path, problems):
    with xlsxwriter.Workbook(tmp_path / "input.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([[*COLUMNS, "currency"], *[[1, "2023-08-21", 510, 1]] * 4], 3):
            sheet.write_row(index, 2, row)
        sheet.merge_range("H5:H7", "USD")
    said = problems(read_journal, tmp_path / "input.xlsx", AUTO)
    assert [line.split(":")[0] for line in said] == ["row 6, column currency", "row 7, column currency"]


@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_UNPACKED_MB"])
def test_a_large_workbook_is_to_be_saved_as_csv(workbook, problems, monkeypatch, limit):
    monkeypatch.setattr(workbooks, limit, 0)
    assert "as CSV" in problems(read_journal, workbook(Sheet=[COLUMNS, [1, DAY, 510, 1]]), AUTO)[0]


def test_an_opendocument_sheet_is_read(tmp_path):
    def words(*texts):
        return "".join(
            f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
            for text in texts
        )

    day = '<table:table-cell office:value-type="date" office:date-value="2023-08-21"/>'
    debit = '<table:table-cell office:value-type="float" office:value="0.1"/>'
    rows = words(*COLUMNS), words("R1") + day + words("0510") + debit
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "input.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Sheet">{table}</table:table>')
    assert lines(tmp_path / "input.ods") == [JournalRow("R1", DAY, "0510", Decimal("0.1"))]


def test_a_currency_merged_over_two_lines_is_not_lost_from_the_second(tmp_path, problems):
    with xlsxwriter.Workbook(tmp_path / "input.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([[*COLUMNS, "currency"], *[[1, "2023-08-21", 510, 1]] * 2]):
            sheet.write_row(index, 0, row)
        sheet.merge_range("F2:F3", "USD")
    [said] = problems(read_journal, tmp_path / "input.xlsx", AUTO)
    assert said.startswith("row 3, column currency: 'USD' is merged")


def test_a_code_outranks_the_accounts_name(file):
    [line] = lines(file("Asiento;Fecha;Cuenta;Código;Debe;Haber\n1;21/08/2023;Arriendos;0510;1;"))
    assert line.account == "0510"


def test_two_sheets_that_fit_need_the_option(workbook, problems):
    path = workbook(July=[COLUMNS, [1, DAY, 510, 7]], August=[COLUMNS, [2, DAY, 510, 8]])
    assert "--sheet" in problems(read_journal, path, AUTO)[0]
    assert lines(path, ReadOptions(sheet="august")) == [JournalRow("2", DAY, "510", Decimal(8))]
    assert "July, August" in problems(read_journal, path, ReadOptions(sheet="May"))[0]


def test_cells_that_a_spreadsheet_has_damaged_are_refused(workbook, problems):
    rows = [[1, DAY, 510, 12345678901234.56], [1, DAY, 5.1, 1], [1, DAY, DAY, 1]]
    said = problems(read_journal, workbook(Sheet=[COLUMNS, *rows]), AUTO)
    assert [line.split(":")[0] for line in said] == [
        "row 2, column debit",
        "row 3, column account",
        "row 4, column account",
    ]


def test_dates_that_a_spreadsheet_half_converted_are_refused(workbook, problems):
    path = workbook(Sheet=[COLUMNS, [1, date(2023, 5, 8), 510, 1], [2, "21/08/2023", 510, 1]])
    assert "swapped" in problems(read_journal, path, AUTO)[0]


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_built(workbook, problems):
    path = workbook(Sheet=[COLUMNS, *[[]] * 200_000, [None] * 16_000 + ["x"]])
    assert "cells" in problems(read_journal, path, AUTO)[0]


def test_a_dot_is_a_point_only_when_unquoted_among_commas(file, problems):
    assert amounts(file(f"{HEADER}\n1,2023-08-21,510,2.500,")) == ["2.500"]
    for text in (
        f'{HEADER}\n1,2023-08-21,510,"2.500",',
        f"{HEADER}\n1,2023-08-21,510,2.500,".replace(",", ";"),
    ):
        assert problems(read_journal, file(text), AUTO) == [
            "row 2, column debit: '2.500' is ambiguous; "
            "give --decimal point for 2.500 or --decimal comma for 2500"
        ]
        assert amounts(file(text), ReadOptions(decimal="comma")) == ["2500"]


def test_the_last_row_settles_how_the_first_is_read(file):
    text = f"{HEADER};memo\n1;05/06/2023;510;2.500;;\n2;06/21/2023;510;;7,25;Almacén".replace(
        HEADER, ";".join(COLUMNS)
    )
    first, last = lines(file(text, "cp1252"))
    assert (first.date, first.amount, last.description) == (date(2023, 5, 6), 2500, "Almacén")


def test_only_the_last_row_can_be_totals(file, problems):
    path = file(f"{HEADER}\nTotal,,,1,\n1,2023-08-21,510,1,\nTotal,,,1,")
    assert {line.split(",")[0] for line in problems(read_journal, path, AUTO)} == {"row 2"}


def test_reading_stops_when_problems_abound(file, problems, monkeypatch):
    monkeypatch.setattr(records, "CHUNK_BYTES", 1)
    monkeypatch.setattr(records, "MOST_PROBLEMS", 2)
    notice, *said = problems(read_journal, file(HEADER + "\n1,soon,510,1," * 9), AUTO)
    assert "the rest was not checked" in notice and len(said) == 3


def test_conventions_may_not_be_mixed(file, problems):
    path = file(f'{HEADER}\n1,21/08/2023,510,2.500,\n1,08/21/2023,510,,"7,25"')
    assert [line.split(":")[0] for line in problems(read_journal, path, AUTO)] == [
        "row 3, column date",
        "row 3, column credit",
    ]


def test_an_ambiguous_date_is_settled_by_the_option_or_its_heading(file, problems):
    text = f"{HEADER}\n1,05/06/2023,510,1,"
    assert "--date-order dmy for 2023-06-05" in problems(read_journal, file(text), AUTO)[0]
    assert lines(file(text), ReadOptions(date_order="mdy"))[0].date == date(2023, 5, 6)
    assert lines(file(text.replace("date", "Date (dd/mm/yyyy)")))[0].date == date(2023, 6, 5)


def test_credits_are_negative_and_rows_of_zeros_are_left_out(file):
    rows = ["0,0,,", ",,,", "-4,,,", ",5,usd,20", ",5,USD,-20", "0,0,USD,-3", "6,,USD,0"]
    text = "\n".join([f"{HEADER},currency,functional_amount", *(f"1,2023-08-21,510,{row}" for row in rows)])
    assert [(line.amount, line.currency, line.functional_amount) for line in lines(file(text))] == [
        (-4, None, None),
        (-5, "USD", -20),
        (-5, "USD", -20),
        (0, "USD", -3),
        (6, "USD", 0),
    ]


def test_every_problem_is_reported_at_once(file, problems):
    path = file(
        f"{HEADER},party\n,2023-08-21,510,1,,\n1,soon,510,1,,\n1,2023-08-21,510,1,2,\n"
        "1,2023-08-21,5\x0010,1,,\n1,2023-08-21,510,1,,Acme\n1,2023-08-21,510,1,,7,extra"
    )
    assert [line.split(":")[0] for line in problems(read_journal, path, AUTO)] == [
        "row 2, column entry",
        "row 3, column date",
        "row 4, column credit",
        "row 5, column account",
        "row 6, column party",
        "row 7",
    ]


@pytest.mark.parametrize("heading", ["curency", "Line currency", "funtional amount", "Debe"])
def test_a_doubtful_heading_is_refused(file, problems, heading):
    assert heading in problems(read_journal, file(f"{HEADER},{heading}\n1,2023-08-21,510,1,,2"), AUTO)[0]


def test_unread_free_text_is_mentioned(file, capsys):
    assert amounts(file(f"{HEADER},checked\n1,2023-08-21,510,1,,against the invoice on Friday")) == ["1"]
    assert "changes no figure: checked" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("entry,date,account,debit\n1,2023-08-21,510,1", "no column credit"),
        (f'{HEADER},memo\n1,2023-08-21,510,1,,"open\n1,2023-08-21,110,,1,', "quotation mark"),
        ("PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_file_that_holds_no_table_is_refused(file, problems, text, cause):
    assert cause in problems(read_journal, file(text), AUTO)[0]


def test_a_missing_or_overlong_file_is_refused(file, problems, tmp_path, monkeypatch):
    assert "cannot be opened" in problems(read_journal, tmp_path / "absent.csv", AUTO)[0]
    assert "longer than" in problems(read_journal, file(f"{HEADER}\n" + "1," * 600_000), AUTO)[0]
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    assert "more than 3 rows" in problems(read_journal, file(SPANISH), AUTO)[0]


def test_the_table_readers_import_nothing_heavy():
    script = (
        "import sys; from finance_assets.intake import chart, journal, rates;"
        "assert not {'numpy', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_ods_with_cells_merged_over_rows_is_refused(tmp_path, problems):
    with zipfile.ZipFile(path := tmp_path / "merged.ods", "w") as book:
        book.writestr("content.xml", '<table:table-cell table:number-rows-spanned="2"/>')
    assert "merged" in problems(read_journal, path, AUTO)[0]
