"""Entries that people prepare, and the approval of every voucher."""

import pytest

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.core.controls import Waiting
from finance_assets.errors import Refused
from finance_assets.vouchers import vouchers
from finance_assets_tests.driver import JOURNAL, REFUSED, amounts

SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000\n"
DOLLAR_SALE = "1,2024-12-10,customers,100,0,USD,,7\n1,2024-12-10,sales,0,100,USD,,7"


def waiting_id(ledger):
    (voucher,) = ledger.vouchers(status="WAITING")
    return voucher["id"]


def test_the_preparer_cannot_approve_under_any_spelling(ledger):
    ledger.entity().submit(SALE)
    for login in ("ana", "Ana", "", "nobody"):
        ledger.run("voucher", "approve", waiting_id(ledger), "--as", login, status=REFUSED)
    ledger.run("voucher", "approve", "--all", "--as", "ana", status=REFUSED)
    assert "already exists" in ledger.run("user", "add", "ANA", "--role", "approver", status=REFUSED).said
    assert ledger.balances() == {}


def test_an_approval_binds_to_the_digest_that_was_shown(ledger):
    ledger.entity().submit(SALE)
    voucher = vouchers.find(ledger.books, waiting_id(ledger))
    with ledger.books.log_in("bea") as bea, pytest.raises(Refused, match="not those that were shown"):
        vouchers.approve(bea, [voucher._replace(digest="0" * 64)])


def test_a_failed_or_rejected_voucher_leaves_no_gap(ledger):
    ledger.entity().submit(SALE)
    voucher = vouchers.find(ledger.books, waiting_id(ledger))
    with ledger.books.log_in("bea") as bea, bea.transaction(force_rollback=True):
        vouchers.approve(bea, [voucher])
    ledger.run("voucher", "reject", voucher.id, "--as", "bea", "--reason", "no invoice")
    ledger.post(SALE)
    assert [(v["status"], v["number"]) for v in ledger.vouchers()] == [("REJECTED", None), ("POSTED", 1)]


def test_a_residue_of_conversion_gets_a_line_of_its_own(ledger):
    ledger.entity().rates("USD,COP,4123.45,2024-12-10")
    ledger.post("1,2024-12-10,services,0.10,0,USD\n" * 3 + "1,2024-12-10,accrued,0,0.30,USD")
    assert ledger.balances() == amounts(services="1237.05", accrued="-1237.04", rounding="-0.01")


def test_every_problem_of_a_journal_is_named_and_nothing_is_saved(ledger):
    ledger.entity().rates("USD,COP,4000,2024-12-11")
    problems = {
        "differ by 1.00 COP": "a,2024-12-11,bank,5,0\na,2024-12-11,sales,0,4",
        "differ by 99,975.00 COP": "b,2024-12-11,services,25,0,USD\nb,2024-12-11,bank,0,25",
        "differ by 10.00 USD": "c,2024-12-11,bank,100,0,USD,400\nc,2024-12-11,sales,0,90,USD,400",
        "2204-05-17 is more than a year ahead": "d,2204-05-17,bank,5,0\nd,2204-05-17,sales,0,5",
        "assets has sub-accounts": "e,2024-12-11,assets,5,0\ne,2024-12-11,sales,0,5",
        "pesos is kept in COP": "f,2024-12-11,pesos,5,0,USD\nf,2024-12-11,sales,0,5,USD",
        "5.001 has more": "g,2024-12-11,bank,5.001,0\ng,2024-12-11,sales,0,5.001",
        "no official rate of EUR": "h,2024-12-11,bank,5,0,EUR\nh,2024-12-11,sales,0,5,EUR",
        "an entry has one date": "i,2024-12-11,bank,5,0\ni,2024-12-12,sales,0,5",
        "must be its amount": "j,2024-12-11,bank,5,0,COP,6\nj,2024-12-11,sales,0,5,COP,6",
    }
    said = ledger.submit(SALE + "\n".join(problems.values()), status=REFUSED).said
    assert [cause for cause in problems if cause not in said] == []
    assert ledger.vouchers() == []


