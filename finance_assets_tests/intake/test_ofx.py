from decimal import Decimal

import pytest

from finance_assets_tests.intake.statement_files import (
    DAY,
    figures,
    ofx,
    read,
)


def test_ofx_is_read_as_banks_bend_it(file):
    text = ofx(
        "<TRNAMT>-1.234,50<FITID>F<CHECKNUM>0<NAME><MEMO><![CDATA[A <b> &amp; c]]>",
        "<trnamt>+2,5</trnamt><FITID>F<REFNUM>R-1<NAME/><BANKACCTTO><ACCTID>9</BANKACCTTO>",
        "<TRNAMT>-3<NAME>A & B<ORIGCURRENCY><CURRATE>2<CURSYM>EUR</ORIGCURRENCY>",
    )
    pending = "</BANKTRANLIST><BANKTRANLISTP><STMTTRNP><TRNAMT>-8</STMTTRNP></BANKTRANLISTP>"
    text = text.replace("</STMTTRN>", "").replace("</BANKTRANLIST>", pending).replace("STMTRS", "CCSTMTRS")
    [statement] = read(file(text))
    assert figures(statement) == (None, [-1234.5, 2.5, -3], 9.5)
    assert (statement.currency, statement.bank_account, statement.lines["day"]) == ("USD", "12AB", [DAY] * 3)
    assert statement.lines["reference"] == ["F", "R-1", ""]
    assert statement.lines["description"] == ["A <b> &amp; c", "", "A & B"]


def test_a_correction_replaces_or_deletes_its_entry(file):
    text = ofx(
        "<TRNAMT>1<FITID>A",
        "<TRNAMT>2<FITID>B",
        "<TRNAMT>3<FITID>C<CORRECTFITID>A<CORRECTACTION>REPLACE",
        "<TRNAMT>2<FITID>D<CORRECTFITID>B<CORRECTACTION>DELETE",
    )
    assert read(file(text))[0].lines["amount"] == [3]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("<TRNAMT>", "TRNAMT is missing"),
        ("<TRNAMT>1,000", "--decimal"),
        ("<TRNAMT>1<TRNAMT>2", "twice"),
        ("<TRNAMT>1</STMTTRN><TRNAMT>2", "outside an entry"),
        ("<TRNTYPE>DEBIT<TRNAMT>1", "signs cannot be trusted"),
        ("<TRNAMT>1<CURRENCY><CURRATE>2<CURSYM>EUR</CURRENCY>", "is in 'EUR'"),
        ("<TRNAMT>1<CORRECTFITID>A<CORRECTACTION>DELETE", "corrects 'A'"),
    ],
)
def test_an_ofx_entry_is_never_guessed(file, problems, more, cause):
    [problem] = problems(read, file(ofx(more, closing="9")))
    assert problem.startswith("row 6: ") and cause in problem


def test_balances_and_totals_in_ofx_are_no_entries(file):
    rows = [
        (20, "SALDO ANTERIOR"),
        (-4, "Total Energies"),
        (-3, "TOTAL"),
        (13, "SALDO DO DIA"),
        (-1.5, "Balance transfer"),
        (-2, "NEW BALANCE"),
        (-10.5, "Total debits"),
    ]
    [statement] = read(file(ofx(*(f"<TRNAMT>{amount}<MEMO>{words}" for amount, words in rows))))
    assert figures(statement) == (20, [-4, -3, Decimal("-1.5"), -2], Decimal("9.5"))
