"""The four statements of a small history, and the controls that hold them together."""

from dataclasses import replace

import pytest

from finance_assets.core.schemes import scheme_named
from finance_assets.statements import the_set, ties
from finance_assets.statements.history import Cause, Flow, History, Movement, Owner
from finance_assets.statements.the_set import Column

IFRS = scheme_named("ifrs")
OWNER = Owner("CO01", "Andes", "", "COP", 202307, 12)
THIS_YEAR, LAST_YEAR = Column(202401, 202412), Column(202301, 202312)


def entry(period, debit, credit, minor, **more):
    return [
        Movement(period, "CO01", line, line, signed, **more)
        for line, signed in ((debit, minor), (credit, -minor))
    ]


# The books start in July 2023, with 40 of that year's sales already made.
BOOKS = History(
    OWNER,
    IFRS,
    202412,
    [
        *entry(202306, "cash", "capital", 500),
        *entry(202306, "cash", "revenue", 40),
        *entry(202309, "receivables", "revenue", 100),
        *entry(202311, "cost_of_sales", "payables", 9, cause=Cause.RESTATED),
        *entry(202402, "cash", "receivables", 70),
        *entry(202403, "receivables", "revenue", 300, cost_center="north"),
        *entry(202404, "ppe", "cash", 200),
        *entry(202405, "ppe", "revaluation_gains", 25),
        *entry(202406, "finance_costs", "cash", 12),
        *entry(202407, "retained_earnings", "cash", 30),
    ],
    [
        Flow(202402, "CO01", "receivables", "from_customers", 70),
        Flow(202404, "CO01", "ppe", "long_lived_assets", -200),
        Flow(202406, "CO01", "finance_costs", "interest_paid", -12),
        Flow(202407, "CO01", "retained_earnings", "dividends_paid", -30),
    ],
    {},
)


def shown(figures, *codes):
    by_code = {figure.line.code: figure.amounts for figure in figures}
    return [by_code[code] for code in codes]


def test_the_position_holds_every_years_result_and_other_comprehensive_income():
    figures = the_set.position(BOOKS, [THIS_YEAR, LAST_YEAR, Column(202201, 202212)])
    assert shown(
        figures, "current_assets", "non_current_assets", "retained_earnings", "revaluation_reserve"
    ) == [
        [698, 640, None],
        [225, 0, None],
        [-389, -131, None],
        [-25, 0, None],
    ]


def test_results_have_their_subtotals_and_the_first_year_its_earlier_months():
    columns = [THIS_YEAR, LAST_YEAR, Column(202309, 202408), THIS_YEAR._replace(cost_center="north")]
    assert shown(the_set.results(BOOKS, columns), "operating_profit", "profit", "comprehensive_income") == [
        [-300, -131, -391, -300],
        [-288, -131, -379, -300],
        [-313, -131, -404, -300],
    ]


def test_flows_lead_from_the_opening_cash_to_the_closing():
    figures = the_set.cash_flows(BOOKS, [THIS_YEAR])
    codes = ("operating", "investing", "financing", "opening_cash", "closing_cash")
    assert shown(figures, *codes) == [[70], [-200], [-42], [540], [368]]


def test_equity_rolls_forward_from_its_restated_opening():
    figures = [each for each in the_set.equity(BOOKS, [THIS_YEAR]) if each.component.code == "equity"]
    codes = ("reported", "restated", "profit", "oci", "other", "closing")
    assert shown(figures, *codes) == [[-640], [9], [-288], [-25], [30], [-914]]


def test_imported_comparatives_serve_their_own_year_only():
    earlier = replace(BOOKS, comparatives={"results": {"revenue": -80, "income_tax": 20}})
    columns = [Column(202201, 202212), Column(202201, 202206)]
    assert shown(the_set.results(earlier, columns), "profit") == [[-60, None]]


@pytest.mark.parametrize(
    ("movements", "flows", "named"),
    [
        ([], [], []),
        ([Movement(202408, "CO01", "", "ppe", 5)], [], ["assets differ"]),
        (entry(202408, "cash", "capital", 5), [], ["the flows up to 2024-12"]),
        (entry(202408, "ppe", "non_controlling", 5, cause=Cause.PROFIT), [], ["equity does not roll"]),
        ([], [Flow(202310, "CO01", "", "other_operating", 5)], ["the flows up to 2023-12"]),
    ],
)
def test_each_tie_can_break(movements, flows, named):
    broken = replace(BOOKS, movements=[*BOOKS.movements, *movements], flows=[*BOOKS.flows, *flows])
    breaks = ties.between_statements(broken)
    assert len(breaks) == len(named)
    assert all(
        words in str(found.tie) and abs(found.gap_lcy_minor) == 5
        for words, found in zip(named, breaks, strict=True)
    )


def test_a_line_that_differs_from_the_trial_balance_is_named():
    closing = {"cash": 368, "receivables": 330, "ppe": 225, "payables": -9, "capital": -500}
    closing |= {"retained_earnings": -101, "revenue": -300, "finance_costs": 12, "revaluation_gains": -25}
    assert ties.to_trial_balance(BOOKS, closing) == []
    (found,) = ties.to_trial_balance(BOOKS, closing | {"ppe": 224})
    assert "ppe" in str(found.tie) and found.gap_lcy_minor == 1


def test_every_line_of_the_scheme_is_counted_once():
    for part, tops in {
        "position": ("assets", "equity_and_liabilities"),
        "results": ("comprehensive_income",),
    }.items():
        counted = [code for top in tops for code in IFRS.under(part, top)]
        assert sorted(counted) == sorted(line.code for line in IFRS.parts[part] if not line.adds)
    flows = IFRS.under("flows", "cash_change")
    assert [code for code, line in IFRS.mappable.items() if line.flow not in flows] == ["cash"]
