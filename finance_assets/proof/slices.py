"""Splits a sum by party into queries that each fit in memory."""

from collections.abc import Iterator
from typing import NamedTuple

POSITIONS_PER_SLICE = 3_000_000


class Slice(NamedTuple):
    """The parameters of `proof/slices/in_slice`: a share of the parties of some accounts, or else of all."""

    only: list[str]
    slices: int = 1
    slice: int = 0


def slices_of(positions: dict[str, int]) -> Iterator[Slice]:
    """Given each account's number of rows. One with many is taken alone, and the others together."""
    large = [account for account, count in positions.items() if count > POSITIONS_PER_SLICE // 10]
    small = [account for account in positions if account not in large]
    for accounts in filter(None, [*([account] for account in large), small]):
        slices = 1 + sum(positions[account] for account in accounts) // POSITIONS_PER_SLICE
        yield from (Slice(accounts, slices, number) for number in range(slices))
