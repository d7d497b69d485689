"""Mappings take a chart's accounts to the lines of a scheme."""

from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.schemes import Scheme


def lines_of(books: Books, month: Month, scheme: Scheme) -> dict[str, str]:
    """The line of each account that takes postings and has one."""
    raise NotImplementedError
