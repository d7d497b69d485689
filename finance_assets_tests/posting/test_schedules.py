"""Scheduled vouchers and income tax."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_assets.core import periods
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.errors import Refused
from finance_assets.posting.schedules import Schedule
from finance_assets.stores import sql
from finance_assets_tests.driver import CHART, REFUSED, amounts, run

HEADER = "name,kind,debit,credit,start,amount,months,end,percent,aged_account"
ACCOUNTS = """allowance,Allowance,asset,,no,no,,
losses,Losses,expense,,,,,
tax,Tax,expense,,,,,
tax_due,Tax due,liability,,yes,no,,
"""


def load(ledger, rows, status=0):
    ledger.chart(CHART + ACCOUNTS)
    return run("import", "schedules", ledger.file(HEADER, rows), "--entity", "CO01", status=status).said


def entry(name, day, debit, credit, amount, details=""):
    return f"{name},{day},{debit},{amount},0,{details}\n{name},{day},{credit},0,{amount},{details}\n"


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 10**18), st.integers(1, 600), st.integers(1, 12))
def test_a_schedules_months_add_up_to_its_total(total, months, start):
    line = Schedule("a", "straight_line", "x", "y", 202400 + start, total, months, None, 0, "", [], "")
    span = [periods.shift(line.first_period, offset) for offset in range(-2, months + 3)]
    for schedule, whole in ((line, total), (line._replace(kind="reversing"), 0)):
        each = [
            schedule.due_through(period) - schedule.due_through(periods.shift(period, -1)) for period in span
        ]
        assert sum(each) == whole and not any(each[:2] + each[-2:])
        assert not whole or max(each[2:-3]) - min(each[2:-3]) <= 1


def test_straight_lines_and_reversing_accruals_across_a_year_and_a_correction(ledger):
    ledger.entity(first="2024-11")
    load(
        ledger,
        "Van,depreciation,services,machines,10/2024,100,6\nPower,reversing,losses,accrued,2024-12-31,40",
    )
    with pytest.raises(Waiting, match="scheduled voucher"):
        ledger.close("2024-11", approve=False)
    ledger.close("2024-12")
    assert ledger.balances() == amounts(services=33.33, machines=-33.33, losses=40, accrued=-40)
    assert ledger.posted() == ["SCHEDULED", "SCHEDULED", "CLOSING", "OPENING"]
    load(ledger, "Van,depreciation,services,machines,2024-10,100,6,2025-01")
    assert ledger.state() == ("CLOSING", True)
    ledger.finalize()
    ledger.close("2025-01")
    load(ledger, "Van,depreciation,services,machines,2024-10,120,6,2025-01")
    assert (ledger.state()[1], ledger.state("2025-01")[1]) == (True, False)
    ledger.close("2025-02")
    assert ledger.balances("2025-02") == amounts(services=26.67, machines=-60, losses=-40, loss=73.33)
    assert ledger.posted()[4:] == ["SCHEDULED", "SCHEDULED"]
    run("verify")


def test_a_provision_follows_the_ageing_and_tax_the_result_after_fx(ledger):
    ledger.entity(first="2024-10").rates("USD,COP,40,2024-10-31,2024-11-30\nUSD,COP,50,2024-12-31")
    load(
        ledger,
        "Doubtful,provision,losses,allowance,2024-10,,,,1 10 50 75 100,customers\n"
        "Renta,income_tax,tax,tax_due,2024-01,,,,35",
    )
    ledger.post(
        entry("sale", "2024-10-10", "customers", "sales", 1000, ",,1")
        + entry("usd", "2024-10-10", "bank", "sales", 10, "USD,400")
    )
    ledger.close("2024-11")
    assert [ledger.balances(period)["allowance"] for period in ("2024-10", "2024-11")] == [-10, -100]
    ledger.post(
        entry("write-off", "2024-12-10", "allowance", "customers", 200, ",,1")
        + entry("advance", "2024-12-10", "tax", "tax_due", 5)
    )
    ledger.close()
    found = ledger.balances()
    assert [found[account] for account in ("allowance", "losses", "fx_gain", "tax", "tax_due")] == [
        -400,
        600,
        -100,
        315,
        -315,
    ]
    assert ledger.posted()[-5:] == ["SCHEDULED", "FX", "TAX", "CLOSING", "OPENING"]
    ledger.post(entry("late", "2024-12-31", "services", "accrued", 1000))
    ledger.close()
    assert "tax" not in ledger.balances() and ledger.opening()["loss"] == 100


@pytest.mark.parametrize(
    ("row", "control"),
    [
        ("Van,depreciation,services,machines,2024-12,100,1", "schedules_booked"),
        ("Renta,income_tax,tax,tax_due,2024-12,,,,35", "income_tax_booked"),
    ],
)
def test_a_wrong_target_fails_its_control(ledger, monkeypatch, row, control):
    ledger.entity().post(entry("sale", "2024-12-10", "bank", "sales", 100))
    load(ledger, row)
    find = sql.find
    monkeypatch.setattr(
        sql, "find", lambda *name: find(*name)._replace(text=find(*name).text.replace("due.4", "2 * due.4"))
    )
    with pytest.raises(ControlFailed, match=control):
        ledger.close()


def test_bad_schedules_are_refused_by_row(ledger):
    ledger.entity()
    rows = """
        a,accrual,services,accrued,2024-12,100
        b,provision,losses,allowance,2024-12,,,,1 2,customers
        c,income_tax,tax_due,tax,2024-12,,,,35
        d,reversing,services,nowhere,2024-12,5
        e,provision,losses,allowance,2024-12,,,,1 2 3 4 5,customers
        f,accrual,losses,allowance,2024-12,100,2
    """
    said = load(ledger, rows, status=REFUSED)
    assert all(f"row {row}" in said for row in range(2, 8)) and ledger.sql("SELECT 1 FROM schedules") == []


def test_an_accruals_reversal_pays_no_older_debt(ledger):
    ledger.entity(first="2024-10").post(entry("sale", "2024-10-10", "customers", "sales", 500, ",,7"))
    accrual = ledger.file(
        "name,kind,debit,credit,start,amount,party", "a,reversing,customers,sales,2024-10,500,7"
    )
    ledger.post(entry("more", "2024-10-01", "customers", "sales", 500, ",,7"))
    run("import", "schedules", accrual, "--entity", "CO01")
    ledger.close("2024-11")
    aged = ledger.listing("report", "ageing", "--entity", "CO01", "--to", "2024-11", "--account", "customers")
    assert aged[0]["oldest_days"] == 60


def test_a_later_provision_cannot_move_the_earlier_ones_expense(ledger):
    rows = "a,provision,losses,allowance,2024-12,,,,1 2 3 4 5,customers\n"
    rows += "b,provision,services,allowance,2025-01,,,,1 2 3 4 5,customers"
    assert "only their start and rates" in load(ledger.entity(), rows, status=REFUSED)


def test_nothing_is_scheduled_on_an_account_that_has_become_a_parent(ledger):
    load(ledger.entity(), "a,accrual,losses,accrued,2024-12,100,2")
    ledger.chart(CHART + ACCOUNTS + "bad_debts,Bad debts,expense,,,,,")
    with ledger.admin() as admin:  # an import refuses this, but 0.1.0 stored such charts
        admin.execute("UPDATE chart_of_accounts SET parent = 'losses' WHERE code = 'bad_debts'")
    with pytest.raises(Refused, match="losses has sub-accounts"):
        ledger.close()


def test_a_tax_booked_by_hand_while_its_schedule_had_ended_is_no_top_up(ledger):
    ledger.entity().post(entry("sale", "2024-12-10", "bank", "sales", 100))
    load(ledger, "Renta,income_tax,tax,tax_due,2024-01,,,2024-06,35")
    ledger.close()
    ledger.post(entry("by hand", "2024-12-31", "tax", "tax_due", 35))
    load(ledger, "Renta,income_tax,tax,tax_due,2024-01,,,,35")
    ledger.close()
    assert ledger.balances()["tax"] == 35
