"""The controls that hold the statements together, and to the trial balance."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.money import FunctionalAmount
from finance_assets.messages import Message
from finance_assets.statements import the_set
from finance_assets.statements.history import CASH, History
from finance_assets.statements.the_set import Column, Figure


class Break(NamedTuple):
    tie: Message
    gap_lcy_minor: FunctionalAmount


def between_statements(history: History) -> list[Break]:
    """Over the last month's fiscal year so far, and over the year before."""
    start, first = history.owner.fiscal_year_start(history.last), history.owner.first_period
    years = [(start, history.last), (periods.shift(start, -12), periods.shift(start, -1))]
    columns = [Column(max(since, first), last) for since, last in years if last >= first]
    return [each for column in columns for each in _breaks(history, column) if each.gap_lcy_minor]


def to_trial_balance(history: History, closing: Mapping[str, int]) -> list[Break]:
    """`closing` has the trial balance by mapped line. Unlike a history, it starts from the opening voucher."""
    gaps = Counter(_by_line(the_set.position(history, [Column(history.last, history.last)]), totals=False))
    for line, minor in closing.items():
        gaps[history.scheme.in_position(line)] -= minor
    return [
        Break(Message("{line} differs from the trial balance", line=line), gap)
        for line, gap in gaps.items()
        if gap
    ]


def _breaks(history: History, column: Column) -> Iterator[Break]:
    end, eve = periods.label(column.last), periods.shift(column.first, -1)
    now, before = (_by_line(the_set.position(history, [Column(last, last)])) for last in (column.last, eve))
    yield Break(
        Message("at the end of {month}, assets differ from liabilities and equity", month=end),
        now["assets"] + now["equity_and_liabilities"],
    )
    results = _by_line(the_set.results(history, [column]))
    # The changes in equity start from the opening balances, with any results that those bring.
    if column.first == history.owner.fiscal_year_start(history.owner.first_period):
        of_profit = history.scheme.under("results", "profit")
        brought = (
            each for each in history.movements if each.period == history.eve and each.line in of_profit
        )
        results["comprehensive_income"] -= sum(each.minor for each in brought)
    changes = _by_line(
        [each for each in the_set.equity(history, [column]) if each.component and each.component.adds]
    )
    yield Break(
        Message("equity does not roll forward to the end of {month}", month=end),
        before["equity"]
        + results["comprehensive_income"]
        + changes["acquired"]
        + changes["other"]
        - now["equity"],
    )
    if history.flows is not None:
        yield Break(
            Message("the flows up to {month} differ from the change in cash", month=end),
            _by_line(the_set.cash_flows(history, [column]))["cash_change"] - (now[CASH] - before[CASH]),
        )


def _by_line(figures: list[Figure], totals: bool = True) -> dict[str, int]:
    return {each.line.code: each.amounts[0] or 0 for each in figures if totals or not each.line.adds}
