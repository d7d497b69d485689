"""The `rebuild` command."""

from typing import Annotated

import typer

from finance_assets.cli.jobs import run_job
from finance_assets.cli.session import REFUSED, FromOption, ToOption, log_in, opened_books, say
from finance_assets.core import periods
from finance_assets.errors import Refused


def rebuild(
    first: FromOption = None,
    last: ToOption = None,
    reason: Annotated[
        str | None,
        typer.Option(
            "--accept-restore", metavar="REASON", help="Go on from a Postgres that was found behind."
        ),
    ] = None,
    person: Annotated[str | None, typer.Option("--as", help="The approver who accepts that.")] = None,
) -> None:
    """Restore ClickHouse from Postgres and the bucket: after a resync, a gap, or its total loss."""
    from finance_assets.close import months, steps
    from finance_assets.close.run import CloseRun
    from finance_assets.core.entity_register import all_entities
    from finance_assets.operations import recovery
    from finance_assets.stores import shortfall

    scope = " in those months" if first or last else ""
    first, last, status = first or 0, last or 999912, 0
    if first > last:
        raise typer.BadParameter("--from is later than --to.")
    if (reason is None) != (person is None):
        raise typer.BadParameter("--accept-restore and --as go together.")
    with opened_books() as books:
        if person is not None:
            with log_in(books, person) as approver:
                approver.call("accept_restore", reason)
        left = []
        for period, is_copied in recovery.restore_replica(books, first, last, say):
            if is_copied:
                say(f"Copied the transactions of {periods.label(period)}")
            else:
                left.append(periods.label(period))
        for entity in all_entities(books):
            through = min(last, recovery.last_period(books, entity))
            wanted = periods.between(max(first, entity.first_period), through)
            for month in months.changed(books, entity, wanted):
                say(f"Rebuilding {month}")
                try:
                    if month.period <= periods.current():
                        run_job("resync", books, month)
                    else:  # Dagster has no partition for it yet
                        run = CloseRun(books)
                        steps.prove_lines(run, month)
                        steps.prove_balances(run, month)
                except Refused as refusal:
                    say(str(refusal))
                    status = REFUSED
        if obstacle := shortfall.obstacle(books.pg):
            raise Refused(obstacle)
    if status and left:
        say(f"{', '.join(left)} still take payments. Resync the table in your CDC, then run this again.")
    if not status:
        print(f"ClickHouse agrees with Postgres and the seals{scope}.")
    raise typer.Exit(status)
