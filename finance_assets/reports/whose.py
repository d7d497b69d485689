"""Whose figures a report is asked for."""

from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import entity_named
from finance_assets.group.register import Group, group_named


def entity_or_group(books: Books, entity_id: str, group_id: str) -> tuple[Entity, Group | None]:
    """A group comes with its parent."""
    if not group_id:
        return entity_named(books, entity_id), None
    group = group_named(books, group_id)
    return group.parent, group
