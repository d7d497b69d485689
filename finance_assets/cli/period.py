"""The `period` commands."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.session import EntityOption, PeriodArgument, PersonOption, log_in, opened_books, say
from finance_assets.core import periods

if TYPE_CHECKING:
    from finance_assets.core.books import Books
    from finance_assets.core.entities import Month

app = typer.Typer(help="Move months between OPEN, CLOSING and CLOSED.", no_args_is_help=True)


@app.command()
def finalize(
    period: PeriodArgument,
    entity: EntityOption,
    person: PersonOption,
    seal: Annotated[
        str | None, typer.Option(help="The hash of the seal that you read. No other is signed off.")
    ] = None,
) -> None:
    """Sign off the sealed months up to PERIOD, for good, and print the last seal's hash."""
    from finance_assets.close import months

    with opened_books() as books, log_in(books, person) as approver:
        month = _month(books, entity, period)
        seal_hash = months.finalize(books, approver, month, seal and seal.strip().lower())
    say(f"{month} is CLOSED. Keep this hash outside the system; it vouches for every month up to it:")
    print(seal_hash)


@app.command()
def reopen(period: PeriodArgument, entity: EntityOption, person: PersonOption) -> None:
    """Let a month that is not finalised, and those after it, take payments again. Their seals go stale."""
    from finance_assets.close import months

    with opened_books() as books, log_in(books, person) as approver:
        reopened = months.reopen(approver, _month(books, entity, period))
    print(f"Open again: {', '.join(map(periods.label, reopened))}.")


@app.command()
def carry(
    period: PeriodArgument,
    entity: EntityOption,
    person: Annotated[str | None, typer.Option("--as", help="Your own login, for the log.")] = None,
) -> None:
    """Move every payment still pending up to PERIOD into the month after. Its old id still settles it."""
    from finance_assets.close import months

    with opened_books() as books, ExitStack() as logins:
        pg = logins.enter_context(log_in(books, person)) if person else books.pg
        carried = months.carry_pending(pg, _month(books, entity, period))
    print(f"Carried {carried:,} pending payment(s) into {periods.label(periods.shift(period, 1))}.")


def _month(books: "Books", entity: str, period: int) -> "Month":
    from finance_assets.core.entities import Month
    from finance_assets.core.entity_register import entity_named

    return Month(entity_named(books, entity), period)
