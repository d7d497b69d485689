"""Moves the corrections of finalised months to where they belong, by IAS 8."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import NamedTuple
from uuid import UUID

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month, Section
from finance_assets.core.sources import ADJUSTMENT
from finance_assets.proof.sections import SectionState
from finance_assets.statements.cash_rule import Entry
from finance_assets.statements.history import Cause, Flow, History, Movement
from finance_assets.statements.placing import Placer
from finance_assets.vouchers import restatements, vouchers
from finance_assets.vouchers.restatements import Restatement


class Corrections(NamedTuple):
    """The vouchers that put something earlier right."""

    restatements: list[Restatement]
    reversals: set[UUID]

    def flows(self, restatement: Restatement, placer: Placer, day: date) -> Iterator[Flow]:
        entry = Entry()
        for line in restatement.lines:
            side = placer.side(line.account, line.party, line.lcy_minor > 0, line.own_minor != 0)
            entry[side] += abs(line.lcy_minor)
        return placer.flows(periods.of(day), entry, restatement.id in self.reversals)


def corrections_in(books: Books, month: Month, states: Mapping[Section, SectionState]) -> Corrections:
    """A restatement that was posted after its month was proved is not in the balances, so it is left out."""
    last_numbers = {
        section.period: int(state.proved_inputs or 0)
        for section, state in states.items()
        if section.source == ADJUSTMENT.name and section.period <= month.period
    }
    entity_id = month.entity.entity_id
    return Corrections(
        restatements.posted(books, entity_id, last_numbers), vouchers.undoing(books, entity_id)
    )


def restated(history: History, placer: Placer, corrections: Corrections, with_this_years: bool) -> History:
    """Those that were booked in earlier fiscal years always move, since those years were reported so."""
    if not corrections.restatements:
        return history
    year_start = history.owner.fiscal_year_start(history.last)
    movements: list[Movement] = []
    flows: list[Flow] = []
    for each in corrections.restatements:
        is_this_years = periods.of(each.booked_on) >= year_start
        if is_this_years and not with_this_years:
            continue
        cause = Cause.RESTATED if is_this_years else Cause.OTHER
        movements += _taken_out(each, placer)
        movements += (movement._replace(cause=cause) for movement in _as_written(each, placer))
        if history.flows is not None:
            booked = corrections.flows(each, placer, each.booked_on)
            flows += (flow._replace(minor=-flow.minor) for flow in booked)
            flows += corrections.flows(each, placer, each.dated)
    return placer.changed(history, movements, None if history.flows is None else flows)


def _taken_out(restatement: Restatement, placer: Placer) -> Iterator[Movement]:
    day = restatement.booked_on
    for line in restatement.lines:
        yield from placer.movements(
            periods.of(day), day, line.booked_to, line.cost_center, line.party, -line.lcy_minor
        )


def _as_written(restatement: Restatement, placer: Placer) -> Iterator[Movement]:
    day = restatement.dated
    for line in restatement.lines:
        yield from placer.movements(
            periods.of(day), day, line.account, line.cost_center, line.party, line.lcy_minor
        )
