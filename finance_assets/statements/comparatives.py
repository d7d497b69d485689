"""The figures of the year before the books start, as they were published."""

from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.schemes import Scheme


def of(books: Books, entity: Entity, scheme: Scheme) -> dict[str, dict[str, int]]:
    return {}
