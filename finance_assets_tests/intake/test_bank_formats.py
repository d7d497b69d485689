"""Norma 43, BAI2, and the formats that are only named."""

import zipfile
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest

from finance_assets.errors import BadFile
from finance_assets_tests.intake.statement_files import figures, read

BAI2 = """01,BANK,US,250303,0600,1,,,2/
02,US,BANK,1,250228,,,2/
03,111,,010,-5000,,,015,+14950,,/
88,100,22000,2,V,250228,,400,2050,1,/
16,165,20000,S,10000,10000,0,B1,INV-7,Acme, Inc. 12/16,2025
88,second line
16,930,2000,D,2,0,1500,1,500,B2/
16,890,,,,,A message
16,475,2050,V,250301,0900/
88,B3,0042,/
49,58050,9/
03,222,JPY,010,700,,,015,200,,/
16,495,500,Z,,,Wire/
49,1400,3/
98,59450,2,14/
99,59450,1,16/
"""
ACCOUNT = "210004180200051332"
NORMA43 = "".join(
    f"{record:80}\r\n"
    for record in (
        f"11{ACCOUNT}2502012502281{5000:014}9783TALLERES",
        f"22    0418250203250204020062{20000:014}{0:010}{0:012}FRA-7",
        "2301PEÑA E HIJOS",
        "2302FEBRERO",
        f"2401840{21000:014}",
        f"22    0418250227250227010011{2050:014}{42:010}",
        f"33{ACCOUNT}00001{2050:014}00001{20000:014}2{12950:014}978",
        f"11{ACCOUNT[:-1]}92502012502282{0:014}8401TALLERES",
        "22    " + "0" * 58,
        f"33{ACCOUNT[:-1]}900000{0:014}00000{0:014}2{0:014}840",
        "88" + "9" * 18 + "000010",
    )
)


@pytest.mark.parametrize("text", [BAI2, BAI2.replace("/\n", "/  "), BAI2.replace("\n", "   \r\n") + "\x1a"])
def test_bai2_is_signed_by_type_code_in_each_currencys_own_units(file, text):
    dollars, yen = read(file(text))
    assert figures(dollars) == (-50, [200, 20, Decimal("-20.50")], Decimal("149.50"))
    assert (dollars.currency, dollars.bank_account, dollars.breaks) == ("USD", "111", [])
    assert dollars.lines["day"] == [date(2025, 2, 28)] * 3
    assert dollars.lines["reference"] == ["INV-7", "B2", "0042"]
    assert dollars.lines["description"][0] == "Acme, Inc. 12/16,2025 second line"
    assert (yen.currency, *figures(yen)) == ("JPY", 700, [-500], 200)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (NORMA43, "cp850"),
        ("\n".join(line.rstrip() for line in NORMA43.splitlines()), "windows-1252"),
        (NORMA43.replace("\r\n", ""), "utf-8-sig"),
    ],
)
def test_norma43_is_read_however_it_was_saved(file, text, encoding):
    euros, dollars = read(file(text, encoding))
    assert figures(euros) == (-50, [200, Decimal("-20.50")], Decimal("129.50"))
    assert (euros.currency, euros.bank_account, euros.through) == ("EUR", ACCOUNT, date(2025, 2, 28))
    assert euros.lines["day"] == [date(2025, 2, 3), date(2025, 2, 27)]
    assert euros.lines["reference"] == ["FRA-7", "42"]
    assert euros.lines["description"][0] == "PEÑA E HIJOS FEBRERO FRA-7"
    assert (dollars.currency, *figures(dollars)) == ("USD", 0, [], 0)


@pytest.mark.parametrize("text", [BAI2, NORMA43], ids=["BAI2", "Norma 43"])
def test_a_lost_line_is_noticed_or_changes_no_figure(file, text):
    whole, lines = list(map(figures, read(file(text)))), text.splitlines(keepends=True)
    for index in range(len(lines)):
        with suppress(BadFile):
            found = read(file("".join(lines[:index] + lines[index + 1 :])))
            assert any(each.breaks for each in found) or list(map(figures, found)) == whole


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("BANK,1,", "BANK,4,", "row 2: this group is a test"),
        ("16,495", "16,721", "row 13: the type code 721"),
        ("495,500", "495,5.00", "row 13: the amount '5.00'"),
        ("JPY", "YEN", "row 12: the currency 'YEN'"),
        ("98,59450", "98,59451", "row 15: the control total"),
    ],
)
def test_bai2_that_is_no_statement_is_refused_by_row(file, problems, old, new, said):
    assert problems(read, file(BAI2.replace(old, new)))[0].startswith(said)


def test_an_interim_bai2_report_cannot_be_reconciled(file):
    assert "interim" in str(read(file(BAI2.replace("250228,,,2/", "250228,,,3/")))[0].breaks[0])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("!Type:Bank\nD1/2/25\nT-5\n^", "QIF"),
        ("0000002012572505        00000000", "CODA"),
        ("0130004    00819EUR2 00010123456  010125", "CFONB"),
        (":20:A\n:25:1\n:34F:EUR0,\n:61:250102C5,NTRF\n", "MT942"),
        ("<Document><CstmrCdtTrfInitn></CstmrCdtTrfInitn></Document>", "pain"),
        ("#FLAGGA 0\n#SIETYP 4", "SIE"),
        ("%PDF-1.7", "PDF"),
        ("<meta charset=utf-8><TABLE><tr><td>date", "HTML"),
        ("<?xml version='1.0'?><Workbook xmlns='x'><Table></Table></Workbook>", "Excel 2003"),
    ],
)
def test_another_known_format_is_named(file, problems, text, name):
    [said] = problems(read, file(text))
    assert name in said and "not supported" in said


def test_a_zip_archive_is_named(tmp_path, problems):
    with zipfile.ZipFile(path := tmp_path / "statements.zip", "w") as archive:
        archive.writestr("february.bai", BAI2)
    assert "unpack it" in problems(read, path)[0]
