"""The rule `fees`, which clears a payout's fees together, however many they are."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple
from uuid import UUID

from finance_assets.core import periods
from finance_assets.reconcile.accounts import RecordedDay
from finance_assets.reconcile.bank_month import BankMonth
from finance_assets.reconcile.decided import Decision
from finance_assets.reconcile.fee_balances import Counterpart, FeeBalances, Term
from finance_assets.stores.clickhouse import ClickHouse

# A confirmation's fee has no statement yet, so it comes after all else of its month.
NOT_YET = datetime.max.replace(tzinfo=UTC)


class FeeGroup(NamedTuple):
    """The open fees of one payout, import and month."""

    payout_key: str
    id: UUID
    month: int
    # The payout, as the gateway spells it.
    name: str
    total_minor: int
    first_day: date
    last_day: date


class OpenFees:
    """The open fees in a table of items, with the lines that have booked some. Items `without` are left out."""

    def __init__(
        self,
        clickhouse: ClickHouse,
        table: str,
        month: BankMonth,
        days: list[RecordedDay],
        decisions: list[Decision],
        without: Iterable[str] = (),
    ) -> None:
        self._clickhouse, self._table, self._month = clickhouse, {"items": table}, month
        self._imported_at = {day.import_id: day.imported_at for day in days}
        self.groups = clickhouse.records(
            FeeGroup, "reconcile/fees/open_fees", self._table, **month.params, without=list(without)
        )
        self._names = {group.payout_key: group.name for group in self.groups}
        self._balances = FeeBalances()
        self._add_groups()
        if month.fee_vouchers:
            self._add_vouchers(decisions)
        self._add_late_fees()

    def unbooked(self) -> dict[str, int]:
        """By payout: what its fees cost, less what vouchers have booked of them."""
        totals = {self._names[payout]: self._balances.total(payout) for payout in self._balances.open}
        return {name: total for name, total in totals.items() if total}

    def clear(self) -> FeeBalances:
        balances = self._balances
        balances.clear_booked()
        if payouts := balances.payouts_with_fees():
            totals = [balances.total(payout) for payout in balances.open]
            amounts = [-total for total in (*totals, sum(totals))]
            balances.clear_against(self._counterparts(payouts, amounts))
        return balances

    def _counterparts(self, payouts: list[str], amounts: list[int]) -> list[Counterpart]:
        """The lines of fee vouchers, and those under these payouts' ids or of these amounts."""
        params = {**self._month.params, "payouts": payouts, "totals": amounts}
        return self._clickhouse.records(Counterpart, "reconcile/fees/fee_counterparts", self._table, **params)

    def _add_groups(self) -> None:
        for group in self.groups:
            term = Term(
                name=f"{group.id}{group.month}{group.payout_key}",
                minor=-group.total_minor,
                month=group.month,
                known_at=self._imported_at.get(group.id, NOT_YET),
                days=(group.first_day, group.last_day),
            )
            self._balances.open[group.payout_key].append(term)

    def _add_vouchers(self, decisions: list[Decision]) -> None:
        """A voucher and its reversal clear each other."""
        lines = self._counterparts(payouts=[], amounts=[])
        for decision in decisions:
            if decision.kind != "FEES":
                continue
            own = [line for line in lines if line.id in (decision.voucher_id, decision.reversal_id)]
            has_reversal = len({line.id for line in own}) == 2
            if has_reversal and sum(line.amount_minor for line in own) == 0:
                self._balances.cleared_lines += [line.item for line in own]
                continue
            for line in own:
                term = Term(line.item, line.amount_minor, decision.period, decision.decided_at)
                self._balances.open[line.ref].append(term)
                self._names.setdefault(line.ref, line.reference)

    def _add_late_fees(self) -> None:
        """A ledger may book each fee under its charge's reference, in the month after the charge."""
        carried = [group for group in self.groups if group.month < self._month.period]
        if not carried:
            return
        params = {
            **self._month.params,
            "first_day": periods.first_day(periods.shift(self._month.period, -1)),
            "last_day": max(group.last_day for group in carried),
        }
        for row in self._clickhouse.rows("reconcile/fees/late_fees", self._table, **params):
            if row.payout_key in self._balances.open:
                known_at = self._imported_at.get(row.import_id, NOT_YET)
                self._balances.open[row.payout_key].append(
                    Term(row.item, row.amount_minor, row.month, known_at)
                )
