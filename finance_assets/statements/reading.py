"""Reads an entity's history from its proved balances, and holds it to the trial balance."""

from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date
from typing import NamedTuple

from finance_assets.close.figures import Figures, final_opening
from finance_assets.core import mappings, periods
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart, load_chart
from finance_assets.core.entities import Month, Section
from finance_assets.core.schemes import Scheme
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.proof.journal import refresh
from finance_assets.proof.origins import Overtaken
from finance_assets.proof.sections import SectionState, parts_of
from finance_assets.seal import seals
from finance_assets.statements import comparatives, counterparts, restating, ties
from finance_assets.statements.history import RETAINED, History, Movement, Owner
from finance_assets.statements.placing import Placer
from finance_assets.statements.unmapped import require_lines

States = Mapping[Section, SectionState]
# Brings every section of an entity through a month up to date. A report's may settle for the last good figures.
Prover = Callable[[Books, Month], States]
ATTEMPTS = 3


class Wanted(NamedTuple):
    """What costs more to read."""

    flows: bool = True
    cost_centers: bool = False
    # By party: the other entities whose lines are to be told apart.
    others: Mapping[int, str] = {}
    # False gives earlier years as they were reported: this fiscal year's corrections stay where they were booked.
    restated: bool = True


class Untied(Refused):
    def __init__(self, message: Message, rows: Table) -> None:
        super().__init__(message)
        self.rows = rows


class _Row(NamedTuple):
    period: int
    account: str
    cost_center: str
    day: date | None
    minor: int


def all_sections(month: Month) -> list[Section]:
    """From the first month on, with each year's opening."""
    entity = month.entity
    starts = {
        Month(entity, period).year_start for period in periods.between(entity.first_period, month.period)
    }
    openings = [
        section for start in sorted(starts) for section in Month(entity, start).sections_since(start)[:1]
    ]
    return list(dict.fromkeys([*openings, *month.sections_since(entity.first_period)]))


def prove_all(books: Books, month: Month) -> States:
    return refresh(books, month.entity, load_chart(books, month.entity.chart), all_sections(month))


def read(books: Books, month: Month, scheme: Scheme, wanted: Wanted, prove: Prover = prove_all) -> History:
    """It takes several queries, so it starts over if the books change under it."""
    month.require_books()
    for _ in range(ATTEMPTS):
        states, chart = prove(books, month), load_chart(books, month.entity.chart)
        lines = mappings.lines_of(books, month, scheme)
        history = _as_booked(books, month, scheme, chart, lines, wanted)
        placer = Placer(month, scheme, chart, lines, wanted.cost_centers, wanted.others)
        corrections = restating.corrections_in(books, month, states)
        try:
            history = counterparts.added_to(history, books, states, placer, corrections, wanted.flows)
        except Overtaken:
            continue
        breaks = ties.to_trial_balance(history, _trial_balance(books, month, chart, lines))
        history = restating.restated(history, placer, corrections, with_this_years=wanted.restated)
        breaks += ties.between_statements(history)
        # Unlike a survey, this waits for no CDC, which a page with its last good figures must not.
        now = books.clickhouse.parts(month.entity.entity_id)
        if all(parts_of(section, now)[1:] == state.parts[1:] for section, state in states.items()):
            require_tied(books, history, breaks)
            return history
    raise Refused("The books of {month} kept changing while they were being read. Try again.", month=month)


def require_tied(books: Books, history: History, breaks: list[ties.Break]) -> None:
    if breaks:
        gaps = [
            Message(
                "{tie}, by {gap}", tie=each.tie, gap=books.major(each.gap_lcy_minor, history.owner.currency)
            )
            for each in breaks
        ]
        message = Message(
            "The statements of {owner} do not tie:\n{gaps:lines}\n",
            owner=history.owner.id,
            gaps=gaps,
            remedy=Remedy("Run `finance verify`.", desk="Ask an engineer to verify the books."),
        )
        owner = history.owner
        raise Untied(message, [{"owner": owner.id, **row} for row in books.readable(breaks, owner.currency)])


def _as_booked(
    books: Books, month: Month, scheme: Scheme, chart: Chart, lines: Mapping[str, str], wanted: Wanted
) -> History:
    entity, of_equity = month.entity, scheme.under("position", "equity")
    rows = books.clickhouse.records(
        _Row,
        "statements/reading/movements",
        **month.params,
        first_period=entity.first_period,
        eve=periods.shift(entity.first_period, -1),
        by_centre=wanted.cost_centers,
        dated=[code for code, line in lines.items() if line in of_equity],
        memo=chart.of_type("memo"),
    )
    require_lines(month, scheme, chart, {row.account for row in rows} - lines.keys())
    movements = [
        Movement(
            row.period, entity.entity_id, row.account, lines[row.account], row.minor, row.cost_center, row.day
        )
        for row in rows
    ]
    owner = Owner(
        entity.entity_id,
        entity.name,
        entity.tax_id,
        entity.currency,
        entity.first_period,
        entity.year_end_month,
    )
    names = {(entity.entity_id, code): account.name for code, account in chart.accounts.items()}
    return History(
        owner, scheme, month.period, movements, None, names, comparatives.of(books, entity, scheme)
    )


def _trial_balance(books: Books, month: Month, chart: Chart, lines: Mapping[str, str]) -> Counter[str]:
    base = final_opening(month, seals.month_states(books, month.entity, month.period))
    memo, closing = set(chart.of_type("memo")), Counter[str]()
    for row in Figures(books, chart, month.year_start, month, base).by_account():
        if row.account not in memo:
            # Only closing vouchers reach an account that has no line here, and they move results to retained earnings.
            closing[lines.get(row.account, RETAINED)] += (
                row.opening_minor + row.debit_minor - row.credit_minor
            )
    return closing
