"""A history in another currency: closing, mean and historical rates, and the reserve that is left."""

from dataclasses import replace
from datetime import date

import pytest

from finance_assets.errors import Refused
from finance_assets.statements import the_set, ties
from finance_assets.statements.history import Flow, History, Owner
from finance_assets.statements.the_set import Column
from finance_assets.statements.translation import translated
from finance_assets_tests.statements.test_the_set import IFRS, entry, shown

NOVEMBER = Column(202411, 202411)
# In cents of a dollar: 100 dollars at the start, 50 more of capital on the 20th, and a sale of 30.
BOOKS = History(
    Owner("CO01", "Andes", "", "USD", 202411, 12),
    IFRS,
    202411,
    [
        *entry(202410, "cash", "capital", 100_00),
        *entry(202411, "cash", "capital", 50_00, day=date(2024, 11, 20)),
        *entry(202411, "cash", "revenue", 30_00),
    ],
    [Flow(202411, "CO01", "", "capital_flows", 50_00), Flow(202411, "CO01", "", "from_customers", 30_00)],
    {},
)


def test_each_figure_takes_its_own_rate_and_a_missing_one_is_named(ledger):
    # Ten days at each rate, so the mean is 150 yen, which have no decimals.
    ledger.rates(
        "USD,JPY,140,2024-11-01,2024-11-10\nUSD,JPY,148,2024-11-11,2024-11-20\nUSD,JPY,162,2024-11-21,2024-11-30"
    )
    yen = translated(ledger.books, BOOKS, "JPY")

    position = shown(
        the_set.position(yen, [NOVEMBER]), "cash", "capital", "retained_earnings", "translation_reserve"
    )
    assert position == [[180 * 162], [-100 * 140 - 50 * 148], [-30 * 150], [-3260]]
    assert shown(the_set.results(yen, [NOVEMBER]), "other_comprehensive_income") == [[-3260]]
    assert shown(the_set.cash_flows(yen, [NOVEMBER]), "financing", "fx_on_cash") == [
        [7500],
        [100 * 22 + 80 * 12],
    ]
    assert ties.between_statements(yen) == []
    with pytest.raises(Refused, match="official rate of 2024-12-31"):
        translated(ledger.books, replace(BOOKS, last=202412), "JPY")
