"""The rule `fees`, which clears a payout's fees together, however many they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import UUID

from finance_assets.core import periods
from finance_assets.stores.clickhouse import ClickHouse

# A line's fee is numbered this much after it, and the fees that make one item twice as much after their first.
FEE_LINE = 10**9
# How long after the last of them a ledger's line may book fees, if only its amount says so.
BOOKED_WITHIN = timedelta(31)
LAST = datetime.max.replace(tzinfo=UTC)


class Term(NamedTuple):
    """The fees of one payout, import and month, or one line that may stand against fees."""

    # Its month, and when it became known. A voucher comes after the fees that it booked.
    place: tuple[int, datetime]
    # Its part in what the ledger has more than the bank.
    minor: int
    # As the statement `clear_fees` names it.
    name: str
    # The first and last day of the fees; None for a line.
    days: tuple[date, date] | None = None


class OpenFees:
    """A month's open fees by payout, with the lines of the vouchers that have booked some."""

    def __init__(
        self,
        clickhouse: ClickHouse,
        table: str,
        params: dict[str, Any],
        days: list[Any],
        decisions: list[Any],
        without: Iterable[str] = (),
    ) -> None:
        self.clickhouse, self.table, self.params = clickhouse, {"items": table}, params
        self.imported = {row.import_id: row.imported_at for row in days}
        self.terms: dict[str, list[Term]] = defaultdict(list)
        self.cleared: list[Term] = []
        self.fees = clickhouse.rows("reconcile/fees/open_fees", self.table, **params, without=list(without))
        for row in self.fees:
            name, place = f"{row.id}{row.month}{row.payout_key}", self._place(row.month, row.id)
            self.terms[row.payout_key].append(
                Term(place, -row.total_minor, name, (row.first_day, row.last_day))
            )
        self.names = {row.payout_key: row.name for row in self.fees}
        lines = self._counterparts() if params["fee_vouchers"] else []
        for decision in (each for each in decisions if each.kind == "FEES"):
            own = [line for line in lines if line.id in (decision.voucher_id, decision.reversal_id)]
            is_undone = len({line.id for line in own}) == 2 and not sum(line.amount_minor for line in own)
            for line in own:
                term = Term((decision.period, decision.decided_at), line.amount_minor, line.item)
                (self.cleared if is_undone else self.terms[line.ref]).append(term)
                self.names.setdefault(line.ref, line.reference)
        self._add_late_fees()

    def unbooked(self) -> dict[str, int]:
        """By payout: what its fees cost, less what vouchers have booked of them."""
        totals = {self.names[payout]: _total(terms) for payout, terms in self.terms.items()}
        return {name: total for name, total in totals.items() if total}

    def clear(self) -> list[Term]:
        for payout, terms in self.terms.items():
            terms.sort(key=lambda term: term.place)
            balances = list(accumulate(term.minor for term in terms))
            self._take(payout, max((n for n, balance in enumerate(balances, 1) if not balance), default=0))
        if not (payouts := [payout for payout, terms in self.terms.items() if any(t.days for t in terms)]):
            return self.cleared
        totals = [_total(terms) for terms in self.terms.values()]
        wanted = [-total for total in (*totals, sum(totals))]
        taken = {term.name for terms in (self.cleared, *self.terms.values()) for term in terms}
        lines = [line for line in self._counterparts(payouts, wanted) if line.item not in taken]
        self._clear_by_amount(payouts, self._clear_by_name(payouts, lines))
        return self.cleared

    def _place(self, month: int, import_id: UUID) -> tuple[int, datetime]:
        return month, self.imported.get(import_id, LAST)

    def _counterparts(self, payouts: Iterable[str] = (), totals: Iterable[int] = ()) -> list[Any]:
        wanted = {"payouts": list(payouts), "totals": list(totals)}
        return self.clickhouse.rows("reconcile/fees/fee_counterparts", self.table, **self.params, **wanted)

    def _add_late_fees(self) -> None:
        """A ledger may book each fee under its charge's reference, in the month after the charge."""
        if carried := [row for row in self.fees if row.month < self.params["period"]]:
            first_day = periods.first_day(periods.shift(self.params["period"], -1))
            span = {"first_day": first_day, "last_day": max(row.last_day for row in carried)}
            for row in self.clickhouse.rows("reconcile/fees/late_fees", self.table, **self.params | span):
                if row.payout_key in self.terms:
                    place = self._place(row.month, row.import_id)
                    self.terms[row.payout_key].append(Term(place, row.amount_minor, row.item))

    def _take(self, payout: str, count: int | None = None, lines: Iterable[Any] = ()) -> None:
        """Clear a payout's first terms, or all, with the lines that stand against them."""
        terms = self.terms[payout]
        self.cleared += [*terms[:count], *(Term((0, LAST), 0, line.item) for line in lines)]
        del terms[:count]

    def _clear_by_name(self, payouts: list[str], lines: list[Any]) -> list[Any]:
        """The lines under a payout's id, on both sides, may come to its fees. Returns the ledger's other lines."""
        named = defaultdict(list)
        for line in lines:
            named[line.ref].append(line)
        for payout in filter(None, payouts):
            gap = sum(line.amount_minor * (1 if line.side == "ledger" else -1) for line in named[payout])
            if not gap + _total(self.terms[payout]):
                self._take(payout, lines=named.pop(payout))
        return [line for line in lines if line.side == "ledger" and line.ref in named]

    def _clear_by_amount(self, payouts: list[str], lines: list[Any]) -> None:
        """One line for a payout's fees, or else for those of all, where there is no choice to make."""
        by_total = defaultdict(list)
        for line in lines:
            by_total[-line.amount_minor].append(line)
        payouts = [payout for payout in payouts if self.terms[payout]]
        rivals = Counter(_total(self.terms[payout]) for payout in payouts)
        for group in [*([payout] for payout in payouts), list(self.terms)]:
            terms = [term for payout in group for term in self.terms[payout]]
            if not (days := [day for term in terms for day in term.days or ()]):
                continue
            alike = by_total[total := _total(terms)]
            near = [line for line in alike if min(days) <= line.day <= max(days) + BOOKED_WITHIN]
            name = group[0] if len(group) == 1 else ""
            named = [line for line in alike if name and name in f"{line.ref} {line.description}".upper()]
            is_plain = len(alike) == rivals[total] or len(near) == 1 >= rivals[total]
            chosen = named[:1] or (near[:1] if is_plain else [])
            if chosen or not total:
                by_total[total] = [line for line in alike if line not in chosen]
                rivals[total] -= 1
                for payout in group:
                    self._take(payout, lines=chosen)


def vouchers_of(decisions: list[Any], last_day: date) -> list[UUID]:
    """The vouchers of fees that are posted by a day, with their reversals."""
    return [
        voucher
        for each in decisions
        if each.kind == "FEES"
        and each.voucher_status in ("POSTED", "REVERSED")
        and each.voucher_day <= last_day
        for voucher in filter(None, (each.voucher_id, each.reversal_id))
    ]


def _total(terms: list[Term]) -> int:
    return sum(term.minor for term in terms)
