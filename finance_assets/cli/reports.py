"""The `report` commands."""

from enum import StrEnum
from typing import Annotated

import typer

from finance_assets.cli.bank import reconciled
from finance_assets.cli.output import Format, FormatOption, as_table, emit
from finance_assets.cli.session import (
    AccountOption,
    CurrencyOption,
    EntityOption,
    FromOption,
    opened_books,
    period_option,
    say,
)

app = typer.Typer(help="Reports. Each first brings the changed months up to date.", no_args_is_help=True)


class Detail(StrEnum):
    party = "party"


@app.command("trial-balance")
def trial_balance(
    entity: EntityOption,
    last: Annotated[int, period_option("--to", "The last month.")],
    first: FromOption = None,
    by: Annotated[Detail | None, typer.Option(help="A row for each party of the by_party accounts.")] = None,
    after_closing: Annotated[
        bool, typer.Option("--after-closing", help="Count the closing vouchers.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """Opening, debits, credits and closing by account, from the start of the fiscal year or --from."""
    from finance_assets.ledger.entities import entity_named
    from finance_assets.reports import trial_balance as reports

    with opened_books() as books:
        report = reports.trial_balance(books, entity_named(books, entity), first, last, after_closing)
        for failure in report.stale:
            say(str(failure))
        if format != Format.table:
            say(report.standing)
        columns = reports.COLUMNS + ["party"] * bool(by)
        emit(report.rows(by_party=bool(by)), format, columns, f"{report.title}\n{report.standing}")


@app.command()
def reconciliation(
    entity: EntityOption,
    account: AccountOption,
    last: Annotated[int, period_option("--to", "The month at whose end the items are open.")],
    first: FromOption = None,
    currency: CurrencyOption = None,
    format: FormatOption = Format.table,
) -> None:
    """The items open between an account and its bank statements, and the two balances."""
    with reconciled(entity, account, currency, last) as view:
        say(as_table(view.tie()))
        items = (view.shown(item) for item in view.open_items() if item.side != "opening")
        emit(items, format, ["side", "date", "reference", "amount", "description", "note", "item"])
