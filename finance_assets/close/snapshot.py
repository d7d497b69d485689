"""One consistent view of a frozen month and its year so far, from which vouchers and seals are computed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, TypedDict

from finance_assets.core import money, sources
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart, load_chart
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month, Section
from finance_assets.core.rates import as_fraction
from finance_assets.core.sources import FX, OPENING, Source
from finance_assets.errors import Refused
from finance_assets.messages import Message, from_json
from finance_assets.proof import year_positions
from finance_assets.proof.journal import refresh
from finance_assets.proof.lines import Answers, ProvedLines
from finance_assets.proof.sections import SectionState, survey
from finance_assets.proof.year_positions import YearPositions

# How often a step starts over because its inputs changed under it.
ATTEMPTS = 10


class Quote(TypedDict):
    quoted_on: str | None
    reaches: bool


class Basis(TypedDict):
    """What is read here of `month_basis`. Postgres takes a voucher or a seal only while all of it still holds."""

    previous: str | None
    accounts: list[str]
    # By currency: the closing rate as a numerator and a denominator, and where it comes from.
    rates: dict[str, list[str]]
    quotes: dict[str, Quote]


class Holding(NamedTuple):
    account: str
    currency: str
    # Some party has a foreign balance, and so needs a rate. A local remainder alone needs none.
    is_held: bool


class Scheduled(NamedTuple):
    """Whether the entity has ever had such schedules. One that was replaced may have left something to undo."""

    monthly: bool
    tax: bool


@dataclass(frozen=True)
class Snapshot:
    books: Books
    month: Month
    chart: Chart
    states: dict[Section, SectionState]
    basis: Basis
    answers: Answers
    year_positions: YearPositions | None

    @property
    def rates(self) -> dict[str, Fraction]:
        return {currency: as_fraction(rate) for currency, rate in self.basis["rates"].items() if rate}

    def minor_rate(self, currency: str, rate: Fraction) -> Fraction:
        units = self.books.minor_units
        return money.minor_rate(rate, units[currency], units[self.month.entity.currency])

    def lines_of(self, sections: Iterable[Section]) -> ProvedLines:
        states = [self.states[section] for section in sections]
        return ProvedLines(self.books, self.month, states, self.answers, self.year_positions)

    def before(self, source: Source, since: int | None = None) -> ProvedLines:
        """What a source's voucher is computed from: the year so far, without this month's of it or after it."""
        return self._without([source, *sources.after(source)], since)

    def through(self, source: Source, since: int | None = None) -> ProvedLines:
        """The same with its own vouchers, which is what its controls read."""
        return self._without(sources.after(source), since)

    def at_month_end(self) -> ProvedLines:
        """The year so far. A year-end's opening voucher is left out, since it would count each balance twice."""
        return self.before(OPENING)

    def _without(self, later: Iterable[Source], since: int | None) -> ProvedLines:
        left_out = set(map(self.month.generated_section, later))
        sections = _sections(self.month, since or self.month.year_start)
        return self.lines_of(section for section in sections if section not in left_out)

    def foreign_holdings(self) -> list[Holding]:
        """The foreign balances of accounts that are, or may be, monetary; none when no revaluation is due."""
        lines, chart = self.before(FX), self.chart
        used = {account for state in lines.states for account in state.summary.accounts}
        accounts = [
            code
            for code in chart.of_type("asset", "liability")
            if code in used and chart.accounts[code].monetary is not False
        ]
        if not accounts or not self.month.is_revalued:
            return []
        return lines.records(Holding, "close/snapshot/foreign_holdings", accounts=accounts)

    def still_stands(self) -> bool:
        """False if ClickHouse changed since: what was computed from it meanwhile is then worthless."""
        now = survey(self.books, self.chart, list(self.states))
        changed = [
            section
            for section, state in self.states.items()
            if now[section].parts != state.parts or not now[section].is_fresh
        ]
        # Damage, and not a posting. Once it is repaired, an empty section has the mark that it had before.
        if any(now[section].inputs == self.states[section].inputs for section in changed):
            self.answers.clear()
        added = self.year_positions
        return not changed and (not added or added.mark == now[added.partition].year_mark)

    def is_current(self) -> bool:
        """Whether a snapshot that was taken now would be this one."""
        if not self.still_stands() or obstacle(self.books, self.month):
            return False
        return self.basis == _basis(self.books, self.month, self.basis["accounts"], list(self.basis["rates"]))


def take_snapshot(books: Books, month: Month, answers: Answers) -> Snapshot:
    sections = _sections(month, month.year_start)
    if scheduled(books, month).monthly:  # what a schedule still has to book depends on every year before
        sections = list(dict.fromkeys([*_sections(month, month.entity.first_period), *sections]))
    for _ in range(ATTEMPTS):
        if found := obstacle(books, month):
            raise Waiting("{month} waits: {obstacle}", month=month, obstacle=found, page=month.page)
        before = _basis(books, month, [], [])
        chart = load_chart(books, month.entity.chart)
        states = refresh(books, month.entity, chart, sections)
        draft = Snapshot(
            books, month, chart, states, before, answers, year_positions.find(books, month, states)
        )
        used = {account for state in draft.states.values() for account in state.summary.accounts}
        held = {
            row.currency
            for row in draft.foreign_holdings()
            if row.is_held and chart.accounts[row.account].monetary
        }
        basis = _basis(books, month, sorted(used | {*chart.roles.values()}), sorted(held))
        if _basis(books, month, [], []) == before and all(state.is_fresh for state in draft.states.values()):
            return replace(draft, basis=basis)
    raise keeps_changing(month)


def obstacle(books: Books, month: Month) -> Message | None:
    """What the month's vouchers and seal must wait for."""
    return from_json(books.pg.value("close_obstacle", month.entity.entity_id, month.period))


def scheduled(books: Books, month: Month) -> Scheduled:
    return books.pg.records(Scheduled, "close/snapshot/scheduled", **month.params)[0]


def keeps_changing(month: Month) -> Refused:
    return Refused(
        "The books of {month} kept changing while they were being closed. Close again.", month=month
    )


def _sections(month: Month, since: int) -> list[Section]:
    return list(dict.fromkeys([*month.sections_since(since), *month.sealed_sections()]))


def _basis(books: Books, month: Month, accounts: list[str], currencies: list[str]) -> Basis:
    return books.pg.value("month_basis", month.entity.entity_id, month.period, accounts, currencies)
