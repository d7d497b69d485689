"""Turns the members' histories into the group's, by IFRS 10."""

from finance_assets.core.books import Books
from finance_assets.core.schemes import Scheme
from finance_assets.group.register import Group
from finance_assets.statements import reading
from finance_assets.statements.history import History


def consolidate(
    books: Books,
    group: Group,
    period: int,
    scheme: Scheme,
    wanted: reading.Wanted,
    prove: reading.Prover = reading.prove_all,
) -> History:
    raise NotImplementedError
