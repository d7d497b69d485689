import pytest

from finance_assets.close import steps, year_end
from finance_assets.close.kinds import opening
from finance_assets.close.run import CloseRun
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.errors import Refused
from finance_assets_tests.driver import CHART, amounts

SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000\n"


def accrual(amount, day="2024-12-31"):
    return f"late,{day},services,{amount},0\nlate,{day},accrued,0,{amount}"


@pytest.mark.parametrize(("expense", "result"), [(200, {"profit": -800}), (1500, {"loss": 500})])
def test_a_late_expense_posts_only_the_complement(ledger, expense, result):
    ledger.entity().post(SALE)
    ledger.close("2025-01")
    ledger.post(accrual(expense))
    right = amounts(bank=1000, accrued=-expense, **result)
    assert ledger.opening() == right, "provisional"
    assert ledger.state("2025-01") == ("CLOSING", False)
    ledger.close("2025-01")
    assert ledger.opening() == ledger.balances("2024-12", "--after-closing") == right
    assert ledger.posted() == ["MANUAL", "CLOSING", "OPENING"] * 2
    ledger.run("verify")


@pytest.mark.parametrize("rest", ["bank,0,300", "in_progress,0,300,,,,CC2"])
def test_a_balance_left_in_a_clearing_account_stops_the_close(ledger, rest):
    ledger.entity().post(f"1,2024-12-10,in_progress,300,0\n1,2024-12-10,{rest}")
    with pytest.raises(ControlFailed, match=r"(?s)clearing_accounts_zero.*in_progress.*300\.00"):
        ledger.close()
    assert ledger.posted() == ["MANUAL"]


def test_memo_balances_are_carried_and_each_cost_centre_is_closed(ledger):
    ledger.entity().post("""
        1,2024-12-10,custody,500,0
        1,2024-12-10,custody_contra,0,500
        2,2024-12-10,services,300,0,,,,CC1
        2,2024-12-10,services,0,300,,,,CC2
    """)
    ledger.close()
    assert ledger.opening() == amounts(custody=500, custody_contra=-500)
    closed = (
        "SELECT cost_center, credit_minor - debit_minor FROM finance.journal_entries WHERE source = 'CLOSING'"
    )
    assert sorted(ledger.clickhouse(closed)) == [("CC1", 30000), ("CC2", -30000)]


def test_no_year_is_sealed_without_its_opening(ledger):
    ledger.entity().post(SALE)
    december, january = ledger.month(), ledger.month("2025-01")
    steps.cut_off(CloseRun(ledger.books), january)
    with pytest.raises(Waiting, match="closing voucher"):
        steps.VOUCHER_STEPS["opening_balances"](CloseRun(ledger.books), december)
    with pytest.raises(Waiting, match="approval"):
        steps.VOUCHER_STEPS["closing_voucher"](CloseRun(ledger.books), december)
    ledger.approve()
    steps.VOUCHER_STEPS["closing_voucher"](CloseRun(ledger.books), december)
    with pytest.raises(Waiting, match="opening voucher"):
        steps.seal(CloseRun(ledger.books), december)
    with pytest.raises(Waiting, match="2024-12 must be sealed first"):
        steps.seal(CloseRun(ledger.books), january)
    with pytest.raises(Waiting, match="no current seal"):
        steps.write_archive(CloseRun(ledger.books), december)
    assert ledger.seals() == []


@pytest.mark.slow
def test_a_late_change_runs_through_every_later_year(ledger):
    ledger.entity("--year-end", 12).post(SALE + "2,2025-06-10,bank,40,0\n2,2025-06-10,sales,0,40")
    assert ledger.opening("2026-01") == amounts(bank=1040, profit=-40, retained=-1000), "provisional"
    ledger.close("2025-12")
    assert ledger.opening("2026-01") == amounts(bank=1040, profit=-40, retained=-1000)
    ledger.post(accrual(30))
    ledger.close("2025-12")
    assert ledger.opening("2026-01") == amounts(bank=1040, accrued=-30, profit=-40, retained=-970)
    assert {seal["revision"] for seal in ledger.seals(current=True)} == {2}


