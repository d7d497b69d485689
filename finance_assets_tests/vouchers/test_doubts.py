"""What is unlikely waits for a person who looks at it."""

import pytest

from finance_assets.seal import seals
from finance_assets_tests.driver import REFUSED, WAITING, run

CAPITAL = "{0},2024-12-01,bank,{1},0,,,,,{2}\n{0},2024-12-01,capital,0,{1}\n"
DOLLARS = "{0},{1},customers,100,0,USD,{2},7\n{0},{1},sales,0,100,USD,{2}\n"


def doubts(ledger):
    return {
        voucher["name"]: " ".join(voucher["doubts"]) for voucher in ledger.vouchers() if voucher["doubts"]
    }


def approve_all(status):
    return run("voucher", "approve", "--all", "--as", "bea", status=status).said


def test_an_entry_of_an_earlier_import_is_left_by_all_and_taken_by_its_id(ledger):
    ledger.entity().submit(CAPITAL.format("a", 900, "F-1") + CAPITAL.format("twin", 900, "F-1"))
    ledger.submit(CAPITAL.format("A", 900, "f-1") + CAPITAL.format("b", 900, "F-2"))
    assert "lines of the entry a," in approve_all(WAITING)
    assert list(doubts(ledger)) == ["A"] and ledger.balances()["bank"] == 2700
    run("voucher", "approve", ledger.vouchers(name="A")[0]["id"], "--as", "bea")
    ledger.close()
    sealed = seals.document(ledger.books, seals.latest(ledger.books, ledger.month()), "vouchers.json")
    assert [voucher["name"] for voucher in sealed if voucher["doubts"]] == ["A"]


def test_a_second_opening_is_doubted_until_the_first_is_reversed(ledger):
    ledger.entity().post(CAPITAL.format("first", 900, ""), "--opening")
    ledger.submit(CAPITAL.format("second", 950, ""), "--opening")
    assert "already have opening balances: first" in approve_all(WAITING)
    run("voucher", "reverse", 1, "--entity", "CO01", "--as", "ana")
    run("voucher", "approve", ledger.vouchers(name="Reversal of first")[0]["id"], "--as", "bea")
    approve_all(0)
    assert ledger.balances()["bank"] == 950


@pytest.mark.parametrize(
    "rates",
    [
        "USD,COP,3900,2024-11-30\nUSD,COP,3090,2024-12-31",
        "USD,COP,3900,2024-11-30\nUSD,COP,4.10,2024-12-30\nUSD,COP,4.11,2024-12-31",
        "USD,COP,3900,2024-11-30\nCOP,USD,3900,2024-12-31",
    ],
    ids=["transposed", "a run of wrong rates", "upside down"],
)
def test_no_script_approves_a_revaluation_at_a_rate_that_jumped(ledger, rates):
    ledger.entity().rates(rates)
    ledger.post(DOLLARS.format("sale", "2024-12-01", 390_000))
    assert "on 2024-11-30" in run("close", "2024-12", "--approve-as", "bea", status=WAITING).said
    approve_all(WAITING)
    assert ledger.posted() == ["MANUAL"]


def test_a_persons_voucher_is_doubted_for_its_rate_or_amount_only_while_they_look_wrong(ledger):
    ledger.entity().rates("USD,COP,4000,2024-12-02\nUSD,COP,400,2024-12-03")
    ledger.submit(
        DOLLARS.format("right", "2024-12-02", 401_000)
        + DOLLARS.format("typo", "2024-12-02", 40_000)
        + DOLLARS.format("jumped", "2024-12-03", 40_000)
    )
    found = doubts(ledger)
    assert found.keys() == {"typo", "jumped"}
    assert "100.00 USD is booked as 40,000.00 COP, but comes to 400,000.00 at 4,000" in found["typo"]
    assert found["jumped"] == "The rate of USD in COP is 400 on 2024-12-03, against 4,000 on 2024-12-02."
    ledger.rates("USD,COP,400,2024-12-02")
    assert doubts(ledger).keys() == {"right"}


def test_no_rate_within_a_month_and_no_party_are_remarks(ledger):
    ledger.entity().rates("USD,COP,4000,2025-01-20")
    ledger.submit(DOLLARS.format("near", "2024-12-30", 40_000) + DOLLARS.format("far", "2024-12-01", 40_000))
    ledger.submit("nobody,2024-12-01,customers,5\nnobody,2024-12-01,sales,,5")
    assert doubts(ledger).keys() == {"near"}
    approve_all(WAITING)
    assert "no rate within a month" in run("voucher", "show", 1, "--entity", "CO01").stdout
    assert "names no party" in run("voucher", "show", 2).stdout
    assert "has no voucher 3" in run("voucher", "show", 3, status=REFUSED).said


def test_a_foreign_entry_is_known_again_after_its_rate_was_corrected(ledger):
    ledger.entity().rates("USD,COP,4000,2024-12-02")
    ledger.post(DOLLARS.format("sale", "2024-12-02", ""))
    ledger.rates("USD,COP,4010,2024-12-02")
    ledger.submit(DOLLARS.format("sale v2", "2024-12-02", "") + DOLLARS.format("next", "2024-12-03", ""))
    assert doubts(ledger).keys() == {"sale v2"}
