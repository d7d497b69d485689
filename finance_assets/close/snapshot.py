"""One consistent view of a frozen month and its year so far, from which vouchers and seals are computed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from finance_assets.core import money
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart, load_chart
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import MOVEMENTS, Month, Section
from finance_assets.core.rates import as_fraction
from finance_assets.errors import Refused
from finance_assets.proof.balances import fingerprint
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import SectionState, survey

# How often a step starts over because its inputs changed under it.
ATTEMPTS = 10
SOURCES = (*MOVEMENTS, "OPENING")
T = TypeVar("T")


@dataclass(frozen=True)
class Snapshot:
    books: Books
    month: Month
    chart: Chart
    states: dict[Section, SectionState]
    # As `month_basis` gives it. Postgres takes a voucher or a seal only while it still holds.
    basis: dict[str, Any]
    # The foreign balances of accounts that are, or may be, monetary; empty when no revaluation is due.
    holdings: list[Any]

    @property
    def rates(self) -> dict[str, Fraction]:
        return {currency: as_fraction(rate) for currency, rate in self.basis["rates"].items() if rate}

    def minor_rate(self, currency: str, rate: Fraction) -> Fraction:
        units = self.books.minor_units
        return money.minor_rate(rate, units[currency], units[self.month.entity.currency])

    def lines_through(self, source: str) -> str:
        """Names the year's lines, leaving out the vouchers that this month's close posts after a source."""
        ignored = set(map(self.month.generated_section, SOURCES[SOURCES.index(source) + 1 :]))
        return fingerprint(state for section, state in self.states.items() if section not in ignored)

    def once(self, question: str, through: str, answer: Callable[[], T]) -> T:
        """An answer that depends on the lines through a source, the chart, the rates and the schedules."""
        inputs = (
            self.lines_through(through),
            self.basis["chart_version"],
            repr(self.basis["rates"]),
            self.basis["schedules"],
        )
        key = (question, self.month, *inputs)
        if key not in self.books.answers:
            self.books.answers[key] = answer()
        return self.books.answers[key]

    def still_stands(self) -> bool:
        """False if ClickHouse changed since: what was computed from it meanwhile is then worthless."""
        now = survey(self.books, self.chart, list(self.states))
        if all(
            now[section].parts == state.parts and now[section].is_fresh
            for section, state in self.states.items()
        ):
            return True
        self.books.answers.clear()
        return False


def take_snapshot(books: Books, month: Month) -> Snapshot:
    entity = month.entity.entity_id

    def basis(accounts: list[str], currencies: list[str]) -> dict[str, Any]:
        return dict(books.pg.value("month_basis", entity, month.period, accounts, currencies))

    # What a schedule still has to book depends on every year before.
    since = (
        month.entity.first_period
        if books.pg.row("close/schedule_vouchers/has_scheduled", **month.params).monthly
        else month.year_start
    )
    sections = list(
        dict.fromkeys(
            [*month.sections_since(since), *month.sections_since(month.year_start), *month.sealed_sections()]
        )
    )
    for _ in range(ATTEMPTS):
        if obstacle := books.pg.value("close_obstacle", entity, month.period):
            raise Waiting(f"{month} waits: {obstacle}", page=f"/months/{month.key.replace('|', '/')}")
        before = basis([], [])
        chart = load_chart(books, month.entity.chart)
        draft = Snapshot(books, month, chart, refresh(books, month.entity, chart, sections), before, [])
        used = {account for state in draft.states.values() for account in state.summary.accounts}
        holdings = _foreign_holdings(draft, used) if month.is_revalued else []
        held = {row.currency for row in holdings if row.is_held and chart.accounts[row.account].monetary}
        snapshot = replace(
            draft, basis=basis(sorted(used | {*chart.roles.values()}), sorted(held)), holdings=holdings
        )
        if basis([], []) == before and all(state.is_fresh for state in draft.states.values()):
            return snapshot
    raise keeps_changing(month)


def keeps_changing(month: Month) -> Refused:
    return Refused(f"The books of {month} kept changing while they were being closed. Close again.")


def _foreign_holdings(snapshot: Snapshot, used: set[str]) -> list[Any]:
    chart, month = snapshot.chart, snapshot.month
    accounts = [
        code
        for code in chart.of_type("asset", "liability")
        if code in used and chart.accounts[code].monetary is not False
    ]
    if not accounts:
        return []
    clickhouse = snapshot.books.clickhouse
    return snapshot.once(
        "holdings",
        "ADJUSTMENT",
        lambda: clickhouse.rows("close/snapshot/foreign_holdings", **month.params, accounts=accounts),
    )
