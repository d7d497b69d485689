"""The `rebuild` command."""

import typer

from finance_assets.cli.jobs import run_job
from finance_assets.cli.session import REFUSED, FromOption, ToOption, opened_books, say
from finance_assets.errors import Refused
from finance_assets.ledger import periods


def rebuild(first: FromOption = None, last: ToOption = None) -> None:
    """Restore ClickHouse from Postgres and the bucket: after a resync, a gap, or its total loss."""
    from finance_assets.ledger import months, recovery
    from finance_assets.ledger.entities import all_entities

    scope = " in those months" if first or last else ""
    first, last, status = first or 0, last or 999912, 0
    if first > last:
        raise typer.BadParameter("--from is later than --to.")
    with opened_books() as books:
        left = []
        for period, is_copied in recovery.restore_replica(books, first, last):
            if is_copied:
                say(f"Copied the transactions of {periods.label(period)}")
            else:
                left.append(periods.label(period))
        for entity in all_entities(books):
            wanted = periods.between(max(first, entity.first_period), min(last, periods.current()))
            for month in months.changed(books, entity, wanted):
                say(f"Rebuilding {month}")
                try:
                    run_job("resync", books, month)
                except Refused as refusal:
                    say(str(refusal))
                    status = REFUSED
    if status and left:
        say(f"{', '.join(left)} still take payments. Resync the table in your CDC, then run this again.")
    if not status:
        print(f"ClickHouse agrees with Postgres and the seals{scope}.")
    raise typer.Exit(status)
