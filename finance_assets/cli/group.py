"""The `group` commands."""

from typing import Annotated

import typer

from finance_assets.cli import group_close
from finance_assets.cli.group_close import GroupId
from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import AuthorOption, opened_books, period_option, say
from finance_assets.core import periods

app = typer.Typer(help="Groups: a parent and the subsidiaries that it consolidates.", no_args_is_help=True)


@app.command()
def add(
    group_id: GroupId,
    parent: Annotated[str, typer.Option(help="The parent's id.")],
    currency: Annotated[str, typer.Option(help="Of its statements. Default: the parent's.")] = "",
    name: Annotated[str, typer.Option(help="Default: the parent's.")] = "",
    person: AuthorOption = None,
) -> None:
    """Add a group. It starts with its parent's books."""
    from finance_assets.group import register

    with opened_books(author=person) as books:
        group = register.add_group(books, group_id, parent, currency, name)
    print(f"Added {group.group_id}, in {group.currency}, from {periods.label(group.first_period)}.")


@app.command()
def include(
    group_id: GroupId,
    entity: Annotated[str, typer.Argument(metavar="ENTITY")],
    first: Annotated[int, period_option("--from", "It counts from the start of this month.")],
    share: Annotated[str, typer.Option(help="The parent's percentage, above 50.")] = "100",
    investment: Annotated[str, typer.Option(help="The parent's account that holds its cost.")] = "",
    person: AuthorOption = None,
) -> None:
    """Include a subsidiary."""
    from finance_assets.group import intercompany, register

    with opened_books(author=person) as books:
        member = register.include(books, group_id, entity, first, register.parse_share(share), investment)
        group = register.group_named(books, group_id)
    print(f"{member.entity_id} is in {group.group_id}, at {member.share:f}% from {periods.label(first)}.")
    for warning in intercompany.blind_spots(group):
        say(str(warning))


@app.command()
def remove(
    group_id: GroupId,
    entity: Annotated[str, typer.Argument(metavar="[ENTITY]", help="Without it, the whole group.")] = "",
    person: AuthorOption = None,
) -> None:
    """Undo a mistake: take a subsidiary out of every month, or remove a group. It is not for a disposal."""
    from finance_assets.group import register

    with opened_books(author=person) as books:
        register.remove(books, group_id, entity)
    print(f"Removed {entity} from {group_id}, in every month." if entity else f"Removed {group_id}.")


@app.command("list")
def list_groups(format: FormatOption = Format.table) -> None:
    """List the groups, with a row for each member."""
    from finance_assets.group import register

    with opened_books() as books:
        emit(register.listing(register.all_groups(books)), format)


app.command()(group_close.close)
app.command()(group_close.seals)
app.add_typer(group_close.voucher, name="voucher")
