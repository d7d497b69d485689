"""Where a year's result goes. The closing voucher books it, and reports assume it until that is sealed."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from finance_assets.core.chart import Chart
from finance_assets.core.records import RESULT_TYPES

RESULTS = "close/year_end/results"


class Results(NamedTuple):
    """Debits are positive."""

    result_minor: int
    earlier_minor: int

    def transfers(self, holder: Callable[[str], str]) -> Counter[str]:
        """Where the emptied accounts' balances go. `holder` gives the account of a role."""
        amounts: Counter[str] = Counter()
        if self.result_minor:
            amounts[holder("loss" if self.result_minor > 0 else "profit")] += self.result_minor
        if self.earlier_minor:
            amounts[holder("retained_earnings")] += self.earlier_minor
        return amounts


def result_accounts(chart: Chart) -> set[str]:
    """Those that hold one year's result alone. One that is also retained earnings holds all years'."""
    holders = {chart.roles[role] for role in ("profit", "loss") if role in chart.roles}
    return holders - {chart.roles.get("retained_earnings")}


def emptied_accounts(chart: Chart) -> list[str]:
    return [*chart.of_type(*RESULT_TYPES), *sorted(result_accounts(chart))]


def results_params(chart: Chart) -> dict[str, object]:
    return {"income_and_expense": chart.of_type(*RESULT_TYPES), "emptied": emptied_accounts(chart)}
