from datetime import date
from fractions import Fraction

import pytest

from finance_assets.close import complement, staging
from finance_assets.core import rates
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.errors import Refused
from finance_assets.seal import seals
from finance_assets_tests.driver import REFUSED, amounts, tx


def dollar_sale(day="2024-12-10", name="1", booked=400000):
    return f"{name},{day},customers,100,0,USD,{booked},7\n{name},{day},sales,0,100,USD,{booked},7\n"


def test_a_late_foreign_entry_is_revalued(ledger):
    ledger.entity().rates("USD,COP,4200,2024-12-31")
    ledger.post(dollar_sale())
    ledger.close()
    ledger.post(dollar_sale(name="late"))
    ledger.close()
    assert ledger.opening() == amounts(customers=840000, profit=-840000)


def test_only_a_rate_valid_on_the_last_day_serves(ledger):
    ledger.entity().post(dollar_sale())
    ledger.rates("USD,COP,3500,2024-03-01\nUSD,COP,3600,2024-12-24\nUSD,COP,4300,2025-01-01")
    with pytest.raises(ControlFailed, match=r"(?s)rates_present.*USD"):
        ledger.close()
    for bad in ("0", "-4100"):
        ledger.rates(f"USD,COP,{bad},2024-12-31", status=REFUSED)
    ledger.rates("USD,COP,4100,2024-12-25")
    ledger.close()
    assert ledger.opening()["customers"] == 410000


@pytest.mark.parametrize(("typed", "right", "result"), [(41000, 4100, "fx_gain"), (4100, 3900, "fx_loss")])
def test_a_corrected_rate_leaves_no_false_gain_or_loss(ledger, typed, right, result):
    ledger.entity().post(dollar_sale())
    for rate in (typed, right):
        ledger.rates(f"USD,COP,{rate},2024-12-31")
        ledger.close()
    assert ledger.balances() == {"customers": right * 100, "sales": -400000, result: 400000 - right * 100}


def test_what_is_a_position_and_what_is_left_alone(ledger):
    ledger.entity().post("""
        1,2024-12-10,bank,100,0,USD,400000,7
        1,2024-12-10,sales,0,100,USD,400000,7
        2,2024-12-11,machines,100,0,USD,410000,8
        2,2024-12-11,bank,0,100,USD,410000,8
    """)
    ledger.close()  # with no rate: no foreign balance is left to need one
    assert ledger.balances() == amounts(machines=410000, sales=-400000, fx_gain=-10000)
    assert ledger.opening("2025-01", "--by", "party") == amounts(machines=410000, profit=-410000)


@pytest.mark.parametrize(
    ("day", "basis"),
    [("2024-12-05", "4,000, the rate of 2024-12-05"), ("2024-11-01", "4,200, the rate of 2024-12-31")],
)
def test_an_amount_far_from_the_rate_is_listed_for_the_approver(ledger, day, basis):
    ledger.entity().rates(f"USD,COP,4000,{day}\nUSD,COP,4200,2024-12-31")
    dollars = {"currency": "USD", "amount_minor": 100}
    ledger.pay(
        {"tx_id": 1, "amount_lcy_minor": 4000, **dollars}, {"tx_id": 2, "amount_lcy_minor": 401000, **dollars}
    )
    with pytest.raises(Waiting):
        ledger.close(approve=False)
    shown = ledger.run("voucher", "show", ledger.vouchers(kind="FX")[0]["id"]).stdout
    assert tx(1) in shown and basis in shown
    assert tx(2) not in shown


def test_each_entity_revalues_in_its_own_currency_with_its_exponent(ledger):
    ledger.entity(currency="JPY").rates(
        "USD,JPY,150.5,2024-12-31\nUSD,KWD,0.3,2024-12-31\nUSD,COP,4200,2024-12-31"
    )
    ledger.post("""
        1,2024-12-10,bank,1.001,0,KWD,400
        1,2024-12-10,suppliers,0,1,USD,100,9
        1,2024-12-10,capital,0,300
    """)
    ledger.close()
    assert ledger.balances() == amounts(bank=502, suppliers=-151, capital=-300, fx_gain=-102, fx_loss=51)


def test_monthly_revaluation_counts_each_gain_once(ledger):
    ledger.entity(first="2024-11").rates("USD,COP,4200,2024-11-30")
    ledger.post(
        dollar_sale("2024-11-10") + "2,2024-12-10,pesos,430000,0\n2,2024-12-10,customers,0,100,USD,430000,7"
    )
    ledger.close()
    assert ledger.balances("2024-11")["fx_gain"] == -20000
    assert ledger.balances() == amounts(pesos=430000, sales=-400000, fx_gain=-30000)
    assert ledger.clickhouse(
        "SELECT sum(amount_minor) FROM finance.positions WHERE account = 'customers'"
    ) == [(0,)]


def test_a_second_run_posts_nothing_and_a_correction_the_difference(ledger):
    ledger.entity(first="2024-11").post(dollar_sale("2024-11-10"))
    for rate in (4200, 4200, 4210):
        ledger.rates(f"USD,COP,{rate},2024-11-30")
        ledger.close("2024-11")
    assert [voucher["total"] for voucher in ledger.vouchers(kind="FX")] == ["20000.00", "1000.00"]


def test_a_correction_to_a_finalised_month_falls_in_the_next(ledger):
    ledger.entity(first="2024-10").post(dollar_sale("2024-10-10"))
    ledger.rates("USD,COP,4200,2024-10-31")
    ledger.close("2024-10")
    ledger.finalize("2024-10")
    ledger.rates("USD,COP,4210,2024-10-31\nUSD,COP,4210,2024-11-30")
    ledger.close("2024-11")
    assert [ledger.balances(month)["fx_gain"] for month in ("2024-10", "2024-11")] == [-20000, -21000]


