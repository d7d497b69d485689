"""Which part of an entry is a flow of cash, and on which line. docs/cash-flows.md has the rule, with examples."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from finance_assets.core.schemes import Scheme
from finance_assets.statements.history import CASH, FX_ON_CASH

EXCHANGE = "exchange_differences"
OPERATING, ACTIVITIES = "operating", ("operating", "investing", "financing")


class Side(NamedTuple):
    """The debits or the credits of one account in an entry."""

    account: str
    other: str
    is_debit: bool
    # Of cash only: it changes what a balance is worth, and no money moves.
    is_revaluation: bool = False


class Part(NamedTuple):
    """Money in is positive."""

    account: str
    other: str
    line: str
    minor: int


Entry = Counter[Side]


class CashRule:
    def __init__(self, scheme: Scheme, lines: Mapping[str, str]) -> None:
        self.scheme, self.lines = scheme, lines
        self.cash = {account for account, line in lines.items() if line == CASH}
        self.exchange = {account for account, line in lines.items() if line == EXCHANGE}
        self._activities = {line: each for each in ACTIVITIES for line in scheme.under("flows", each)}
        self._when_received = {line.code: line.when_received or line.code for line in scheme.parts["flows"]}

    def parts(self, entry: Entry, is_reversal: bool = False) -> list[Part]:
        """They add up to what a balanced entry does to cash. A reversal's undo those of its original."""
        if is_reversal:
            original = Entry({side._replace(is_debit=not side.is_debit): n for side, n in entry.items()})
            return [part._replace(minor=-part.minor) for part in self.parts(original)]
        sides = sorted((side, minor) for side, minor in entry.items() if minor)
        moved = {
            side: minor for side, minor in sides if side.account in self.cash and not side.is_revaluation
        }
        against = {side: minor for side, minor in sides if side not in moved}
        revalued = [
            Part(side.account, "", FX_ON_CASH, minor if side.is_debit else -minor)
            for side, minor in against.items()
            if side.account in self.cash
        ]
        credited = sum(minor for side, minor in against.items() if not side.is_debit)
        self._set_off(against, max(credited - _received(moved), 0))
        return [*revalued, *self._classed({side: minor for side, minor in against.items() if minor})]

    def _flow(self, side: Side) -> str:
        line = self.lines[side.account]
        return FX_ON_CASH if line == CASH else self.scheme.mappable[line].flow

    def _set_off(self, against: dict[Side, int], without_cash: int) -> None:
        """Takes what moved no cash off both sides, starting with the lines that most likely belong together."""

        def activity(side: Side) -> str:
            return self._activities.get(self._flow(side), OPERATING)

        likenesses: list[Callable[[Side], Hashable]] = [
            lambda side: side.account in self.cash or side.account in self.exchange or side,
            lambda side: (self._flow(side), against[side]),
            lambda side: against[side],
            self._flow,
            activity,
            lambda side: activity(side) == OPERATING,
            lambda side: True,
        ]
        for likeness in likenesses:
            if not without_cash:
                return
            for debits, credits in _alike(filter(against.get, against), likeness):
                while without_cash and debits and credits:
                    minor = min(without_cash, against[debits[0]], against[credits[0]])
                    without_cash -= minor
                    for queue in (debits, credits):
                        against[queue[0]] -= minor
                        if not against[queue[0]]:
                            queue.popleft()

    def _classed(self, against: dict[Side, int]) -> Iterator[Part]:
        """An exchange difference is a part of what was settled with it. Alone, it is one on the cash itself."""
        settled = [side for side in against if side.account not in self.exchange]
        largest = max(settled, key=against.__getitem__, default=None)
        for side, minor in against.items():
            like = largest if side.account in self.exchange else side
            line = self._flow(like) if like else FX_ON_CASH
            if like and not like.is_debit:
                line = self._when_received[line]
            yield Part(side.account, side.other, line, -minor if side.is_debit else minor)


def _received(moved: dict[Side, int]) -> int:
    """The debits of cash, less transfers: those that another cash account gave, to the unit."""
    received = 0
    for debits, credits in _alike(moved, moved.__getitem__):
        for debit in debits:
            if giver := next((credit for credit in credits if credit.account != debit.account), None):
                credits.remove(giver)
            else:
                received += moved[debit]
    return received


def _alike(
    sides: Iterable[Side], likeness: Callable[[Side], Hashable]
) -> Iterable[tuple[deque[Side], deque[Side]]]:
    """The debits and the credits of each kind."""
    kinds: dict[Hashable, tuple[deque[Side], deque[Side]]] = defaultdict(lambda: (deque(), deque()))
    for side in sides:
        kinds[likeness(side)][not side.is_debit].append(side)
    return kinds.values()