def test_imported_opening_balances_are_sealed_with_the_first_month(ledger):
    ledger.entity("--year-end", 6, first="2024-06")
    ledger.post(
        "o,2024-05-31,customers,70,0,,,7\no,2024-05-31,profit,0,50\no,2024-05-31,sales,0,20", "--opening"
    )
    ledger.close("2024-06")
    assert ledger.opening("2024-06") == amounts(customers=70, profit=-50, sales=-20)
    assert ledger.opening("2024-07", "--by", "party") == amounts(customers_7=70, profit=-20, retained=-50)
    ledger.run("verify")


def test_a_role_is_needed_only_once_a_voucher_needs_it(ledger):
    ledger.chart("code,name,type,role\nloss,,,none\nretained,,,none\nfx_loss,,,none")
    ledger.entity().post(SALE)
    ledger.close()
    ledger.post(accrual(1500))
    assert ledger.opening() == {"bank": 1000, "accrued": -1500, "(loss)": 500}
    with pytest.raises(Refused, match="role loss"):
        ledger.close()


def test_one_account_may_hold_the_result_and_retained_earnings(ledger):
    ledger.chart("code,name,type,role\nretained,Retained,equity,profit loss retained_earnings")
    ledger.entity().post("o,2024-12-01,bank,5,0\no,2024-12-01,retained,0,5", "--opening")
    ledger.post(SALE)
    ledger.close()
    assert ledger.opening() == amounts(bank=1005, retained=-1005)


def test_a_corrected_chart_closes_again_and_a_renamed_account_does_not(ledger):
    ledger.entity().post(SALE + "2,2024-12-11,machines,300,0\n2,2024-12-11,bank,0,300")
    ledger.close()
    ledger.chart(CHART.replace("Machines", "Plant") + "new,New,expense,,,,,")
    assert ledger.state() == ("CLOSING", True)
    ledger.chart("code,name,type\nmachines,Machines,expense")
    assert ledger.state() == ("CLOSING", False)
    ledger.close()
    assert ledger.opening() == amounts(bank=700, profit=-700)


def test_sums_past_64_bits_are_right_or_refused(ledger):
    ledger.entity()
    assert "10^18" in ledger.pay({"tx_id": 1, "amount_minor": 5 * 10**18}, status=1).said
    ledger.pay(*({"tx_id": number, "amount_minor": 10**18} for number in range(1, 21)))
    assert ledger.balances() == amounts(bank=2 * 10**17, sales=-2 * 10**17)
    assert "larger than one line" in ledger.run("close", "2024-12", "--approve-as", "bea", status=1).said
    assert ledger.vouchers() == []


def test_control_5_fails_when_the_closing_voucher_skips_an_account(ledger, monkeypatch):
    ledger.entity().post(SALE)
    monkeypatch.setattr(year_end, "emptied_accounts", lambda chart: ["fees"])
    with pytest.raises(ControlFailed, match=r"(?s)control_5.*sales"):
        ledger.close()


def test_the_opening_control_fails_when_the_voucher_drops_memo_accounts(ledger, monkeypatch):
    ledger.entity().post(SALE + "2,2024-12-10,custody,500,0\n2,2024-12-10,custody_contra,0,500")
    monkeypatch.setattr(opening, "CARRIED_TYPES", ("asset", "liability", "equity"))
    with pytest.raises(ControlFailed, match=r"(?s)opening_equals_closing.*custody"):
        ledger.close()
    assert ledger.seals() == []


def test_a_year_closes_with_more_accounts_than_fit_in_a_parameter(ledger):
    codes = [f"expenses:'{number:040}" for number in range(3000)]
    ledger.chart("code,name,type\n" + "\n".join(f"{code},Expense,expense" for code in codes))
    ledger.entity().pay({"tx_id": 1, "debit_account": codes[-1], "credit_account": "bank"})
    ledger.close()
    assert ledger.opening() == {"bank": -100, "loss": 100}
