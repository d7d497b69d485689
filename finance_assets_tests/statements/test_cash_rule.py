"""Which part of an entry is a flow, and on which line. Each account is named as its line. No server is needed."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_assets.core.schemes import scheme_named
from finance_assets.statements.cash_rule import CashRule, Entry, Side

IFRS = scheme_named("ifrs")
ALIASES = {"savings": "cash", "revalued": "cash", "worn": "ppe", "gain": "exchange_differences"}
RULE = CashRule(IFRS, {code: code for code in IFRS.mappable} | ALIASES)


def entry_of(lines):
    """Debits are positive."""
    entry = Entry()
    for account, minor in lines:
        entry[Side(account, "", minor > 0, account == "revalued")] += abs(minor)
    return entry


def by_line(entry, is_reversal=False):
    flows = Counter()
    for part in RULE.parts(entry, is_reversal):
        flows[part.line] += part.minor
    return {line: minor for line, minor in flows.items() if minor}


CASES = {
    "a lease": ("ppe 900, borrowings -900", {}),
    "a transfer": ("savings 70, cash -70", {}),
    "a transfer with a fee": ("savings 69, operating_expenses 1, cash -70", {"to_suppliers": -1}),
    "a transfer beside depreciation": ("savings 70, cash -70, depreciation 5, worn -5", {}),
    "a machine partly on a loan, with its VAT": (
        "ppe 1000, other_taxes 190, borrowings -700, cash -490",
        {"long_lived_assets": -300, "other_operating": -190},
    ),
    "rent beside depreciation of the same amount": (
        "operating_expenses 40, depreciation 40, worn -40, cash -40",
        {"to_suppliers": -40},
    ),
    "rent beside a machine on credit": (
        "operating_expenses 40, ppe 600, payables -600, cash -40",
        {"to_suppliers": -40},
    ),
    "wages less withholding, and an instalment": (
        "employee_expenses 100, borrowings 50, other_taxes -10, cash -140",
        {"to_employees": -90, "borrowing_flows": -50},
    ),
    "a sale at a gain": ("cash 700, worn 500, ppe -1000, disposal_gains -200", {"disposals": 700}),
    "a sale at a loss": ("cash 200, worn 500, disposal_gains 300, ppe -1000", {"disposals": 200}),
    "a loan net of its fee": ("cash 980, finance_costs 20, borrowings -1000", {"borrowed": 980}),
    "a loan repaid at a dearer rate": (
        "borrowings 400, exchange_differences 20, cash -420",
        {"borrowing_flows": -420},
    ),
    "a month in one entry": (
        "cash 1300, revenue -1000, borrowings -300, ppe 600, borrowings 80, cash -680, depreciation 9, worn -9",
        {"from_customers": 1000, "borrowed": 300, "long_lived_assets": -600, "borrowing_flows": -80},
    ),
    "a payment undone and made again": (
        "cash 60, operating_expenses -60, ppe 60, cash -60",
        {"to_suppliers": 60, "long_lived_assets": -60},
    ),
    "dollars sold at a gain": ("cash 410, savings -400, gain -10", {"fx_on_cash": 10}),
    "a revaluation of everything": (
        "revalued 20, receivables 7, gain -27, exchange_differences 20, payables -20",
        {"fx_on_cash": 20},
    ),
    "a revaluation beside a receipt": (
        "revalued 20, gain -20, cash 20, receivables -20",
        {"fx_on_cash": 20, "from_customers": 20},
    ),
}


@pytest.mark.parametrize(("text", "flows"), CASES.values(), ids=CASES)
def test_an_entry_and_its_reversal(text, flows):
    lines = [(account, int(minor)) for account, minor in map(str.split, text.split(","))]
    assert by_line(entry_of(lines)) == flows
    mirror = entry_of((account, -minor) for account, minor in lines)
    assert by_line(mirror, is_reversal=True) == {line: -minor for line, minor in flows.items()}


ACCOUNTS = st.sampled_from([*ALIASES, "cash", "ppe", "borrowings", "revenue", "payables", "depreciation"])


@settings(deadline=None)
@given(st.lists(st.tuples(ACCOUNTS, st.integers(-9, 9)), max_size=8), ACCOUNTS)
def test_the_flows_of_any_entry_add_up_to_what_it_does_to_cash(lines, last):
    lines = [*lines, (last, -sum(minor for _, minor in lines))]
    change = sum(minor for account, minor in lines if account in RULE.cash)
    assert sum(by_line(entry_of(lines)).values()) == change