def test_postgres_refuses_an_unbalanced_entry_from_any_client(ledger):
    ledger.entity()
    line = {"cost_center": "", "counterparty_id": 0, "currency": "COP", "reference": "", "description": ""}
    lines = [
        {**line, "account": "bank", "amount_minor": minor, "amount_lcy_minor": minor} for minor in (5, -4)
    ]
    entry = {"name": "x", "date": "2024-12-10", "content_key": "x", "lines": lines}
    with ledger.books.log_in("ana") as ana, pytest.raises(Refused, match="debits and credits differ"):
        ana.call("submit_vouchers", "CO01", "MANUAL", ana.json([entry]))


def test_a_corrected_entry_is_refused_until_the_first_is_reversed(ledger):
    ledger.entity().post(SALE)
    resaved = "1,2024-12-10,sales,,1000.00,COP\n1,2024-12-10,bank,1000.0,,COP,1000\n"
    assert "1 entries wait for approval; 1 skipped" in ledger.submit(resaved + SALE.replace("1,", "2,")).said
    ledger.run("voucher", "reject", waiting_id(ledger), "--as", "ana")
    corrected = SALE.replace("1000", "1100")
    assert "same name and date" in ledger.submit(corrected, status=REFUSED).said
    ledger.run("voucher", "reverse", ledger.vouchers()[0]["id"], "--as", "ana")
    ledger.submit(corrected, status=REFUSED)
    ledger.approve()
    ledger.post(corrected)
    assert ledger.balances() == amounts(bank=1100, sales=-1100)


def test_a_reversal_takes_the_original_amounts_once(ledger):
    ledger.entity(first="2024-11").rates("USD,COP,4000,2024-11-10\nUSD,COP,4200,2024-11-30,2024-12-31")
    ledger.post(DOLLAR_SALE.replace("2024-12", "2024-11"))
    ledger.close("2024-11")
    ledger.finalize("2024-11")
    manual, revaluation = (voucher["id"] for voucher in ledger.vouchers())
    assert "generated" in ledger.run("voucher", "reverse", revaluation, "--as", "ana", status=REFUSED).said
    assert "2024-12-01" in ledger.run("voucher", "reverse", manual, "--as", "ana").said
    assert "already reversed" in ledger.run("voucher", "reverse", manual, "--as", "ana", status=REFUSED).said
    ledger.approve()
    assert ledger.balances() == amounts(customers=20000, fx_gain=-20000)
    ledger.close()
    assert ledger.balances() == amounts(fx_gain=-20000, fx_loss=20000)


def test_an_approved_voucher_whose_inputs_change_is_superseded_with_no_gap(ledger):
    ledger.entity().rates("USD,COP,4000,2024-12-10\nUSD,COP,4200,2024-12-31")
    ledger.post(DOLLAR_SALE)
    for _ in range(2):
        with pytest.raises(Waiting, match="Who can approve: ana, bea"):
            ledger.close(approve=False)
    stale = waiting_id(ledger)
    ledger.approve()
    ledger.rates("USD,COP,4210,2024-12-31")
    ledger.sql("SELECT post_generated_voucher('CO01', %s)", stale)
    assert ledger.vouchers(id=stale)[0]["status"] == "SUPERSEDED"
    ledger.close()
    assert [v["number"] for v in ledger.vouchers(status="POSTED")] == [1, 2, 3, 4]
    assert ledger.opening()["customers"] == 421000


def test_a_rejected_generated_voucher_stops_the_sensor_until_a_person_closes_again(ledger):
    ledger.entity().post(SALE)
    with pytest.raises(Waiting):
        ledger.close(approve=False)
    ledger.run("voucher", "reject", waiting_id(ledger), "--as", "bea")
    with pytest.raises(Waiting, match="rejected"):
        steps.VOUCHER_STEPS["closing_voucher"](CloseRun(ledger.books), ledger.month())
    ledger.close()
    assert ledger.posted() == ["MANUAL", "CLOSING", "OPENING"]


def test_a_dry_run_saves_nothing_and_only_a_preparer_prepares(ledger):
    ledger.entity().submit(SALE, "--dry-run")
    ledger.run(
        "import", "journal", ledger.file(JOURNAL, SALE), "--entity", "CO01", "--as", "bea", status=REFUSED
    )
    assert ledger.vouchers() == []


def test_a_file_is_not_taken_both_as_entries_and_as_opening_balances(ledger):
    opening = SALE.replace("12-10", "12-01")
    ledger.entity().submit(opening)
    assert "--opening" in ledger.submit(opening, "--opening", status=REFUSED).said
