"""The `close` command, which runs Dagster's jobs."""

import sys
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.jobs import AT_ONCE, CAN_FORK, is_dagster_to_come, run_job, side_by_side
from finance_assets.cli.session import (
    REFUSED,
    WAITING,
    AnyEntityOption,
    PeriodArgument,
    cause_of,
    log_in,
    opened_books,
    say,
)
from finance_assets.core import periods
from finance_assets.core.voucher import Voucher
from finance_assets.errors import Refused
from finance_assets.reports.formats import as_table

if TYPE_CHECKING:
    from finance_assets.cli.head_start import HeadStart
    from finance_assets.close.run import AskApproval
    from finance_assets.core.books import Books
    from finance_assets.core.entities import Month
    from finance_assets.stores.postgres import Postgres

# How often one month is run again because its books changed while it was being closed.
MOST_RUNS = 5


def close(
    period: PeriodArgument,
    entity: AnyEntityOption = None,
    approve_as: Annotated[
        str | None, typer.Option(help="Approve as this person the generated vouchers that have no doubt.")
    ] = None,
) -> None:
    """Close, in order, every month up to PERIOD that has no current, archived seal."""
    try:
        status = close_through(period, entity, approve_as, ask=sys.stdin.isatty())
    except KeyboardInterrupt:
        say("Interrupted. The close stays requested: run this again, or let Dagster's sensor go on with it.")
        raise
    raise typer.Exit(status)


def close_through(period: int, entity_id: str | None, approve_as: str | None, ask: bool) -> int:
    from finance_assets.close import months
    from finance_assets.core import people
    from finance_assets.core.entities import Month
    from finance_assets.core.entity_register import chosen_entities

    with opened_books() as books, ExitStack() as logins:
        if approve_as:  # first, so that only the approver's entities are chosen
            people.require_role(logins.enter_context(log_in(books, approve_as)), "approver")
        entities = [entity for entity in chosen_entities(books, entity_id) if entity.first_period <= period]
        if not entities:
            raise Refused(f"No entity has books for {periods.label(period)}. See `finance entity list`.")
        due = list(filter(None, (months.first_unsealed(books, entity, period) for entity in entities)))
    is_parallel = CAN_FORK and len(due) > 1 and not (ask and approve_as)
    with ExitStack() as processes:
        begun = {}
        if due and CAN_FORK and is_dagster_to_come():
            from finance_assets.cli.head_start import head_start, load_drivers

            load_drivers(books)
            for month in due[: AT_ONCE if is_parallel else 1]:
                begun[month.entity] = processes.enter_context(head_start(month, Month(month.entity, period)))
        tasks = [
            partial(_close_alone, Month(entity, period), approve_as, ask, begun.get(entity))
            for entity in entities
        ]
        statuses = side_by_side(tasks) if is_parallel else [task() for task in tasks]
    return REFUSED if REFUSED in statuses else max(statuses)


def _close_alone(last: "Month", approve_as: str | None, ask: bool, begun: "HeadStart | None") -> int:
    """One entity's fault does not hold the others."""
    try:
        with opened_books() as books, ExitStack() as logins:
            if not approve_as:
                return _close_entity(books, last, None, begun)
            approver = logins.enter_context(log_in(books, approve_as))
            return _close_entity(books, last, partial(_approve, books, approver, ask), begun)
    except Exception as error:
        say(cause_of(error))
        return REFUSED


def _close_entity(
    books: "Books", last: "Month", ask_approval: "AskApproval | None", begun: "HeadStart | None"
) -> int:
    from finance_assets.close import months
    from finance_assets.close.snapshot import keeps_changing, obstacle
    from finance_assets.seal import seals

    entity = last.entity
    ran: list[Month] = []
    with books.pg.lock(months.busy_lock(entity.entity_id), shared=True):
        if not (begun and begun.has_requested()):
            months.request_close(books.pg, last)
        sealed = filter(seals.is_sealed, seals.month_states(books, entity, last.period))
        for month in months.changed(books, entity, [state.period for state in sealed]):
            run_job("resync", books, month)
        while unsealed := months.first_unsealed(books, entity, last.period):
            if ran.count(unsealed) >= MOST_RUNS:
                raise keeps_changing(unsealed)
            done_ahead = begun.steps_done() if begun and begun.month == unsealed and not ran else ()
            ran.append(unsealed)
            say(f"Closing {unsealed}")
            if waiting := run_job("close", books, unsealed, ask_approval, done_ahead):
                say(waiting)
                return WAITING
    if found := obstacle(books, last):
        say(f"{last} is sealed, but waits: {found}")
        return WAITING
    revision = seals.latest(books, last)
    assert revision
    sys.stdout.write(f"{last} is sealed and archived, revision {revision.revision}: {revision.hash}\n")
    return 0


def _approve(books: "Books", approver: "Postgres", ask: bool, voucher: Voucher) -> bool:
    from finance_assets.vouchers import doubts, review, vouchers

    total = books.major(voucher.total_minor, voucher.currency)
    say(
        f"{voucher.entity}: {voucher.name}, {voucher.line_count:,} lines, {total:,f} {voucher.currency} each side"
    )
    if ask:
        for title, table in review.notes(books, voucher).items():
            say(as_table(table, title=title.capitalize()))
    if doubted := doubts.of_voucher(books, voucher):
        say("\n  ".join(["It needs a look:", *map(str, doubted)]))
    is_wanted = typer.confirm("Approve it?", err=True) if ask else not doubted
    if not is_wanted:
        return False
    try:
        vouchers.approve(approver, [voucher], is_looked_at=ask)
    except Refused:
        # Someone else decided first, or its inputs changed: the step looks again.
        books.pg.call("supersede_stale_vouchers", voucher.entity)
        if vouchers.find(books, str(voucher.id)).status in ("WAITING", "REJECTED"):
            raise
    return True
