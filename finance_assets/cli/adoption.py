"""The `adoption` commands."""

import typer

from finance_assets.cli.session import EntityOption, PersonOption, log_in, opened_books

app = typer.Typer(help="Finish adopting an existing ledger.", no_args_is_help=True)


@app.command()
def confirm(entity: EntityOption, person: PersonOption) -> None:
    """Declare that the entity's earlier vouchers are all imported, or that it has none."""
    from finance_assets.core.entity_register import entity_named

    with opened_books() as books, log_in(books, person) as approver:
        entity_id = entity_named(books, entity).entity_id
        approver.call("confirm_adoption", entity_id)
    print(f"The earlier vouchers of {entity_id} are confirmed. Its months can be closed.")
