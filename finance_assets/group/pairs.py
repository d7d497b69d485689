"""Cancels what each pair of members booked with each other, and keeps what is left."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.money import FunctionalAmount
from finance_assets.group import matching, subsidiaries
from finance_assets.group.elimination import BALANCES, EXCHANGE, PAYMENTS, TRANSACTIONS
from finance_assets.group.exchange import Exchange
from finance_assets.group.matching import Claim, Dealing
from finance_assets.group.subsidiaries import Subsidiary
from finance_assets.messages import translatable
from finance_assets.statements.history import FX_ON_CASH, RETAINED, Cause, Flow, History, Movement
from finance_assets.statements.translation import DIFFERENCES, RESERVE

OF_BALANCES, OF_TRANSACTIONS = translatable("balances"), translatable("transactions")
OF_INVESTMENT = translatable("investment")
# The line on which each subject's differences stand.
LINES = {OF_BALANCES: BALANCES, OF_INVESTMENT: BALANCES, OF_TRANSACTIONS: TRANSACTIONS}


class Pair(NamedTuple):
    """In the group's currency, with debits positive. The two sides add up to the last three."""

    entity: str
    other: str
    # Balances at the month's end, transactions since both joined, or an investment against equity.
    subject: str
    booked_lcy_minor: FunctionalAmount
    other_booked_lcy_minor: FunctionalAmount
    # What rates and rounding explain.
    translation_lcy_minor: FunctionalAmount
    # What the group's own vouchers have taken elsewhere.
    settled_lcy_minor: FunctionalAmount
    difference_lcy_minor: FunctionalAmount


class Holding(NamedTuple):
    """A month's change in a balance with another member that is owed in a foreign currency."""

    period: int
    account: str
    other: str
    currency: str
    minor: int
    lcy_minor: int


class Side(NamedTuple):
    """A member's history after its eliminations were set aside: in its own currency, and as the group counts it."""

    own: History
    counted: History
    joined: int
    holdings: Sequence[Holding]
    # None for the parent.
    owned: Subsidiary | None = None

    @property
    def id(self) -> str:
        return self.own.owner.id

    @property
    def currency(self) -> str:
        return self.own.owner.currency


@dataclass
class Cancelled:
    movements: list[Movement] = field(default_factory=list)
    flows: list[Flow] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)


@dataclass
class _Said:
    """What one member says of another."""

    claims: list[Claim] = field(default_factory=list)
    # By line: as it was booked, and as it was translated, by month.
    dealings: dict[str, list[Dealing]] = field(default_factory=lambda: defaultdict(list))
    worth: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))


def cancelled(sides: Sequence[Side], exchange: Exchange) -> Cancelled:
    """The members together, the parent first."""
    found, parent = Cancelled(), sides[0].id
    said = {side.id: _said_by(side, parent, exchange) for side in sides}
    for side in sides:
        found.movements += (each for each in side.counted.movements if not _is_aside(each))
        found.flows += (each for each in side.counted.flows or [] if not _is_aside(each))
        found.pairs += _without_cost(side, parent)
    for one, other in combinations(sides, 2):
        if other.id in said[one.id] or one.id in said[other.id]:
            pair = _Pairing(one, other, said[one.id][other.id], said[other.id][one.id], exchange)
            pair.cancel_balances(found)
            pair.cancel_transactions(found)
            pair.cancel_payments(found)
    return found


def settled(pairs: Sequence[Pair], vouchers: Sequence[Movement]) -> list[Pair]:
    """A voucher names no pair. So a line's differences are settled together, once vouchers bring that line to zero."""
    taken, left = Counter[str](), Counter[str]()
    for each in vouchers:
        taken[each.line] -= each.minor
    for pair in pairs:
        left[LINES[pair.subject]] += pair.difference_lcy_minor
    found = [
        pair._replace(settled_lcy_minor=pair.difference_lcy_minor, difference_lcy_minor=0)
        if 0 != taken[LINES[pair.subject]] == left[LINES[pair.subject]]
        else pair
        for pair in pairs
    ]
    for subject in (OF_BALANCES, OF_TRANSACTIONS):
        if (minor := taken[LINES[subject]]) not in (0, left[LINES[subject]]):
            found.append(Pair("", "", subject, 0, 0, 0, minor, -minor))
    return found


def _is_aside(each: Movement | Flow) -> bool:
    return bool(each.other) and each.line in (BALANCES, TRANSACTIONS, PAYMENTS)