def test_an_account_not_declared_monetary_stops_the_close(ledger):
    ledger.entity().post("1,2024-12-10,deposits,1,0,USD,300\n1,2024-12-10,pesos,0,300")
    with pytest.raises(ControlFailed, match=r"(?s)monetary_accounts_declared.*deposits"):
        ledger.close()


def test_a_missing_fx_role_is_named_only_when_needed(ledger):
    ledger.chart("code,name,type,role\nfx_loss,,,none")
    ledger.entity().post(dollar_sale())
    ledger.rates("USD,COP,4200,2024-12-31")
    ledger.close()
    ledger.rates("USD,COP,3900,2024-12-31")
    with pytest.raises(Refused, match="role fx_loss"):
        ledger.close()


@pytest.mark.parametrize(
    ("mistake", "named"), [({"numerators": [4201]}, "customers"), ({"gain": "fx_loss"}, "fx_loss")]
)
def test_the_rate_control_fails_for_another_rate_or_account(ledger, monkeypatch, mistake, named):
    ledger.entity().post(dollar_sale())
    ledger.rates("USD,COP,4200,2024-12-31")
    right = complement.complement

    def mistaken(*arguments):
        found = right(*arguments)
        return found._replace(params=found.params | mistake)

    for module in (complement, staging):
        monkeypatch.setattr(module, "complement", mistaken)
    with pytest.raises(ControlFailed, match=f"(?s)local_equals_foreign_at_rate.*{named}"):
        ledger.close()


def test_the_latest_import_corrects_and_other_pairs_are_derived(ledger):
    ledger.rates("USD,COP,4000,2024-12-01,2024-12-20\nEUR,USD,1.25,2024-12-10\nUSD,MXN,20,2024-12-10")
    ledger.rates("USD,COP,4100,2024-12-10,2024-12-10")

    def rate(currency, quote, day):
        return rates.official_rates(ledger.books, quote, [(currency, date(2024, 12, day))]).get(
            (currency, date(2024, 12, day))
        )

    assert [rate("USD", "COP", day) for day in (9, 10, 11, 21)] == [4000, 4100, 4000, None]
    assert rate("COP", "USD", 10) == Fraction(1, 4100)
    assert [rate("EUR", "MXN", day) for day in (16, 17)] == [25, None]
    assert ledger.sql("SELECT count(*) FROM fx_rates WHERE quote = 'COP'") == [(2,)]


def test_an_expense_that_becomes_a_monetary_asset_after_the_close_is_revalued(ledger):
    ledger.entity().rates("USD,COP,4200,2024-12-31")
    ledger.post("1,2024-12-10,services,100,0,USD,400000\n1,2024-12-10,pesos,0,400000")
    ledger.close()
    ledger.chart("code,name,type,monetary\nservices,Deposit,asset,yes")
    ledger.close()
    assert ledger.opening() == amounts(services=420000, pesos=-400000, profit=-20000)


def test_importing_the_official_rates_again_corrects_a_typo_inside_their_range(ledger):
    official, last_day = "USD,COP,3842,2024-03-28,2024-04-01", ("USD", date(2024, 3, 31))
    for rows in (official, "USD,COP,38423,2024-03-31", official):
        ledger.rates(rows)
    assert rates.official_rates(ledger.books, "COP", [last_day]) == {last_day: 3842}
    assert "0 new" in ledger.rates(official).said


def test_cost_centres_that_offset_each_other_make_no_gain_and_no_loss(ledger):
    ledger.entity(first="2024-11").rates("USD,COP,4100,2024-11-30\nUSD,COP,4050,2024-12-31")
    ledger.post("""
        invoices,2024-11-10,customers,100,0,USD,400000,7,B2B
        invoices,2024-11-10,customers,100,0,USD,400000,8,B2B
        invoices,2024-11-10,sales,0,200,USD,800000
        receipts,2024-11-20,pesos,640000,0
        receipts,2024-11-20,customers,0,100,USD,400000,7
        receipts,2024-11-20,customers,0,60,USD,240000,8
    """)
    ledger.close()
    # Party 7 has paid. Party 8 owes USD 40, which gains 100 each and then loses 50.
    assert ledger.clickhouse(
        "SELECT account, cost_center, sum(debit_lcy_minor), sum(credit_lcy_minor) FROM finance.positions "
        "WHERE source = 'FX' AND counterparty_id != 8 GROUP BY ALL ORDER BY ALL"
    ) == [("fx_gain", "B2B", 0, 400_000), ("fx_loss", "B2B", 200_000, 0)]


def test_a_closing_rate_reaches_only_over_a_known_gap_and_is_sealed_with_its_own_date(ledger):
    ledger.entity(first="2024-11").rates(
        "USD,COP,4000,2024-11-29\nUSD,COP,4100,2024-12-26\nUSD,COP,4150,2025-01-03"
    )
    ledger.post("1,2024-11-29,customers,1,0,USD,,7\n1,2024-11-29,sales,0,1,USD")
    with pytest.raises(ControlFailed, match=r"(?s)2024-12: rates_present.*rates end on: 2024-12-26"):
        ledger.close()
    ledger.rates("USD,COP,4140,2025-01-02")
    ledger.close()
    [rate] = seals.document(ledger.books, seals.latest(ledger.books, ledger.month()), "rates.json")
    assert (rate["rate"], rate["quoted on"]) == ("4100", "2024-12-26")
