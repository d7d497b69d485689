"""The `refresh` command: the hourly job's work on the books, without Dagster."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import typer

from finance_assets.cli.session import REFUSED, AnyEntityOption, cause_of, opened_books, say

if TYPE_CHECKING:
    from finance_assets.core.entities import Entity

ENTITIES_AT_ONCE = 4


def refresh(entity: AnyEntityOption = None) -> None:
    """Prove and add up what has come since the last time, and write finished days ahead of the close."""
    from finance_assets.core.entity_register import chosen_entities

    with opened_books() as books:
        entities = chosen_entities(books, entity)
    with ThreadPoolExecutor(ENTITIES_AT_ONCE) as pool:
        if not all(list(pool.map(_refresh_entity, entities))):
            raise typer.Exit(REFUSED)


def _refresh_entity(entity: "Entity") -> bool:
    """One month's fault does not hold the others."""
    from finance_assets.close import preliminary

    is_done = True
    with opened_books() as books:
        for month in preliminary.months_to_refresh(books, entity):
            try:
                done = preliminary.refresh_month(books, month)
            except Exception as error:
                say(cause_of(error))
                is_done = False
            else:
                ahead = (
                    f", {done.written_ahead:,} of them just written to the bucket"
                    if done.written_ahead
                    else ""
                )
                print(f"{month} is up to date: {done.line_count:,} lines{ahead}\n", end="")
    return is_done
