"""The `reconcile` and `statement` commands: what a person decides about a bank's items and imports."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    AccountOption,
    CurrencyOption,
    EntityOption,
    PersonOption,
    log_in,
    opened_books,
    period_option,
    say,
)

if TYPE_CHECKING:
    from finance_assets.core.books import Books
    from finance_assets.reconcile.reconciliation import Reconciliation
    from finance_assets.stores.postgres import Postgres

app = typer.Typer(help="Decide on the items of `finance report reconciliation`.", no_args_is_help=True)
statements = typer.Typer(
    help="List an account's imported statements, or take one back.", no_args_is_help=True
)

Items = Annotated[
    list[str], typer.Argument(metavar="ITEM...", help="As the report's `item` column has them.")
]
Period = Annotated[int, period_option("--to", "The month of the report.")]
Note = Annotated[str, typer.Option(help="Why, for the record.")]


class Rule(StrEnum):
    reference = "reference"
    same_day = "same day"
    amount = "amount"
    person = "person"
    opening = "opening"
    fees = "fees"


def _reconciled(
    books: "Books", entity: str, account: str, currency: str | None, period: int
) -> "Reconciliation":
    from finance_assets.core.entity_register import entity_named
    from finance_assets.reconcile.accounts import bank_account
    from finance_assets.reconcile.reconciliation import reconcile

    return reconcile(books, bank_account(books, entity_named(books, entity), account, currency), period)


@contextmanager
def reconciled(entity: str, account: str, currency: str | None, period: int) -> Iterator["Reconciliation"]:
    with opened_books() as books:
        yield _reconciled(books, entity, account, currency, period)


@contextmanager
def _deciding(
    person: str, entity: str, account: str, currency: str | None, period: int
) -> Iterator[tuple["Postgres", "Reconciliation"]]:
    with opened_books() as books, log_in(books, person) as pg:
        yield pg, _reconciled(books, entity, account, currency, period)


@app.command()
def matches(
    entity: EntityOption,
    account: AccountOption,
    period: Period,
    rule: Annotated[Rule | None, typer.Option(help="Only those that this rule matched.")] = None,
    reference: Annotated[str, typer.Option(help="Only those with this reference.")] = "",
    currency: CurrencyOption = None,
    format: FormatOption = Format.table,
) -> None:
    """List the items that were cleared in a month, each with the rule that matched it."""
    with reconciled(entity, account, currency, period) as view:
        found = view.matched_items(rule=rule or "", reference=reference)
        rows = ({**view.shown(item), "matched_by": item.matched_by} for item in found)
        emit(rows, format, ["side", "date", "reference", "amount", "description", "matched_by", "item"])


@app.command()
def payouts(
    entity: EntityOption,
    account: AccountOption,
    period: Period,
    currency: CurrencyOption = None,
    format: FormatOption = Format.table,
) -> None:
    """List a gateway's payouts, each with the bank's line that it arrived as."""
    from finance_assets.reconcile.payouts import COLUMNS

    with reconciled(entity, account, currency, period) as view:
        emit(view.payouts_shown(), format, COLUMNS)


@app.command()
def match(
    items: Items,
    entity: EntityOption,
    account: AccountOption,
    period: Period,
    person: PersonOption,
    note: Note = "",
    currency: CurrencyOption = None,
) -> None:
    """Match open items whose two sides add up to the same amount."""
    from finance_assets.reconcile import decisions

    with _deciding(person, entity, account, currency, period) as (pg, view):
        decisions.match(pg, view, items, note)
    print("Matched.")


@app.command()
def unmatch(
    items: Items,
    entity: EntityOption,
    account: AccountOption,
    period: Period,
    person: PersonOption,
    note: Note = "",
    currency: CurrencyOption = None,
) -> None:
    """Open items again that were matched in a month. No rule matches them after that."""
    from finance_assets.reconcile import decisions

    with _deciding(person, entity, account, currency, period) as (pg, view):
        decisions.unmatch(pg, view, items, note)
    print("Open again.")


@app.command()
def explain(
    items: Items,
    entity: EntityOption,
    account: AccountOption,
    period: Period,
    person: PersonOption,
    note: Note,
    currency: CurrencyOption = None,
) -> None:
    """Say why items are open. They stay in the report, and no longer raise its warning."""
    from finance_assets.reconcile import decisions

    with _deciding(person, entity, account, currency, period) as (pg, view):
        decisions.explain(pg, view, items, note)
    print("Explained.")


@app.command()
def book(
    entity: EntityOption,
    account: AccountOption,
    period: Period,
    person: PersonOption,
    against: Annotated[str, typer.Option(help="The account of the other side.")],
    item: Annotated[str | None, typer.Argument(help="As the report's `item` column has it.")] = None,
    fees: Annotated[bool, typer.Option("--fees", help="All the open fees, instead of an item.")] = False,
    day: Annotated[
        datetime | None,
        typer.Option("--date", formats=["%Y-%m-%d"], help="Default: the line's, or the last fee's."),
    ] = None,
    party: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    cost_center: str = "",
    currency: CurrencyOption = None,
) -> None:
    """Prepare a voucher for a bank line that the ledger lacks, or for the open fees, and print its id."""
    from finance_assets.reconcile import decisions

    if bool(item) == fees:
        raise typer.BadParameter("Give either an item or --fees.")
    dated = day.date() if day else None
    with _deciding(person, entity, account, currency, period) as (pg, view):
        if item:
            voucher_id = decisions.book(pg, view, item, against, dated, party, cost_center)
        else:
            voucher_id = decisions.book_fees(pg, view, against, dated, party, cost_center)
    say(f"A second person approves with `finance voucher approve {voucher_id} --as USER`.")
    print(voucher_id)


@statements.command("list")
def list_imports(
    entity: EntityOption,
    account: AccountOption,
    with_withdrawn: Annotated[bool, typer.Option("--all", help="Also those that were withdrawn.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """List an account's imports, oldest first, with the lines that each added."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.reconcile import imports

    with opened_books() as books:
        rows = imports.listed(books, entity_named(books, entity), account, with_withdrawn)
    emit(rows, format, imports.COLUMNS + imports.WITHDRAWAL if with_withdrawn else imports.COLUMNS)


@statements.command()
def withdraw(
    import_id: Annotated[str, typer.Argument(metavar="ID", help="As `finance statement list` has it.")],
    reason: Annotated[str, typer.Option(help="Why, for the record.")],
    person: PersonOption,
) -> None:
    """Take an import back, with the decisions that rested on it. It needs an approver."""
    from finance_assets.reconcile import imports

    with opened_books() as books, log_in(books, person) as pg:
        posted = imports.withdraw(books, pg, import_id, reason)
    for voucher in posted:
        say(f"Voucher {voucher} was made of its lines, and stays posted. Reverse it if it is wrong too.")
    print("Withdrawn.")
