"""What a page reads while the replica is behind: each section as it was last proved. A close waits instead."""

from dataclasses import replace

from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import REPLICA_COMPLETE
from finance_assets.core.entities import Entity, Month, Section
from finance_assets.errors import Refused
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import SectionState, survey
from finance_assets.stores import replica

# How long a page waits for CDC when it has earlier figures to give, and when it has none.
WITH_FIGURES_S, WITHOUT_FIGURES_S = 2.0, 10.0


def while_replica_is_behind(
    books: Books, entity: Entity, chart: Chart, sections: list[Section]
) -> dict[Section, SectionState] | None:
    """None when the sections can be brought up to date as usual, or these books may wait for that."""
    if not (patience := books.patience):
        return None
    is_built_in = replica.is_built_in(books.pg)
    if is_built_in and patience.sees_replica_arrive(books.pg, WITH_FIGURES_S):
        return None
    states = survey(_waiting(books, 0), chart, sections)
    # An open month that looks fresh may still lack a payment that committed late.
    owed = [
        s
        for s in states.values()
        if s.section.has_payments and (not s.is_fresh or (s.latest_change and s.horizon))
    ]
    unproved = [s.section for s in owed if not (s.is_fresh or (s.horizon and s.has_proved_balances))]
    wait_s = WITHOUT_FIGURES_S if unproved else WITH_FIGURES_S
    if is_built_in:
        if not owed or patience.sees_replica_arrive(books.pg, wait_s):
            return None
    elif _frozen_months_arrive(_waiting(books, wait_s), entity, chart, owed):
        return None
    if unproved:
        raise Refused(
            "The copy of the payments is behind, and {month} has no earlier figures to show. Try again shortly. "
            "If it goes on, tell an engineer.",
            month=Month(entity, unproved[0].period),
        )
    # Vouchers need no CDC. But a close that waits for it holds its month meanwhile.
    for section, state in states.items():
        if section.has_payments or state.is_fresh:
            continue
        if not (state.is_intact and books.pg.is_locked(Month(entity, section.period).key)):
            states[section] = refresh(books, entity, chart, [section])[section]
    return states


def _frozen_months_arrive(books: Books, entity: Entity, chart: Chart, owed: list[SectionState]) -> bool:
    """Another CDC does not tell how far it is, so only comparing shows. An open month is never waited for."""
    try:
        if frozen := [state.section for state in owed if not state.latest_change]:
            refresh(books, entity, chart, frozen)
    except ControlFailed as failure:
        # Any other fault is met again, and reported, by the usual way.
        return failure.check.control != REPLICA_COMPLETE
    return True


def _waiting(books: Books, seconds: float) -> Books:
    return replace(books, settings=books.settings.model_copy(update={"replica_timeout_s": seconds}))
