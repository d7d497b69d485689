"""The `wallet`, `rule` and `schedule` commands."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

import typer

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import (
    AccountOption,
    AnyEntityOption,
    EntityOption,
    opened_books,
    period_option,
)
from finance_assets.core import periods
from finance_assets.errors import Refused

wallet = typer.Typer(help="The funds that parties can spend.", no_args_is_help=True)
rule = typer.Typer(help="The rules that turn an amount into legs.", no_args_is_help=True)
schedule = typer.Typer(help="Accruals, depreciation, provisions and income tax.", no_args_is_help=True)


@wallet.command("open")
def open_wallets(entity: EntityOption, account: AccountOption) -> None:
    """Open a wallet for each party that the imported opening balances have on an account."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.posting import wallets

    with opened_books() as books:
        print(f"Opened {wallets.open_from_opening(books, entity_named(books, entity), account):,} wallet(s).")


@wallet.command()
def show(
    party: Annotated[int, typer.Argument(max=2**63 - 1)],
    entity: EntityOption,
    format: FormatOption = Format.table,
) -> None:
    """Show a party's wallets."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.posting import wallets

    with opened_books() as books:
        emit(wallets.listing(books, entity_named(books, entity), party, limit=1000), format)


@wallet.command()
def check(entity: AnyEntityOption = None) -> None:
    """Expire the holds that are due, and compare every wallet with its lines."""
    from finance_assets.core.entity_register import chosen_entities
    from finance_assets.posting import wallets

    with opened_books() as books:
        wallets.expire_holds(books)
        if rows := [
            row for each in chosen_entities(books, entity) for row in wallets.differences(books, each)
        ]:
            emit(rows)
            raise Refused("These wallets differ from their lines. Debits are positive.")
    print("Every wallet matches its lines.")


@rule.command("list")
def list_rules(entity: EntityOption, format: FormatOption = Format.table) -> None:
    """List each rule's parts, from each day on which it changes."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.posting import rules

    with opened_books() as books:
        emit(rules.listing(books, entity_named(books, entity)), format)


@rule.command("try")
def try_rule(
    name: str,
    amount: Annotated[str, typer.Argument(help="In major units, such as 1500.50.")],
    entity: EntityOption,
    currency: str | None = None,
    day: Annotated[
        datetime | None, typer.Option("--date", formats=["%Y-%m-%d"], help="Default: today.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Show the legs that a rule makes of an amount. Nothing is posted."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.posting import rules

    try:
        exact = Decimal(amount)
    except ArithmeticError:
        raise typer.BadParameter(f"{amount} is not an amount such as 1500.50.") from None
    with opened_books() as books:
        emit(
            rules.try_rule(
                books, entity_named(books, entity), name, exact, currency, day.date() if day else None
            ),
            format,
        )


@schedule.command("list")
def list_schedules(
    entity: EntityOption,
    period: Annotated[int | None, period_option("--to", "Default: this month.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the schedules, with what each books in a month and up to it."""
    from finance_assets.core.entity_register import entity_named
    from finance_assets.posting import schedules

    with opened_books() as books:
        emit(schedules.listing(books, entity_named(books, entity), period or periods.current()), format)
