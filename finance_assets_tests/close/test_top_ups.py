"""People's vouchers beside provisions and income tax, and how those schedules end."""

import pytest

from finance_assets.close import dues
from finance_assets.core.checks import ControlFailed
from finance_assets_tests.driver import WAITING, amounts, run
from finance_assets_tests.posting.test_schedules import entry, load

PROVISION = "Doubtful,provision,losses,allowance,2024-11,,,{end},10 20 30 40 50,customers\n"
TAX = "Tax,income_tax,tax,tax_due,2024-01,,,{end},35\n"
INVOICE = entry("invoice", "2024-11-10", "customers", "sales", 1000, ",,7")


def reverse(ledger, name):
    run("voucher", "reverse", ledger.vouchers(name=name)[0]["number"], "--entity", "CO01", "--as", "ana")
    ledger.approve()


def test_what_people_add_after_the_first_voucher_stays_until_they_reverse_it(ledger):
    load(ledger.entity(first="2024-11"), PROVISION.format(end="") + TAX.format(end=""))
    ledger.post(INVOICE + entry("estimate", "2024-11-30", "losses", "allowance", 60))
    ledger.close()
    assert amounts(allowance=-200, tax=280).items() <= ledger.balances().items()
    ledger.post(
        entry("audit", "2024-12-31", "losses", "allowance", 35)
        + entry("audit", "2024-12-31", "tax", "tax_due", 10)
        + entry("write-off", "2024-12-31", "allowance", "customers", 100, ",,7")
    )
    reverse(ledger, "estimate")
    ledger.close()
    # 20% of 900, and 35 on top. The tax is 35% of 1,000 - 315, and 10 on top.
    assert amounts(allowance=-215, losses=315, tax="249.75").items() <= ledger.balances().items()
    reverse(ledger, "audit")
    ledger.close()
    assert amounts(allowance=-180, tax=252).items() <= ledger.balances().items()


def test_a_tax_booked_after_a_year_was_sealed_with_none_stays(ledger):
    load(ledger.entity(), TAX.format(end=""))
    ledger.post(entry("rent", "2024-12-10", "services", "bank", 50))
    ledger.close()
    ledger.post(entry("minimum tax", "2024-12-31", "tax", "tax_due", 8))
    ledger.close()
    assert ledger.opening() == amounts(bank=-50, tax_due=-8, loss=58)


@pytest.mark.slow
def test_an_ended_schedule_keeps_what_it_booked_and_books_no_more(ledger):
    load(ledger.entity(first="2024-11"), PROVISION.format(end="") + TAX.format(end=""))
    ledger.post(INVOICE)
    ledger.close()
    load(ledger, PROVISION.format(end="2024-11") + TAX.format(end="2024-11"))
    ledger.close()
    assert ledger.balances() == amounts(customers=1000, sales=-1000, allowance=-100, losses=100)


def test_a_release_that_outlives_its_allowance_is_doubted(ledger):
    load(ledger.entity(first="2024-11"), PROVISION.format(end=""))
    ledger.post(INVOICE)
    ledger.close("2024-11")
    ledger.post(
        entry("release", "2024-12-01", "allowance", "losses", 80)
        + entry("paid", "2024-12-02", "bank", "customers", 1000, ",,7")
    )
    assert "released more of Doubtful" in run("close", "2024-12", "--approve-as", "bea", status=WAITING).said


def test_no_script_undoes_a_release_that_was_booked_against_another_account(ledger):
    load(ledger.entity(first="2024-11"), PROVISION.format(end=""))
    ledger.post(INVOICE)
    ledger.close("2024-11")
    ledger.post(entry("recovery", "2024-11-30", "allowance", "fees", 40))
    assert "It offsets 40.00 COP" in run("close", "2024-11", "--approve-as", "bea", status=WAITING).said


def test_opening_debts_are_aged_from_their_own_dates(ledger):
    load(ledger.entity(first="2024-11"), PROVISION.format(end=""))
    ledger.post(
        "o,2024-10-20,customers,200,0,,,2\no,2024-03-15,customers,100,0,,,2\no,2024-10-31,capital,0,300",
        "--opening",
    )
    ledger.close("2024-11")
    assert ledger.balances("2024-11")["allowance"] == -(40 + 50)
    run("verify")
    reverse(ledger, "o")
    ledger.close("2024-11")
    assert ledger.balances("2024-11") == {}


def test_deferred_tax_is_no_part_of_the_taxed_profit_and_the_voucher_shows_it(ledger):
    load(ledger.entity(), TAX.format(end=""))
    ledger.chart("code,name,type,role\ndeferred,Deferred tax,expense,deferred_tax")
    ledger.post(
        entry("sale", "2024-12-10", "bank", "sales", 1000)
        + entry("timing", "2024-12-31", "deferred", "accrued", 70)
    )
    ledger.close()
    assert ledger.opening()["tax_due"] == -350
    [working] = ledger.listing("voucher", "show", ledger.vouchers(kind="TAX")[0]["id"])["schedules"]
    assert [working[f"{name} (COP)"] for name in ("profit", "not deducted", "base")] == [
        "930.00",
        "70.00",
        "1000.00",
    ]


@pytest.mark.parametrize(("row", "control"), [(PROVISION, "schedules_booked"), (TAX, "income_tax_booked")])
def test_a_due_that_is_worked_out_wrongly_fails_its_control(ledger, monkeypatch, row, control):
    rated = dues.rated
    monkeypatch.setattr(dues, "rated", lambda *given: rated(*given[:-1], given[-1] + 1))
    load(ledger.entity(), row.format(end=""))
    ledger.post(INVOICE.replace("11-10", "12-10"))
    with pytest.raises(ControlFailed, match=control):
        ledger.close()


@pytest.mark.slow
def test_a_receipt_that_is_reversed_three_times_settles_nothing(ledger):
    load(ledger.entity(first="2024-11"), PROVISION.format(end=""))
    ledger.post(INVOICE + entry("paid", "2024-12-20", "bank", "customers", 400, ",,7"))
    for name in ("paid", "Reversal of paid", "Reversal of Reversal of paid"):
        reverse(ledger, name)
    ledger.close()
    assert ledger.balances()["allowance"] == -200
