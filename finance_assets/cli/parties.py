"""The `party` commands. No refusal repeats what was typed, which may be a tax id."""

import re
import sys
from typing import Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import PersonOption, log_in, opened_books

app = typer.Typer(help="Who the parties are. It needs the privacy role, and is logged.", no_args_is_help=True)


def _number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,19}", text) or int(text) >= 2**63:
        raise typer.BadParameter("Give the party's number. `finance party find` gives that of a tax id.")
    return int(text)


Party = Annotated[int, typer.Argument(parser=_number, metavar="PARTY", help="Its number.")]
TaxId = Annotated[
    str | None, typer.Argument(help="Asked for if left out, which keeps it out of the shell's history.")
]


@app.command()
def find(person: PersonOption, tax_id: TaxId = None, format: FormatOption = Format.table) -> None:
    """The number and the name of the party that has a tax id."""
    from finance_assets.parties.register import Register

    with opened_books() as books, log_in(books, person) as login:
        register = Register(books, login)
        emit([register.find(tax_id or typer.prompt("Tax id", err=True))], format)


@app.command()
def show(
    party: Party,
    person: PersonOption,
    blocked: Annotated[
        bool, typer.Option("--blocked", help="Even after erasure, for a legal duty. It is logged as such.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """All that the register holds of a party."""
    from finance_assets.parties.register import Register

    with opened_books() as books, log_in(books, person) as login:
        emit([Register(books, login).show(party, blocked)], format)


@app.command()
def correct(party: Party, person: PersonOption, tax_id: TaxId = None) -> None:
    """Replace a party's mistyped tax id. Its number and its lines stay."""
    from finance_assets.parties.register import Register

    with opened_books() as books, log_in(books, person) as login:
        Register(books, login).correct(party, tax_id or typer.prompt("Tax id", err=True))
    print(f"The tax id of party {party} is corrected.")


@app.command()
def erase(party: Party, person: PersonOption) -> None:
    """Remove a party's contact data now, and block its name and tax id until they are purged."""
    from finance_assets.parties import register

    with opened_books() as books, log_in(books, person) as login:
        if sys.stdin.isatty():
            typer.confirm("Erasure cannot be undone. Go on?", abort=True, err=True)
        last_booked, years = register.erase(login, party), books.settings.retention_years
    purge = (
        f"{years} year(s) after its last entry, now that of {last_booked}" if last_booked else "within a day"
    )
    print(
        f"The contact data of party {party} is removed. Its name and tax id are blocked, and purged {purge}."
    )
