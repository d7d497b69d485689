"""Reads a group's seals, and whether a month's latest is current."""

from finance_assets.core.books import Books
from finance_assets.group.register import Group


def current_hash(books: Books, group: Group, period: int) -> str | None:
    """Of the month's latest seal, while that is current and archived."""
    return None