def _said_by(side: Side, parent: str, exchange: Exchange) -> Mapping[str, _Said]:
    said: dict[str, _Said] = defaultdict(_Said)
    booked: list[Movement | Flow] = [*side.own.movements, *(side.own.flows or [])]
    counted: list[Movement | Flow] = [*side.counted.movements, *(side.counted.flows or [])]
    owed_on = set()
    for each in filter(_is_aside, booked):
        if each.line == BALANCES:
            said[each.other].claims.append(Claim(each.period, side.currency, each.minor))
            owed_on.add((each.account, each.other))
        elif each.minor:
            said[each.other].dealings[each.line].append(
                Dealing(each.period, side.id, side.currency, each.minor)
            )
    for held in side.holdings:
        if (held.account, held.other) in owed_on:
            said[held.other].claims += [
                Claim(held.period, held.currency, held.minor),
                Claim(held.period, side.currency, -held.lcy_minor),
            ]
    if owned := side.owned:
        parents: dict[int, Fraction] = defaultdict(Fraction)
        for dealing in subsidiaries.dealings_with_owners(side.own):
            parents[dealing.period] += subsidiaries.parents_part(owned, dealing, exchange)
        for period, minor in parents.items():
            said[parent].dealings[TRANSACTIONS].append(Dealing(period, side.id, owned.parent_currency, minor))
    for each in filter(_is_aside, counted):
        said[each.other].worth[each.line][each.period] += each.minor
    return said


def _without_cost(side: Side, parent: str) -> Iterator[Pair]:
    for each in side.counted.movements:
        if (each.line, each.cause) == (BALANCES, Cause.ACQUIRED) and each.minor:
            yield Pair(parent, side.id, OF_INVESTMENT, 0, each.minor, 0, 0, each.minor)


@dataclass(frozen=True)
class _Pairing:
    one: Side
    other: Side
    one_says: _Said
    other_says: _Said
    exchange: Exchange

    def cancel_balances(self, found: Cancelled) -> None:
        """A balance in a foreign currency that its member has not revalued yet is revalued here, in profit."""
        months = periods.between(max(self.one.joined, self.other.joined), self.one.own.last)
        claims, worth = [*self.one_says.claims, *self.other_says.claims], self._worth(BALANCES)
        booked, before = 0, Counter[str]()
        for period, gap in zip(
            months, matching.unmatched_balances(claims, months, self.exchange), strict=True
        ):
            booked += worth[period]
            now = Counter({BALANCES: gap})
            if rest := booked - gap:
                currencies = (self.one.currency, self.other.currency)
                is_rounding = abs(rest) <= matching.rounding(currencies, period, self.exchange)
                now[DIFFERENCES if is_rounding else EXCHANGE] = rest
            is_opening = period < self.exchange.first_period
            for line, in_opening in ((BALANCES, BALANCES), (DIFFERENCES, RESERVE), (EXCHANGE, RETAINED)):
                change = now[line] - before[line]
                found.movements.append(Movement(period, "", "", in_opening if is_opening else line, change))
            before = now
        found.pairs += self._row(OF_BALANCES, before[BALANCES])

    def cancel_transactions(self, found: Cancelled) -> None:
        worth, added = self._worth(TRANSACTIONS), self._unmatched(TRANSACTIONS)
        for period in sorted({*worth, *added}):
            found.movements += [
                Movement(period, "", "", TRANSACTIONS, added[period]),
                Movement(period, "", "", EXCHANGE, worth[period] - added[period]),
            ]
        found.pairs += self._row(OF_TRANSACTIONS, added.total())

    def cancel_payments(self, found: Cancelled) -> None:
        worth, added = self._worth(PAYMENTS), self._unmatched(PAYMENTS)
        for period in sorted({*worth, *added}):
            found.flows += [
                Flow(period, "", "", PAYMENTS, added[period]),
                Flow(period, "", "", FX_ON_CASH, worth[period] - added[period]),
            ]

    def _worth(self, line: str) -> Counter[int]:
        both = Counter(self.one_says.worth[line])
        both.update(self.other_says.worth[line])
        return both

    def _unmatched(self, line: str) -> Counter[int]:
        dealings = [*self.one_says.dealings[line], *self.other_says.dealings[line]]
        return matching.unmatched_dealings(dealings, self.one.currency, self.other.currency, self.exchange)

    def _row(self, subject: str, difference: int) -> Iterator[Pair]:
        booked, others = (said.worth[LINES[subject]].total() for said in (self.one_says, self.other_says))
        if booked or others or difference:
            rest = booked + others - difference
            yield Pair(self.one.id, self.other.id, subject, booked, others, rest, 0, difference)
