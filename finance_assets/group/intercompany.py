"""What the members of a group say of each other, and where they disagree."""

from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.money import FunctionalAmount
from finance_assets.group.register import Group
from finance_assets.statements import reading


class Pair(NamedTuple):
    """In the group's currency, with debits positive."""

    entity: str
    other: str
    # What is compared, such as `balances`.
    subject: str
    booked_lcy_minor: FunctionalAmount
    other_booked_lcy_minor: FunctionalAmount
    # What rates and rounding explain.
    translation_lcy_minor: FunctionalAmount
    difference_lcy_minor: FunctionalAmount


def differences(
    books: Books, group: Group, period: int, prove: reading.Prover = reading.prove_all
) -> list[Pair]:
    """The pairs that disagree."""
    raise NotImplementedError
