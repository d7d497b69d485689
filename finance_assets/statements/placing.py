"""Puts amounts on accounts into the terms of one entity's history, just as its balances were read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import TypeVar

from finance_assets.core.chart import Chart
from finance_assets.core.entities import Month
from finance_assets.core.schemes import Scheme
from finance_assets.statements.cash_rule import CashRule, Entry, Side
from finance_assets.statements.history import Flow, History, Movement
from finance_assets.statements.unmapped import require_lines

Figure = TypeVar("Figure", Movement, Flow)


class Placer:
    """An account with no line is passed over, and `changed` then refuses by name all that were."""

    def __init__(
        self,
        month: Month,
        scheme: Scheme,
        chart: Chart,
        lines: Mapping[str, str],
        by_centre: bool,
        others: Mapping[int, str],
    ) -> None:
        self.month, self.scheme, self.lines, self.by_centre, self.others = (
            month,
            scheme,
            lines,
            by_centre,
            others,
        )
        self.chart, self.rule = chart, CashRule(scheme, lines)
        self.memo, self._of_equity = set(self.chart.of_type("memo")), scheme.under("position", "equity")
        self._unmapped: set[str] = set()

    def other(self, account: str, party: int) -> str:
        """A payment names its party on both sides, but cash is never owed to anyone."""
        return "" if account in self.rule.cash else self.others.get(party, "")

    def side(self, account: str, party: int, is_debit: bool, has_own_amount: bool = True) -> Side:
        is_revaluation = account in self.rule.cash and not has_own_amount
        return Side(account, self.other(account, party), is_debit, is_revaluation)

    def movements(
        self, period: int, day: date, account: str, cost_center: str, party: int, minor: int
    ) -> Iterator[Movement]:
        """One, or none for an account that no statement shows."""
        if account not in self.memo and self._are_mapped({account}):
            line, centre = self.lines[account], cost_center if self.by_centre else ""
            dated = day if line in self._of_equity else None
            entity, other = self.month.entity.entity_id, self.other(account, party)
            yield Movement(period, entity, account, line, minor, centre, dated, other)

    def flows(self, period: int, entry: Entry, is_reversal: bool) -> Iterator[Flow]:
        entry = Entry({side: minor for side, minor in entry.items() if side.account not in self.memo})
        accounts = {side.account for side in entry}
        if accounts & self.rule.cash and self._are_mapped(accounts):
            for part in self.rule.parts(entry, is_reversal):
                yield Flow(
                    period, self.month.entity.entity_id, part.account, part.line, part.minor, part.other
                )

    def changed(
        self, history: History, movements: Iterable[Movement], flows: Iterable[Flow] | None
    ) -> History:
        """With these added. Without flows, the history's stay as they are."""
        history = replace(
            history,
            movements=_added_up([*history.movements, *movements]),
            flows=history.flows if flows is None else _added_up([*(history.flows or []), *flows]),
        )
        require_lines(self.month, self.scheme, self.chart, self._unmapped)
        return history

    def _are_mapped(self, accounts: set[str]) -> bool:
        unmapped = {account for account in accounts if account not in self.lines}
        self._unmapped |= unmapped
        return not unmapped


def _added_up(figures: list[Figure]) -> list[Figure]:
    sums = Counter[Figure]()
    for each in figures:
        sums[each._replace(minor=0)] += each.minor
    return [each._replace(minor=minor) for each, minor in sums.items() if minor]
