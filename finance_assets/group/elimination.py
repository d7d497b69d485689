"""Moves what a member's lines say of another member to the three lines on which the two sides meet.

This is done in the member's own currency. Whatever the other side does not cancel then stays on those lines, so a
difference can neither vanish nor unbalance the statements.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from finance_assets.statements.history import CASH, FX_ON_CASH, Flow, History, Movement

BALANCES, TRANSACTIONS, PAYMENTS = "intercompany_balances", "intercompany_results", "intercompany_flows"
EXCHANGE, COST_OF_SALES = "exchange_differences", "cost_of_sales"
# Whichever party their lines name, these are with the bank, the tax authority or the market.
WITH_OUTSIDERS = {
    CASH,
    EXCHANGE,
    "income_tax",
    "tax_receivable",
    "tax_payable",
    "other_taxes",
    "deferred_tax_assets",
    "deferred_tax_liabilities",
}
# The group still has these after one member has bought them from another.
GOODS = {"inventories", "ppe", "investment_property", "intangibles", "goodwill"}


def summed(movements: Iterable[Movement]) -> list[Movement]:
    totals = Counter[Movement]()
    for each in movements:
        totals[each._replace(minor=0)] += each.minor
    return [key._replace(minor=minor) for key, minor in totals.items() if minor]


def moved(movement: Movement, line: str, other: str, period: int) -> list[Movement]:
    """What takes it from its own line to another."""
    return [
        movement._replace(period=period, minor=-movement.minor),
        Movement(period, movement.entity, movement.account, line, movement.minor, other=other),
    ]


def set_aside(history: History, joined: Mapping[str, int], is_parent: bool) -> History:
    """`joined` has, for each member, the month in which its balances enter the group's."""
    movements = summed([*history.movements, *_eliminations(history, joined, is_parent)])
    flows = history.flows and [_flow(flow, joined) for flow in history.flows]
    return replace(history, movements=movements, flows=flows)


def _eliminations(history: History, joined: Mapping[str, int], is_parent: bool) -> Iterator[Movement]:
    scheme, own = history.scheme, joined[history.owner.id]
    of_equity, of_profit = scheme.under("position", "equity"), scheme.under("results", "profit")
    for each in history.movements:
        if each.other not in joined or each.line in (*WITH_OUTSIDERS, BALANCES, TRANSACTIONS):
            continue
        both_joined = max(own, joined[each.other])
        is_within_group = each.period > history.eve and each.period >= both_joined
        if each.line in GOODS:
            if is_within_group:
                yield from moved(each._replace(line=COST_OF_SALES), TRANSACTIONS, each.other, each.period)
        elif scheme.in_position(each.line) not in of_equity:
            since = history.eve if both_joined == own else both_joined
            yield from moved(each, BALANCES, each.other, max(each.period, since))
        # A subsidiary's dealings with its owners are found from its equity as a whole, whoever they name.
        elif is_within_group and (is_parent or each.line in of_profit):
            yield from moved(each, TRANSACTIONS, each.other, each.period)


def _flow(flow: Flow, joined: Mapping[str, int]) -> Flow:
    is_within_group = flow.other in joined and flow.period >= max(joined[flow.entity], joined[flow.other])
    return flow._replace(line=PAYMENTS) if is_within_group and flow.line != FX_ON_CASH else flow
