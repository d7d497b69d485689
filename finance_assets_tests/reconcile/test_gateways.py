"""A gateway's gross, fees and payouts."""

import json
from decimal import Decimal

import pytest

from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.reconcile.conftest import ON_BANK

# Day, gross, reference, fee, payout and kind. P1's fees come to 61, and P2's to 13.
SETTLED = """
    01-02,1000,A,25,P-1 01-02,500,B,6,P-1 01-09,-1000,A,30,P-1 01-20,-439,P-1,0,P-1,payout
    01-21,300,C,9,P-2 01-22,-4,MONTHLY,0,P-2,fee 01-30,-287,P-2,0,P-2,payout
"""
GROSS = "01-02,1000,A 01-02,500,B 01-09,-1000,A 01-21,300,C"
PAID = "01-20,-439,P-1 01-30,-287,P-2"


def book_fees(bank, *options, period="2025-01", status=0):
    return bank.decide("book", [], "--fees", "--against", "services", *options, period=period, status=status)


@pytest.mark.parametrize(
    "booked",
    [
        f"{GROSS} {PAID} 01-02,-25,A 01-02,-6,B 01-09,-30,A 01-24,-9,C 01-22,-4",
        f"{GROSS} {PAID} 01-02,-25,F1 01-02,-6 01-10,-30 01-21,-9,F4 01-22,-4",
        f"{PAID} 01-02,975,A 01-02,494,B 01-09,-1030,A 01-21,291,C 01-22,-4",
        f"{PAID} 01-02,975,A 01-03,494 01-09,-1030,A 01-21,291,X 01-22,-4",
        f"{GROSS} {PAID} 01-20,-61,P-1 01-30,-13,P-2",
        f"{GROSS} {PAID} 01-20,-61 01-31,-13,INVOICE",
        f"{GROSS} 01-20,-500,P-1 01-30,-300,P-2",
        f"{GROSS} {PAID} 01-31,-74",
    ],
    ids=["each", "each unnamed", "net", "net unnamed", "payout", "payout unnamed", "in the payout", "month"],
)
def test_a_ledger_that_has_booked_its_fees_matches(bank, booked):
    bank.book(booked)
    bank.load(SETTLED)
    assert bank.open() == []
    at_bank = [Decimal(row["amount"]) for row in bank.matched() if row["side"] == "bank"]
    assert at_bank and sum(at_bank) == 0
    assert "no fees to book" in book_fees(bank, status=REFUSED).said


def test_fees_take_one_voucher_and_are_never_booked_twice(bank):
    bank.book(f"{GROSS} {PAID}")
    bank.load(f"{SETTLED} 01-30,80,UNBOOKED,2")
    assert [amount for _, amount in bank.open()] == [-61, -9, -4, -2, 80]
    voucher = book_fees(bank).stdout.strip()
    assert "Approve or reject it first" in book_fees(bank, status=REFUSED).said
    lines = (
        "SELECT reference, amount_minor FROM voucher_lines WHERE tx_id = %s AND account = 'bank' ORDER BY 1"
    )
    assert bank.ledger.sql(lines, voucher) == [("", -200), ("P-1", -6100), ("P-2", -1300)]
    bank.ledger.approve()
    assert bank.open() == [("bank", 80)]
    bank.book("01-30,70,LATE")
    bank.load("01-30,70,LATE,3")
    assert bank.open() == [("bank", -3), ("bank", 80)]
    second = book_fees(bank, "--date", "2025-02-03").stdout.strip()
    bank.ledger.approve()
    assert "has booked fees" in book_fees(bank, status=REFUSED).said
    assert bank.open("2025-02") == [("bank", 80)]
    run("voucher", "reverse", second, "--date", "2025-02-05", "--as", "ana")
    bank.ledger.approve()
    assert bank.open("2025-02") == [("bank", -3), ("bank", 80)]
    assert bank.ledger.balances("2025-02")["services"] == 76


def test_fees_that_the_ledger_books_in_the_next_month_clear_then(bank):
    bank.book("01-31,100,A 02-01,-3,A 02-01,196,B 02-20,50,C")
    bank.load("01-31,100,A,3 01-31,200,B,4 02-20,50,C,1")
    assert bank.open() == [("bank", -4), ("bank", -3), ("bank", 200)]
    assert bank.open("2025-02") == [("bank", -1)]


def test_a_person_decides_on_fees_as_on_any_item(bank):
    bank.book("01-02,97,A 01-03,196,B 01-03,49,C")
    bank.load("01-02,100,A,3 01-03,200,B,4 01-03,50,C,1")
    bank.decide("unmatch", [row for row in bank.matched() if row["amount"] == "-3.00"])
    assert bank.open() == [("bank", -3), ("bank", 100), ("ledger", 97)]
    bank.decide("match", bank.items())
    assert bank.open() == []


def test_each_payout_is_followed_to_the_bank(bank):
    bank.load(
        " ".join(f"01-{n}5,-{n + 1}00,PO-{n},0,PO-{n},payout" for n in range(3)) + " 01-31,-70,,0,7,payout"
    )
    bank.load("01-07,100 01-16,195,PO-1 01-20,300 02-02,70", account="pesos")

    def followed(period):
        listed = run("reconcile", "payouts", *ON_BANK, "--to", period, "--format", "json").stdout
        return json.loads(listed)

    assert [(row["status"], row["arrived_on"]) for row in followed("2025-01")] == [
        ("arrived", "2025-01-07"),
        ("differs", "2025-01-16"),
        ("not arrived", None),
        ("arrived", "2025-02-02"),
    ]
    said = run("report", "reconciliation", *ON_BANK, "--to", "2025-02").said
    assert "for 200.00, differs: pesos received 195.00" in said and "300.00, has not arrived" in said
    bank.decide("explain", followed("2025-02"), "--note", "Asked the gateway", period="2025-02")
    assert "payout(s)" not in run("report", "reconciliation", *ON_BANK, "--to", "2025-02").said
