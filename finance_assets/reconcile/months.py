"""Matches an account's months in order, each only if its inputs have changed, and finds the two balances."""

import hashlib
from datetime import date, timedelta

from finance_assets.core import periods, sources
from finance_assets.core.books import Books
from finance_assets.proof.sections import SectionState, horizons
from finance_assets.reconcile import accounts, confirmations, decided, matching
from finance_assets.reconcile.accounts import BankAccount, WorkedOut
from finance_assets.reconcile.bank_month import BankMonth
from finance_assets.stores.clickhouse import literal


class AccountMonths:
    """From the month of the first statement through `period`. The caller holds the account's lock."""

    def __init__(self, books: Books, bank: BankAccount, period: int, states: list[SectionState]) -> None:
        self.books, self.bank, self.period, self.clickhouse = books, bank, period, books.clickhouse
        self.states = [
            state
            for state in states
            if bank.account in state.summary.accounts and sources.named(state.section.source).moves_money
        ]
        self.horizons = horizons(states)
        self.days = accounts.recorded_days(books, bank)
        self.confirmed_days = confirmations.counted(books, bank, period, self.days)
        self.decisions = decided.decisions_on(books, bank)

        self.books_start, self.end = periods.first_day(bank.entity.first_period), periods.last_day(period)
        self.start = min(max(bank.first_day or self.end, self.books_start), self.end)
        self.has_balance = bank.first_stated is not None and bank.first_stated <= self.end
        brought = self._brought_forward()
        self.bank_opening = self._bank_opening(brought)
        # A difference between the two openings becomes an item in the month of the bank's first balance.
        self.gap_period = periods.of(max(bank.first_stated or self.end, self.start))
        if self._starts_clean():
            self.ledger_from, self.opening_gap = self.start, 0
        else:
            self.ledger_from, self.opening_gap = self.books_start, self.bank_opening - brought

    def match_all(self) -> BankMonth:
        """Returns the last."""
        done = {
            row.period: WorkedOut(row.inputs, row.parts)
            for row in self.books.pg.rows("reconcile/months/reconciled", **self.bank.params)
        }
        parts, inputs = self.clickhouse.parts(self.bank.entity.entity_id), ""
        for period in periods.between(periods.of(self.start), self.period):
            month = self._month(period)
            inputs = self._inputs(month, before=inputs)
            if done.get(period) != WorkedOut(inputs, self._marks(parts, period)):
                self._match(month, inputs)
        return month

    def ledger_balance(self, day: date) -> int:
        (row,) = self.clickhouse.rows("reconcile/months/ledger_balance", **self.bank.params, day=day)
        return int(row.balance_minor)

    def bank_balance(self) -> int:
        stated = sum(row.total_minor for row in self.days if self.books_start <= row.day <= self.end)
        return self.bank_opening + stated + sum(row.total_minor for row in self.confirmed_days)

    def is_stated(self) -> bool:
        """Whether the bank's own balances enclose the month's end."""
        last = self.bank.last_stated or date.min
        return self.has_balance and last >= self.end and all(row.day != last for row in self.confirmed_days)

    def _brought_forward(self) -> int:
        if not any(state.section.source == sources.OPENING.name for state in self.states):
            return 0
        (row,) = self.clickhouse.rows("reconcile/months/brought_forward", **self.bank.params)
        return int(row.balance_minor)

    def _bank_opening(self, brought: int) -> int:
        """On the first day of the books. Until the bank gives a balance, it is taken to be the ledger's."""
        first_stated, origin = self.bank.first_stated, self.bank.origin_minor
        if not self.has_balance:
            return brought
        assert first_stated is not None and origin is not None
        before_the_books = sum(row.total_minor for row in self.days if row.day < self.books_start)
        # The bank's first balance includes what was confirmed before it, and that is counted as lines.
        confirmed = sum(row.total_minor for row in self.confirmed_days if row.day < first_stated)
        return origin + before_the_books - confirmed

    def _starts_clean(self) -> bool:
        """The statements began after the books, with the balance that the ledger had then: nothing earlier is open."""
        starts_later = self.start > self.books_start and self.gap_period == periods.of(self.start)
        if not (self.has_balance and starts_later):
            return False
        return self.ledger_balance(self.start - timedelta(1)) == self.bank_opening

    def _month(self, period: int) -> BankMonth:
        return BankMonth(
            bank=self.bank,
            period=period,
            start=self.start,
            ledger_from=self.ledger_from,
            opening_gap_minor=self.opening_gap if period == self.gap_period else 0,
            decided=decided.decided_items(self.decisions, period),
            fee_vouchers=decided.fee_vouchers(self.decisions, periods.last_day(period)),
            horizons=self.horizons,
        )

    def _inputs(self, month: BankMonth, before: str) -> str:
        """A horizon moves with every refresh. It is left out, since the lines' digests show if it brought any."""
        params = {name: value for name, value in month.params.items() if name not in self.horizons}
        ledger = [
            state.summary.digest
            for state in self.states
            if month.since <= state.section.period <= month.period
        ]
        stated = [(row.import_id, row.day) for row in self.days if periods.of(row.day) == month.period]
        confirmed = [row for row in self.confirmed_days if periods.of(row.day) == month.period]
        return hashlib.sha256(repr([before, params, ledger, stated, confirmed]).encode()).hexdigest()

    def _marks(self, parts: dict[tuple[str, str], str], period: int) -> str:
        own, confirmed = literal(self.bank.partition(period)), literal(self.bank.confirmed_partition(period))
        held = ("bank_lines", own), ("bank_lines", confirmed), ("bank_items", own)
        return "|".join(parts.get(each, "") for each in held)

    def _match(self, month: BankMonth, inputs: str) -> None:
        accounts.prove_lines(self.books, self.bank, month.period, self.days)
        # Merging copies takes a third of each scan. Should one arrive meanwhile, the balances will not tie.
        pieces = {"final": "FINAL" if any(state.has_copies for state in self.states) else ""}
        matching.match_month(self.books, month, pieces, self.days, self.decisions)
        marks = self._marks(self.clickhouse.parts(self.bank.entity.entity_id), month.period)
        self.books.pg.run(
            "reconcile/months/save_reconciled",
            **self.bank.params,
            period=month.period,
            inputs=inputs,
            parts=marks,
        )
