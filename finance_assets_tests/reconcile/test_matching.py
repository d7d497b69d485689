"""What the rules match, and what stays open."""

import random
from decimal import Decimal

import pytest

from finance_assets.errors import Refused

# Each case has amounts of its own, so that one ledger holds them all: ledger, bank, what stays open.
CASES = {
    "many to one": ("01-10,100.10,LOT 01-10,200.20,lot", "01-11,300.30,LOT", []),
    "a lot, and a later line in transit": ("01-03,1,L2 01-04,2,L2 01-30,4,L2", "01-05,3,L2", [("ledger", 4)]),
    "charged twice": ("01-20,-10,FEE", "01-20,-10,FEE 01-20,-10,FEE", [("bank", -10)]),
    "charged twice, with no reference": ("01-20,-11", "01-21,-11 01-21,-11", [("bank", -11)]),
    "charged twice, on other days": ("01-02,-12,F2", "01-15,-12,F2 01-25,-12,F2", [("bank", -12)]),
    "no references, other amounts": ("01-08,13 01-08,14", "01-08,14 01-08,13", []),
    "by amount, under another reference": ("01-10,15,INV-1", "01-14,15,B-77", []),
    "outside the window": ("01-10,16", "01-16,16", [("bank", 16), ("ledger", 16)]),
    "two candidates": ("01-10,17 01-12,17", "01-11,17", [("bank", 17), ("ledger", 17), ("ledger", 17)]),
    "as many on each side": ("01-10,18 01-12,18", "01-11,18 01-13,18", []),
    "one reference, two amounts": (
        "01-10,19,X",
        "01-10,20,X 01-11,19",
        [("bank", 19), ("bank", 20), ("ledger", 19)],
    ),
    "a payment and its reversal": ("01-10,21,R 01-12,-21,R", "", []),
    "opposite signs": ("01-10,22", "01-10,-22", [("bank", -22), ("ledger", 22)]),
}


def test_the_rules_clear_only_what_needs_no_choice(bank):
    booked, stated, still_open = zip(*CASES.values(), strict=True)
    bank.book(" ".join(booked))
    bank.statement(" ".join(sorted(" ".join(stated).split())))
    assert bank.open() == sorted(item for items in still_open for item in items)
    by_amount = {Decimal(row["amount"]) for row in bank.matched() if row["matched_by"] == "amount"}
    assert by_amount == {-11, 15, 18}


def test_an_item_in_transit_stays_in_its_months_report(bank):
    bank.book("01-05,70,A 01-31,500,T")
    bank.statement("01-05,70,A,70")
    before = bank.items()
    bank.statement("02-01,500,T,570")
    assert bank.items() == before
    assert (bank.open(), bank.open("2025-02")) == ([("ledger", 500)], [])
    assert bank.tie() == [570, -500, 0, 70]


def test_random_months_tie_and_are_not_changed_by_later_ones(bank):
    luck = random.Random(5)

    def lines(month):
        days = sorted(luck.randint(1, 28) for _ in range(60))
        return " ".join(
            f"{month}-{day:02},{luck.choice([5, 7, 12, -5])},{luck.choice(['', '', *'ABCDEFG'])}"
            for day in days
        )

    reports = {}
    for month in ("01", "02", "03"):
        bank.book(lines(month))
        bank.statement(lines(month))
        reports[f"2025-{month}"] = bank.items(f"2025-{month}")  # it is refused unless the balances tie
    bank.ledger.sql("DELETE FROM reconciliations")
    assert all(reports.values()) and reports == {period: bank.items(period) for period in reports}


def test_opening_lines_with_a_reference_are_uncleared(bank):
    rows = "o,2025-01-01,bank,1000,0\no,2025-01-01,bank,0,40,,,,,CHQ-1\no,2025-01-01,capital,0,960"
    bank.ledger.post(rows, "--opening")
    bank.statement("01-09,-3,FEE,997 02-03,-40,CHQ-1,957")
    assert (bank.open(), bank.open("2025-02")) == ([("bank", -3), ("ledger", -40)], [("bank", -3)])
    assert bank.tie() == [960, 40, -3, 997]


def test_statements_that_start_after_the_ledger_show_any_gap_between_the_openings(bank):
    bank.book("01-05,300 01-20,-100 02-27,50,LATE")
    bank.statement("03-02,50,LATE,251", "--through", "2025-03-31")
    assert bank.warnings("2025-03")[-1] == "the bank and the ledger open with different balances"
    assert bank.tie("2025-03") == [250, -200, 0, 201, 251]
    bank.book("01-25,1")
    assert not bank.warnings("2025-03") and len(bank.open("2025-02")) == 4


def test_a_clean_start_does_not_pair_the_bank_with_older_lines(bank):
    bank.book("01-01,500 01-05,-100,RENT 02-05,-100,RENT 03-05,-100,RENT")
    bank.statement("03-06,-100,RENT,200", "--through", "2025-03-31")
    assert not bank.warnings("2025-03")
    bank.statement("05-06,1", "--through", "2025-05-31")
    assert bank.warnings("2025-04") == ["no statement covers this month"]


def test_payments_of_an_open_month_are_matched_in_the_accounts_own_currency(bank):
    dollars = {"currency": "USD", "amount_lcy_minor": 40_000_000, "event_ts": "2025-01-05T15:00:00Z"}
    bank.ledger.pay({"tx_id": 1, "reference": "A", **dollars}, {"tx_id": 2, **dollars, "amount_minor": 300})
    bank.statement("01-06,100,A")
    assert bank.open() == [("ledger", 3)]


def test_damage_in_clickhouse_is_mended_or_stops_the_report(bank, monkeypatch):
    bank.book("01-10,5,A")
    bank.statement("01-10,5,A 01-12,8,B")
    before = bank.items()
    for damage in (
        "ALTER TABLE finance.bank_lines UPDATE reference = 'C' WHERE 1",
        "ALTER TABLE finance.bank_items DELETE WHERE 1",
        "TRUNCATE TABLE finance.bank_lines",
    ):
        bank.ledger.clickhouse(damage)
        assert bank.items() == before
    bank.book("01-20,3")
    real = bank.ledger.books.clickhouse.run
    monkeypatch.setattr(
        bank.ledger.books.clickhouse,
        "run",
        lambda name, *a, **k: name == "reconcile/matching/match" or real(name, *a, **k),
    )
    with pytest.raises(Refused, match="miss the difference"):
        bank.view()
