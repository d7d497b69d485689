"""The `roles` command."""

from typing import Annotated

import typer

from finance_assets.cli.session import opened_books


def roles(
    entity: Annotated[
        list[str] | None, typer.Option(help="Repeat it for more than one. Without it, all that Postgres has.")
    ] = None,
) -> None:
    """Print the SQL that creates ClickHouse's roles and row policies, for its administrator to run."""
    from finance_assets.core.entity_register import all_entities
    from finance_assets.operations.grants import statements

    if not entity:
        with opened_books() as books:
            entity = [each.entity_id for each in all_entities(books)]
    print("\n".join(f"{statement};" for statement in statements(entity)))
