"""The group's own vouchers, for fair values, unrealised margins and the like. Their lines name lines of the scheme."""

from finance_assets.core.books import Books
from finance_assets.core.schemes import Scheme
from finance_assets.group.register import Group
from finance_assets.statements.history import Movement


def movements(books: Books, group: Group, scheme: Scheme, through: int) -> list[Movement]:
    """Of those that are posted, in the group's currency, with no entity or account. Each month's add up to zero."""
    return []
