"""Opening balance, debits and credits by account: what the trial balance and the seal both state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from finance_assets.close import year_end
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.entities import Month, Section
from finance_assets.proof.lines import TABLES, sections_param
from finance_assets.seal.seals import MonthState

BY_PARTY = {"table": "finance.positions", "party": "counterparty_id", "centre": "''"}


class AccountFigures(NamedTuple):
    account: str
    party: int
    opening_minor: int
    debit_minor: int
    credit_minor: int
    # What the closing voucher moved.
    closed_minor: int
    # Only where the figures were asked for by cost centre.
    cost_center: str = ""


@dataclass(frozen=True)
class Figures:
    """From the month `first` to the month `last` of one fiscal year."""

    books: Books
    chart: Chart
    first: int
    last: Month
    # The latest year whose opening is final. From an earlier one than `last`'s, the opening is provisional.
    base: int
    after_closing: bool = False

    @property
    def is_provisional(self) -> bool:
        return self.base < self.last.year_start

    @property
    def sections(self) -> list[Section]:
        return self.last.sections_since(self.base)

    def by_account(self, by_centre: bool = False) -> list[AccountFigures]:
        centre = "cost_center" if by_centre else "''"
        pieces = {"table": "finance.daily_balances", "party": "toInt64(0)", "centre": centre}
        return self.books.clickhouse.records(
            AccountFigures,
            "close/figures/account_totals",
            pieces,
            **self.params,
            accounts=[],
            party=-1,
            centres=[],
        )

    def accounts_with_parties(self) -> dict[str, int]:
        """Each with its number of monthly positions."""
        return dict(self.books.clickhouse.rows("close/figures/accounts_with_parties", **self.params))

    def by_party(
        self, accounts: list[str], party: int = -1, centres: Sequence[str] = ()
    ) -> Iterator[AccountFigures]:
        """Without `centres`, of every cost centre."""
        if accounts:
            yield from self.books.clickhouse.stream_records(
                AccountFigures,
                "close/figures/account_totals",
                BY_PARTY,
                **self.params,
                accounts=accounts,
                party=party,
                centres=list(centres),
            )

    @property
    def params(self) -> dict[str, object]:
        emptied: list[str] = []
        transfers: dict[str, int] = {}
        if self.is_provisional:
            emptied = year_end.emptied_accounts(self.chart)
            transfers = self._earlier_results().transfers(self._holder)
        return {
            **self.last.params,
            "first": self.first,
            "base": self.base,
            "after_closing": self.after_closing,
            "emptied": emptied,
            "transfers": list(transfers.items()),
        }

    def _earlier_results(self) -> year_end.Results:
        last_year = Month(self.last.entity, self.last.year_start).shifted(-1)
        params = {**last_year.params, **year_end.results_params(self.chart)}
        sections = sections_param(last_year.sections_since(self.base))
        return self.books.clickhouse.records(
            year_end.Results, year_end.RESULTS, TABLES, **params, sections=sections
        )[0]

    def _holder(self, role: str) -> str:
        """A report does not wait for the chart to have the role."""
        return self.chart.roles.get(role, f"({role})")


def final_opening(last: Month, states: list[MonthState]) -> int:
    """The start of the latest year, up to `last`'s, whose year before has a current seal."""
    current = [state.period for state in states if state.is_current and state.period < last.year_start]
    return Month(last.entity, current[-1]).shifted(1).year_start if current else last.entity.first_period
