"""Adds up the positions of a fiscal year's first eleven months of payments, while its last month is still open.

The year-end's vouchers and controls then read one row for each position instead of one for each month. They do
without it if anything that it was made from has changed.
"""

from collections.abc import Mapping
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Month, Section
from finance_assets.core.sources import OPERATION
from finance_assets.proof.cutoff import new_salt
from finance_assets.proof.sections import SectionState, survey
from finance_assets.proof.slices import slices_of
from finance_assets.stores.clickhouse import Mark

TABLE = "year_positions"
# Fewer are added up at the close in a few hundredths of a second.
ROWS_WORTH_ADDING_AHEAD = 200_000
MONTHS = {"positions": "${proof/lines/positions}"}


class YearPositions(NamedTuple):
    # The filled sections that they stand for, and the partition and mark of their own rows.
    sections: frozenset[Section]
    partition: Section
    mark: str


def find(books: Books, month: Month, states: Mapping[Section, SectionState]) -> YearPositions | None:
    if not _earlier_months(month) or not (
        saved := books.pg.row("proof/year_positions/saved", **month.params)
    ):
        return None
    earlier = _filled([states[section] for section in _earlier_months(month)])
    partition = month.shifted(-1).section(OPERATION)
    found = YearPositions(frozenset(state.section for state in earlier), partition, saved.mark)
    now = (partition.period, _made_from(earlier), states[partition].year_mark)
    return found if saved == now else None


def add_up(books: Books, month: Month) -> None:
    """Unless that is done, or an earlier month can still change."""
    if not (sections := _earlier_months(month)):
        return
    owner, chart = f"year of {month.key}", load_chart(books, month.entity.chart)
    with books.pg.lock(owner):
        states = survey(books, chart, sections)
        earlier = _filled(list(states.values()))
        is_worth_it = (
            sum(Mark.parse(state.parts[2]).row_count for state in earlier) >= ROWS_WORTH_ADDING_AHEAD
        )
        is_final = all(state.is_fresh and not state.horizon for state in states.values())
        if not (is_worth_it and is_final) or find(books, month, states):
            return
        books.clickhouse.drop_abandoned(owner)
        partition = month.shifted(-1).section(OPERATION)
        params = {**partition._asdict(), "sections": [state.section[1:] for state in earlier]}
        _build(books, owner, partition, params)
        mark = survey(books, chart, [partition])[partition].year_mark
        is_equal = not books.clickhouse.rows(
            "proof/year_positions/unequal_accounts", MONTHS, **params, salt=new_salt()
        )
        made_from = _made_from(earlier)
        if is_equal and made_from == _made_from(_filled(list(survey(books, chart, sections).values()))):
            books.pg.run("proof/year_positions/save", **partition._asdict(), made_from=made_from, mark=mark)


def _build(books: Books, owner: str, partition: Section, params: dict[str, object]) -> None:
    clickhouse = books.clickhouse
    with clickhouse.scratch(TABLE, owner) as table:
        for part in slices_of(dict(clickhouse.rows("proof/slices/rows_by_account", MONTHS, **params))):
            clickhouse.run(
                "proof/year_positions/add_up", {**MONTHS, "into": table}, **params, **part._asdict()
            )
        for name, earlier_year in clickhouse.parts(partition.entity):
            if name == TABLE:
                clickhouse.drop(TABLE, earlier_year)
        clickhouse.replace(TABLE, partition, table)


def _earlier_months(month: Month) -> list[Section]:
    """None unless it ends its year."""
    if not month.is_year_end:
        return []
    earlier = periods.between(month.year_start, periods.shift(month.period, -1))
    return [Month(month.entity, period).section(OPERATION) for period in earlier]


def _filled(states: list[SectionState]) -> list[SectionState]:
    return [state for state in states if state.summary.line_count]


def _made_from(states: list[SectionState]) -> str:
    return "\n".join(f"{state.section.name} {state.summary.digest} {state.parts[2]}" for state in states)
