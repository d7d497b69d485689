"""The published figures of the year before the books are taken as printed, and must hold together."""

from finance_assets.core.schemes import scheme_named
from finance_assets.statements import comparatives, reading, the_set
from finance_assets_tests.core.test_mappings import LINES, give
from finance_assets_tests.driver import REFUSED, run

IFRS = scheme_named("ifrs")
POSITION = "cash,300\nppe,200\nTotal assets,500\nEmployee benefits,40,balance sheet\ncapital,510\nretained_earnings,-50"
RESULTS = """
    Revenue,900
    Cost of sales,(500)
    Operating expenses:,
    depreciation,-
    exchange_differences,-7
    income_tax,(113)
    Profit,280
"""
FLOWS = "from_customers,850\nto_suppliers,-610\nopening_cash,60\nclosing_cash,300"
STORED = {
    "position": {
        "cash": 30000,
        "ppe": 20000,
        "employee_payables": -4000,
        "capital": -51000,
        "retained_earnings": 5000,
    },
    "results": {"revenue": -90000, "cost_of_sales": 50000, "exchange_differences": 700, "income_tax": 11300},
    "flows": {"from_customers": 85000, "to_suppliers": -61000, "opening_cash": 6000},
}
WRONG = {
    "revenue,900\nProfit,901": "row 3, column amount: profit is 901, but its lines add up to 900.00",
    "revenue,900": "it needs a row for profit",
    "revenue,-900\ncost_of_sales,500\nprofit,-400": "lines add up to -1,400.00",
    "revenue,-900\nprofit,-900": "revenue is negative",
    "cash,-5\ncapital,-5": "assets is negative",
    "cash,300\ncapital,299": "its assets are 300.00, but its liabilities and equity are 299.00",
    "Employee benefits,40": "may be any of employee_payables, employee_expenses",
    "sales,1": "'sales' is no line of ifrs",
    "cash,1\nCash and cash equivalents,1": "already on row 2",
    "cash,0.001": "more than the currency's 2 decimals",
    "cash,": "it is empty",
    "to_suppliers,610\nopening_cash,910\nclosing_cash,300": "lines add up to 1,520.00",
    "opening_cash,5\nclosing_cash,5": "the flows end with 5.00 in cash, but the position has 300.00",
}


def publish(ledger, *statements, status=0):
    path = ledger.file("line,amount,statement", "\n".join(statements))
    return run("import", "comparatives", path, "--entity", "CO01", status=status).said


def stored(ledger):
    return comparatives.of(ledger.books, ledger.month().entity, IFRS)


def test_published_figures_are_proved_and_reach_the_statements(ledger):
    ledger.entity(first="2024-12")
    assert "for the year to 2023-12-31" in publish(ledger, POSITION, RESULTS, FLOWS)
    for rows, cause in WRONG.items():
        assert cause in publish(ledger, rows, status=REFUSED)
    assert "0 new or changed" in publish(ledger, RESULTS.replace("(", "").replace(")", ""))
    assert stored(ledger) == STORED

    history = reading.read(ledger.books, ledger.month(), IFRS, reading.Wanted(flows=False))
    shown = {
        each.line.code: each.amounts for each in the_set.results(history, [the_set.Column(202301, 202312)])
    }
    assert shown["profit"] == [-28000]

    publish(ledger, "revenue,10\nprofit,10")
    assert stored(ledger) == STORED | {"results": {"revenue": -1000}}
    run("entity", "set", "CO01", "--currency", "USD")
    assert stored(ledger) == {}
    run("entity", "remove", "CO01")


def test_the_position_agrees_with_the_opening_balances_of_a_years_first_day(ledger):
    ledger.entity(first="2024-01")
    assert "none are posted" in publish(ledger, POSITION, status=REFUSED)
    balances = {"bank": 300, "machines": 200, "accrued": -40, "capital": -510, "loss": 50}
    balances |= {"custody": 9, "custody_contra": -9}
    ledger.post(
        "\n".join(f"o,2024-01-01,{code},{amount},0" for code, amount in balances.items()), "--opening"
    )
    assert "have no line yet: accrued, bank" in publish(ledger, POSITION, status=REFUSED)
    give(ledger, LINES)
    said = publish(ledger, POSITION.replace("ppe", "intangibles"), status=REFUSED)
    assert "ppe is 0.00, but the opening balances have 200.00" in said
    assert "the position has 300.00" in publish(ledger, "opening_cash,5\nclosing_cash,5", status=REFUSED)
    publish(ledger, POSITION, RESULTS, FLOWS)
    assert stored(ledger) == STORED
