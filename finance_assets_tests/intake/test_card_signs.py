"""A card's export may show purchases as positive. It is asked about, and a bank's or a gateway's is not."""

import pytest

from finance_assets.errors import BadFile
from finance_assets.intake.options import ReadOptions
from finance_assets_tests.intake.table_files import answered, moved, table


@pytest.mark.parametrize(
    "text",
    [
        "date,Merchant Name,amount / 2026-03-02,a shop on the square,12 / 2026-03-03,a ride to the port,30",
        "date,description,amount / 2026-03-02,Bread,12 / 2026-03-03,Taxi,30 / 2026-03-04,PAYMENT - THANK YOU,-5",
        "date,type,amount / 2026-03-02,Debit,12 / 2026-03-03,Credit,-30",
    ],
)
def test_signs_that_may_be_a_cards_are_asked_about(file, text):
    path = file(table(text))
    with pytest.raises(BadFile, match=r"give --invert .* or --column amount=amount"):
        moved(path)
    assert moved(path, answered(invert=True))[0] == -12
    assert moved(path, answered(columns={"amount": ["amount"]}))[0] == 12


def statement(rows):
    return table("date,description,amount / " + " / ".join(f"2026-03-02,{row}" for row in rows.split(" / ")))


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        ("Restaurant,40 / Taxi,15", "read as purchases"),
        ("UBER *TRIP,40 / Casa Lola,15 / Tienda 24,9 / Refund Tienda 24,-9", "read as purchases"),
        ("COMPRA EXITO 93,40 / Casa Lola,15 / PAGO,-30", "read as purchases"),
        ("Casa Lola,40 / Tienda 24,15 / J Smith Ltd,9 / ONLINE PAYMENT,-30", "payments and refunds"),
    ],
)
def test_a_card_with_no_mark_is_told_by_its_rows_on_any_account(file, problems, rows, doubt):
    path = file(statement(rows))
    [said] = problems(moved, path)
    assert doubt in said and "give --invert" in said
    assert moved(path, answered(invert=True))[0] == -40
    assert moved(path, answered(columns={"amount": ["amount"]}))[0] == 40


def test_a_balance_that_rises_with_purchases_does_not_settle_their_sign(file, problems):
    path = file(table("date,description,amount,balance / 2026-03-02,Hotel,40,40 / 2026-03-03,Taxi,15,55"))
    assert "read as purchases" in problems(moved, path)[0]


@pytest.mark.parametrize(
    "rows",
    [
        "Alfa,40 / Beta,15 / Gamma,9",
        "Alfa,40 / Beta,15 / Gamma,9 / Refund,-9",
        "Alfa,40 / Beta,15 / Gamma,9 / Payment to Delta,-30",
        "Customer Alfa,40 / Customer Beta,15 / Deposit,9 / Payment,-30",
        "Transfer from Hotel Sol,40 / Amazon payout,15 / Purchase order 7,9",
        "Hotel Sol,40 / Alfa,15 / Rent,-30",
        "Alfa,40 / Restaurant,-15 / Taxi,-9",
    ],
)
def test_a_business_that_mostly_receives_is_not_asked(file, rows):
    assert moved(file(statement(rows)))[0] == 40


def test_a_gateways_purchases_are_its_sales(file):
    assert moved(file(table("date,description,amount,fee / 2026-03-02,Purchase,40,1"))) == [39]


def test_a_cards_layout_does_not_turn_a_file_that_is_signed_as_a_banks(file):
    path = file(table("date,title,amount / 2026-03-02,bread and milk,-12 / 2026-03-03,a ride home,-30"))
    with pytest.raises(BadFile, match="would turn most amounts into money in"):
        moved(path)
    assert moved(path, ReadOptions(layout="none")) == [-12, -30]
