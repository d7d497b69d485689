"""Habits of other programs' exports, each of which could turn or lose a figure."""

from decimal import Decimal

import pytest

from finance_assets.errors import BadFile
from finance_assets.intake.journal import read_journal
from finance_assets.intake.statements import read_statements
from finance_assets_tests.intake.table_files import PLAIN, answered, moved, table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("date,title,amount / 2026-03-02,Bread,12 / 2026-03-03,Pagamento recebido,-5", [-12, 5]),
        ("date,title,amount,balance / 2026-03-02,Rent,12,12 / 2026-03-03,Ink,-5,7", [12, -5]),
        ("Trans. Date,Post Date,Description,Amount,Category / 03/01/2026,03/02/2026,Ink,5,Shops", [-5]),
        ("date,type,amount / 2026-03-02,Debit,-12 / 2026-03-03,Debit,12", [-12, 12]),
        ('date,amount / 2026-03-02,"+ $1,200.00" / 2026-03-03,- $5.00', [1200, -5]),
        ("date,amount / 2026-03-02,12 / Total,12 / Notice: / Printed on 3 March.", [12]),
        (
            "date,status,amount,balance / 2026-03-02,Completed,-7,-7 / 2026-03-02,Pending,7,0"
            " / 2026-03-03,Completed,4,4 / 2026-03-04,Pending,9,",
            [-7, 7, 4],
        ),
        (
            "date,status,amount,balance / 2026-03-02,Completed,7,7 / 2026-03-02,Pending,9,7"
            " / 2026-03-03,Completed,4,11",
            [7, 4],
        ),
    ],
)
def test_it_is_read_with_no_option(file, text, expected):
    assert moved(file(table(text))) == expected


@pytest.mark.parametrize("rest", ["Pending / 2026-03-03,5", "2026-03-03;5", "Rent of March;2026-03-03;5"])
def test_words_among_the_rows_and_a_damaged_last_row_are_no_notes(file, rest):
    with pytest.raises(BadFile, match="row 3"):
        moved(file(table(f"date,amount / 2026-03-02,12 / {rest}")))


def test_balances_that_follow_in_either_order_give_no_opening_or_closing(file):
    [found] = read_statements(file(table("date,amount,balance / 2026-03-02,-8,0 / 2026-03-02,8,8")), PLAIN)
    assert (found.opening, found.closing) == (None, None)


def test_odoo_writes_an_accounts_name_after_its_code(file):
    path = file(table("Date,Journal Entry,Account,Label,Debit,Credit / 2026-03-02,M-1,6100 Office rent,,5,0"))
    assert [row.account for row in read_journal(path, PLAIN)] == ["6100"]


def test_naming_a_column_says_nothing_of_its_signs(file):
    sides = {"money_in": ["Ein"], "money_out": ["Aus"]}
    path = file(table("date,Ein,Aus / 2026-03-02,,-12 / 2026-03-03,,-30"))
    assert moved(path, answered(columns=sides)) == [-12, -30]
    path = file(table("date,Summe,Kosten / 2026-03-02,50,-2"))
    with pytest.raises(BadFile, match=r"fee=\+Kosten"):
        moved(path, answered(columns={"amount": ["Summe"], "fee": ["Kosten"]}))
    assert moved(path, answered(columns={"amount": ["Summe"], "fee": ["Kosten", "-Kosten"]})) == [48]
    assert moved(path, answered(columns={"amount": ["Summe"], "fee": ["+Kosten"]})) == [52]


def test_a_journal_may_give_each_lines_side_in_a_column(file):
    head = "JournalCode|EcritureNum|EcritureDate|CompteNum|Montant|Sens"
    path = file(table(f"{head} / AC|1|20260302|606|12,50|D / AC|1|20260302|401|12,50|C"))
    assert [row.amount for row in read_journal(path, PLAIN)] == [Decimal("12.5"), Decimal("-12.5")]
    with pytest.raises(BadFile, match="a sign as well as a side"):
        list(read_journal(file(table(f"{head} / AC|1|20260302|401|-12,50|C")), PLAIN))
