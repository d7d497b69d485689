"""What each payout's fees come to, and which lines clear them. Nothing here needs a server."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

# How long after the last of them a ledger's line may book fees, if only its amount says so.
BOOKED_WITHIN = timedelta(31)


class Term(NamedTuple):
    """The fees of one payout, import and month, or one line that has booked some."""

    # As the statement `clear_fees` names it.
    name: str
    # Its part in what the ledger has more than the bank.
    minor: int
    # These two put terms in order. A voucher comes after the fees that it booked.
    month: int
    known_at: datetime
    # The first and last day of the fees; None for a line.
    days: tuple[date, date] | None = None


class Counterpart(NamedTuple):
    """An open line that may stand against fees."""

    side: str
    id: UUID
    item: str
    day: date
    amount_minor: int
    reference: str
    # The reference as it is compared, like a payout's key.
    ref: str
    description: str


class FeeBalances:
    """Each way of clearing moves terms from `open` to the two lists of what is cleared."""

    def __init__(self) -> None:
        # By the payout's key. Fees of no payout are under the empty one.
        self.open: dict[str, list[Term]] = defaultdict(list)
        self.cleared_fees: list[str] = []
        self.cleared_lines: list[str] = []

    def total(self, *payouts: str) -> int:
        return sum(term.minor for payout in payouts for term in self.open[payout])

    def payouts_with_fees(self) -> list[str]:
        return [payout for payout, terms in self.open.items() if any(term.days for term in terms)]

    def clear_booked(self) -> None:
        """Each payout's oldest terms, up to the last point at which they come to nothing."""
        for payout, terms in self.open.items():
            terms.sort(key=lambda term: (term.month, term.known_at))
            balance = settled = 0
            for count, term in enumerate(terms, 1):
                balance += term.minor
                if balance == 0:
                    settled = count
            self._clear(terms[:settled])
            self.open[payout] = terms[settled:]

    def clear_against(self, lines: list[Counterpart]) -> None:
        """First by a payout's id, then by the amount of its fees, then by the amount of all that are left."""
        taken = {*self.cleared_lines, *(term.name for terms in self.open.values() for term in terms)}
        left = self._clear_by_name([line for line in lines if line.item not in taken])
        self._clear_by_amount([line for line in left if line.side == "ledger"])

    def _clear_by_name(self, lines: list[Counterpart]) -> list[Counterpart]:
        """The lines under a payout's id, on both sides, may come to its fees. Returns the other lines."""
        by_ref = defaultdict(list)
        for line in lines:
            by_ref[line.ref].append(line)
        cleared = set()
        for payout in self.payouts_with_fees():
            in_ledger = sum(line.amount_minor for line in by_ref[payout] if line.side == "ledger")
            at_bank = sum(line.amount_minor for line in by_ref[payout] if line.side != "ledger")
            if payout and in_ledger - at_bank + self.total(payout) == 0:
                self._clear_payouts([payout], by_ref[payout])
                cleared.add(payout)
        return [line for line in lines if line.ref not in cleared]

    def _clear_by_amount(self, lines: list[Counterpart]) -> None:
        by_total = defaultdict(list)
        for line in lines:
            by_total[-line.amount_minor].append(line)
        payouts = self.payouts_with_fees()
        payouts_by_total = Counter(self.total(payout) for payout in payouts)
        each_alone, all_together = [[payout] for payout in payouts], list(self.open)
        for group in [*each_alone, all_together]:
            days = [day for payout in group for term in self.open[payout] if term.days for day in term.days]
            if not days:
                continue
            total = self.total(*group)
            name = group[0] if len(group) == 1 else ""
            chosen = _line_for(name, min(days), max(days), by_total[total], payouts_by_total[total])
            if chosen:
                by_total[total].remove(chosen)
            if chosen or total == 0:
                payouts_by_total[total] -= 1
                self._clear_payouts(group, [chosen] if chosen else [])

    def _clear_payouts(self, payouts: list[str], lines: Iterable[Counterpart]) -> None:
        for payout in payouts:
            self._clear(self.open[payout])
            self.open[payout] = []
        self.cleared_lines += [line.item for line in lines]

    def _clear(self, terms: list[Term]) -> None:
        self.cleared_fees += [term.name for term in terms if term.days]
        self.cleared_lines += [term.name for term in terms if not term.days]


def _line_for(
    payout: str, first_day: date, last_day: date, lines: list[Counterpart], payout_count: int
) -> Counterpart | None:
    """Of the lines that have the fees' amount, as `payout_count` payouts do, the one that needs no choice."""
    for line in lines:
        if payout and payout in f"{line.ref} {line.description}".upper():
            return line
    near = [line for line in lines if first_day <= line.day <= last_day + BOOKED_WITHIN]
    is_one_for_each = len(lines) == payout_count
    is_the_only_one = len(near) == 1 and payout_count <= 1
    return near[0] if near and (is_one_for_each or is_the_only_one) else None
