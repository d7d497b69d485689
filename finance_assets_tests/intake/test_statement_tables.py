from decimal import Decimal

import pytest

from finance_assets.intake.statements import reading
from finance_assets.intake.templates import TEMPLATES
from finance_assets_tests.intake.statement_files import (
    DAY,
    figures,
    read,
)


def test_a_table_with_the_newest_first_is_turned_round(file, monkeypatch):
    monkeypatch.setattr(reading, "HELD_ENTRIES", 2)
    [statement] = read(
        file(
            "Extracto\nFecha;Fecha valor;Concepto;Cargo;Abono;Saldo\n31/12/2024;;Saldo final;;;1.094,00\n"
            "30/12/2024;;c;1,00;;\n30/12/2024;;b;5,00;0,00;1.095,00\n02/12/2024;;a;;1.000;\n;;Saldo anterior;;;100\n"
        )
    )
    assert figures(statement) == (100, [1000, -5, -1], 1094)
    assert (statement.lines["row"], statement.through, statement.breaks) == ([6, 5, 4], DAY, [])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,,11 2,,13", (10, [1, 2], 13)),
        ("2,,13 1,,11", (10, [1, 2], 13)),
        ("1,, 2,,13 4,,", (10, [1, 2, 4], 17)),
        (",Closing,13 1,, 2,,", (10, [1, 2], 13)),
        (",,10 1,, ,,11", (10, [1], 11)),
        (",Opening,10", (10, [], 10)),
        ("1,, 2,,", (None, [1, 2], None)),
    ],
)
def test_one_days_balances_give_the_order_and_both_ends(file, rows, expected):
    lines = "".join(f"2024-12-31,{row}\n" for row in rows.split())
    [statement] = read(file("date,amount,description,balance\n" + lines))
    assert figures(statement) == expected and not statement.breaks


def test_a_balance_that_does_not_follow_is_a_break(file):
    [statement] = read(file("date,amount,balance\n2024-12-29,1,11\n2024-12-30,2,20\n2024-12-31,3,23"))
    assert list(map(str, statement.breaks)) == [
        "row 3, column balance: it is 20, but the balance on row 2 and the amounts since give 13: a difference of 7"
    ]


def test_each_currency_of_a_table_is_a_statement(file):
    euros, dollars = read(file("date,amount,D/C,currency\n2024-12-31,1,D,eur\n2024-12-31,2,C,USD"))
    assert [(s.currency, s.lines["amount"]) for s in (euros, dollars)] == [("EUR", [-1]), ("USD", [2])]


def test_a_filled_in_statement_template_is_read(workbook):
    header = [column.name for column in TEMPLATES["statement"]]
    [statement] = read(workbook(Sheet=[header, [DAY, 0.1 + 0.2, 1001, "Fee", 1.3]]))
    assert figures(statement) == (1, [Decimal("0.3")], Decimal("1.3"))
    assert statement.lines["reference"] == ["1001"]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("amount,reference", [",A"], "row 2, column amount: it is empty"),
        ("amount,description,balance", [",Opening fee,5"], "row 2, column amount: it is empty"),
        ("amount", ["0.00001"], "more than 4 decimals"),
        ("debit", ["1"], "--column money_in=HEADING"),
        ("debit,credit", ["1,2"], "need a row each"),
        ("debit,credit", ["1,", "-2,"], "--column money_out=debit if that means a refund"),
        ("amount,type", ["1,Debit", "2,Other"], "--word Other=in"),
        ("amount,direction", ["-1,credit"], "direction is unknown"),
        ("amount,currency", ["1,EUR", "2,"], "on every row or on none"),
    ],
)
def test_a_table_row_is_never_guessed(file, problems, header, rows, cause):
    [problem] = problems(read, file("\n".join([f"date,{header}", *(f"2024-12-31,{row}" for row in rows)])))
    assert cause in problem


def test_a_last_row_with_a_date_is_no_row_of_totals(file):
    (statement,) = read(file("date,description,amount\n20250130,Rent,-5\n20250131,TOTAL,-55.20"))
    assert statement.lines["amount"] == [-5, Decimal("-55.20")]
