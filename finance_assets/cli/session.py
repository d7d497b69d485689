"""What the commands share: their options, the books, and a person's login."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from finance_assets.core import periods
from finance_assets.errors import Refused
from finance_assets.local.environment import use_embedded_settings
from finance_assets.stores.outages import explain

if TYPE_CHECKING:
    from finance_assets.core.books import Books
    from finance_assets.core.checks import Check
    from finance_assets.settings import Settings
    from finance_assets.stores.postgres import Postgres

REFUSED, WAITING = 1, 3


def _period(text: str) -> int:
    try:
        return periods.parse(text)
    except Refused as refusal:
        raise typer.BadParameter(str(refusal)) from None


def period_option(name: str, help: str, hidden: bool = False) -> Any:
    return typer.Option(name, parser=_period, metavar="YYYY-MM", help=help, hidden=hidden)


PeriodArgument = Annotated[int, typer.Argument(parser=_period, metavar="PERIOD", help="A month, as YYYY-MM.")]
FromOption = Annotated[int | None, period_option("--from", "The first month.")]
ToOption = Annotated[int | None, period_option("--to", "The last month.")]
EntityOption = Annotated[str, typer.Option("--entity", help="The entity's id.")]
AnyEntityOption = Annotated[str | None, typer.Option("--entity", help="Only this entity.")]
AccountOption = Annotated[str, typer.Option("--account", help="The account's code.")]
CurrencyOption = Annotated[
    str | None, typer.Option("--currency", help="Which currency, of an account that holds several.")
]
PersonOption = Annotated[str, typer.Option("--as", help="Your own login.")]
AuthorOption = Annotated[str | None, typer.Option("--as", help="Your own login, for the log.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Check everything and save nothing.")]


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")  # one write, so that processes do not mix their lines


def settings() -> "Settings":
    from finance_assets.settings import load_settings

    use_embedded_settings()
    return load_settings()


@contextmanager
def opened_books(*, for_reports: bool = False, author: str | None = None) -> Iterator["Books"]:
    """What is changed is logged as the author's, who must log in, or else as the system user's."""
    from finance_assets.core import log, people
    from finance_assets.core.books import open_books

    with open_books(settings(), for_reports=for_reports) as books, ExitStack() as logins:
        if author is not None:
            person = logins.enter_context(log_in(books, author))
            is_approver = "approver" in people.roles_of(books.pg, author.lower())
            people.require_role(person, "approver" if is_approver else "preparer")
        log.act_for(books.pg, author.lower() if author else log.system_user())
        yield books.also_telling(_tell_repair)


def _tell_repair(check: "Check") -> None:
    if check.is_repair:
        say(str(check.repair_notice()))


@contextmanager
def log_in(books: "Books", person: str) -> Iterator["Postgres"]:
    """Meanwhile, the books find nothing of an entity for which the person has no role."""
    before = books.person
    with _connection_of(books, person) as books.person:
        try:
            yield books.person
        finally:
            books.person = before


def _connection_of(books: "Books", person: str) -> "Postgres":
    import psycopg

    if not person.strip():
        raise Refused("Name a person's login.")
    try:
        return books.log_in(person)
    except psycopg.OperationalError as error:
        if "no password supplied" not in str(error):
            raise
        if not sys.stdin.isatty():
            raise Refused(
                f"There is no password for {person}. Check the name with `finance user list`, "
                "and put the password in PGPASSWORD or your Postgres password file."
            ) from None
    return books.log_in(person, _typed_password(person))


@cache
def _typed_password(person: str) -> str:
    return str(typer.prompt(f"Password of {person}", hide_input=True, err=True))


def cause_of(error: Exception) -> str:
    """In words for a user. An error that is a defect of ours is raised again."""
    if not (cause := explain(error)):
        raise error
    return str(cause)
