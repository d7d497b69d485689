"""What people decide about open items."""

import json

import pytest

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.errors import Refused
from finance_assets.seal import seals
from finance_assets_tests.driver import REFUSED


def test_a_persons_match_or_unmatch_counts_from_its_month_under_their_login(bank):
    bank.book("01-10,60 01-31,40 01-15,9,A")
    bank.statement("01-15,9,A 02-20,100")
    january, february = bank.items(), bank.items("2025-02")
    assert "differ by 60.00" in bank.decide("match", february[1:], period="2025-02", status=REFUSED).said
    assert "not an open item" in bank.decide("match", february, status=REFUSED).said
    bank.decide("match", february, period="2025-02", person="bea")
    assert (bank.items(), bank.open("2025-02")) == (january, [])
    bank.decide("unmatch", february[:1], period="2025-02")
    assert (bank.items(), bank.items("2025-02")) == (january, february)
    bank.decide("unmatch", bank.matched()[:1])
    assert bank.open() == [("bank", 9), ("ledger", 9), ("ledger", 40), ("ledger", 60)]
    assert bank.ledger.sql("SELECT decided_by FROM bank_decisions ORDER BY decision_id") == [
        ("bea",),
        ("ana",),
        ("ana",),
    ]
    with pytest.raises(Refused, match="roles"):
        bank.ledger.sql(
            "INSERT INTO bank_decisions (bank_id, period, kind, items, note) VALUES (1, 1, 'MATCH', '{a}', '')"
        )


def test_a_bank_line_becomes_a_voucher_once(bank):
    bank.statement("01-10,-7 01-11,-7")
    first, second = bank.items()
    voucher = bank.decide("book", [second], "--against", "services").stdout.strip()
    assert [row["note"] for row in bank.items()] == ["", f"Voucher {voucher} waits for approval"]
    again = bank.decide("book", [second], "--against", "services", "--date", "2025-01-12", status=REFUSED)
    assert "already booked" in again.said
    assert "not in the chart" in bank.decide("book", [first], "--against", "nowhere", status=REFUSED).said
    assert second["item"] in bank.ledger.vouchers()[0]["name"]
    bank.ledger.approve()
    assert bank.items() == [first]


def test_the_check_warns_until_items_are_explained_and_the_minutes_list_them(bank):
    books, month = bank.ledger.books, bank.ledger.month("2025-01")

    def warnings():
        close_run = CloseRun(books)
        steps.reconcile_banks(close_run, month)
        return [str(row["warning"]) for row in close_run.checks[-1].rows]

    bank.book("01-31,500,<b>T")
    bank.statement("01-05,5,A 01-06,-5,A")
    assert warnings() == ["its statements reach only to 2025-01-06", "1 open item(s) are unexplained"]
    bank.statement("01-05,5,A 01-06,-5,A", "--through", "2025-01-31")
    bank.decide("explain", bank.items(), "--note", "In transit")
    assert warnings() == []
    bank.ledger.close("2025-01")
    sealed = seals.documents(books, seals.latest(books, month))
    assert "&lt;b&gt;T" in sealed["minutes.html"] and "In transit (ana)" in sealed["minutes.html"]
    assert json.loads(sealed["banks.json"])[0]["open_items"][0]["amount"] == "500.00"
