"""A month's payments, added up by the two accounts between which they move. Balances by account do not tell that."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from finance_assets.stores.postgres import Postgres


class Pair(NamedTuple):
    debit_account: str
    credit_account: str
    is_reversal: bool
    # Only a party that names an entity is told apart, and only its payments have a day of the month and a cost centre.
    debit_party: int
    credit_party: int
    day: int
    centre: str
    lcy_minor: int


class Pairs(NamedTuple):
    # Those that named an entity when these were added up.
    parties: list[int]
    totals: list[Pair]

    def plus(self, added: Iterable[Pair]) -> "Pairs":
        sums = Counter[Pair]()
        for pair in (*self.totals, *added):
            sums[pair._replace(lcy_minor=0)] += pair.lcy_minor
        return Pairs(self.parties, [pair._replace(lcy_minor=minor) for pair, minor in sums.items()])


def pair_in(row: Any) -> Pair:
    """Of a statement's row, which may have other columns too."""
    return Pair(*(getattr(row, name) for name in Pair._fields))


def from_stored(stored: list[Any] | None) -> Pairs | None:
    return Pairs(stored[0], [Pair(*pair) for pair in stored[1]]) if stored else None


def entities_parties(pg: Postgres) -> list[int]:
    return [row.party for row in pg.rows("proof/pairs/entities_parties")]
