"""The `change` commands, for imports that wait for a second person, and `log`."""

from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    AnyEntityOption,
    FromOption,
    PersonOption,
    ToOption,
    log_in,
    opened_books,
    say,
)
from finance_assets.reports.formats import MOST_TABLE_ROWS

if TYPE_CHECKING:
    from finance_assets.core.changes import Effect

app = typer.Typer(help="Changes to rules and charts that wait for approval.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="NUMBER", min=1, max=2**63 - 1)]
CHANGES_SHOWN = 50
LOG_ROWS_SHOWN = 1000


def show_effect(effect: "Effect", most_rows: int = MOST_TABLE_ROWS) -> None:
    if rows := effect.table(most_rows):
        emit(rows, columns=[column for column in rows[0] if any(row[column] for row in rows)])
    if hidden := len(effect.changes) - len(rows):
        print(
            f"And {hidden:,} more. --dry-run lists up to {MOST_TABLE_ROWS:,}, and `finance log` all that is saved."
        )
    if effect.stale_seals:
        print(f"Seals that go stale, until their months are closed again: {', '.join(effect.stale_seals)}.")


@app.command("list")
def list_changes(format: FormatOption = Format.table) -> None:
    """List the changes that wait."""
    from finance_assets.posting import proposals

    columns = ["id", "kind", "target", "file", "proposed_by", "proposed_at"]
    with opened_books() as books:
        waiting = [proposal._asdict() for proposal in proposals.waiting(books)]
    emit([{name: row[name] for name in columns} for row in waiting], format, columns)


@app.command()
def show(number: Number) -> None:
    """Show a change's old and new values, and the seals that it would make stale."""
    from finance_assets.posting import proposals

    with opened_books() as books:
        show_effect(proposals.effect_of(books, proposals.numbered(books, number)))


@app.command()
def approve(number: Number, person: PersonOption) -> None:
    """Approve another person's change, which then takes effect."""
    from finance_assets.posting import proposals

    with opened_books() as books, log_in(books, person) as approver:
        show_effect(proposals.approve(books, approver, number))
    print(f"Change {number} is approved and in force.")


@app.command()
def reject(number: Number, person: PersonOption, reason: str = "") -> None:
    """Reject a change, or withdraw your own."""
    from finance_assets.posting import proposals

    with opened_books() as books, log_in(books, person) as login:
        proposals.reject(login, number, reason)
    print(f"Change {number} is rejected.")


def log(
    entity: AnyEntityOption = None,
    first: FromOption = None,
    last: ToOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Show who changed what and when, newest first, with old and new values."""
    from finance_assets.core.log import entries

    limit = LOG_ROWS_SHOWN if format == Format.table else None
    with opened_books() as books:
        rows = entries(books, entity, first, last, limit)
    emit(rows, format)
    if len(rows) == limit:
        say(f"These are the latest {limit:,} rows. --format csv gives them all.")
