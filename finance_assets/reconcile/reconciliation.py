"""Matches an account's lines with the bank's, a month at a time, and ties the two balances.

A month is worked out from its own lines and what the month before left open, so nothing dated later
can change it. The rules are `sql/reconcile/matching.sql` and `fees.py`.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any, NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Month
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import SectionState, horizons
from finance_assets.reconcile import accounts, confirmations, fees, matching, payouts
from finance_assets.reconcile.accounts import BankAccount
from finance_assets.stores.clickhouse import EVERY, literal

WINDOW_DAYS = 5
ATTEMPTS = 3
SIDES = ("ledger", "bank", "opening")


class Open(NamedTuple):
    items: int = 0
    total_minor: int = 0
    unexplained: int = 0
    fees: int = 0


@dataclass(frozen=True)
class Reconciliation:
    books: Books
    bank: BankAccount
    period: int
    # The parameters of `reconcile/matching/pool`.
    params: dict[str, Any]
    ledger_minor: int
    bank_minor: int
    # Whether the bank's own balances enclose the month's end.
    is_stated: bool
    open: dict[str, Open]
    notes: dict[str, str]
    explained: list[str]
    # Each payout that `payouts.follow` gives.
    paid_out: list[payouts.Payout] = field(default_factory=list)

    @property
    def gap_minor(self) -> int:
        ledger, bank, opening = (self.open[side].total_minor for side in SIDES)
        return self.ledger_minor - ledger + bank + opening - self.bank_minor

    @property
    def warnings(self) -> list[str]:
        found = []
        if (self.bank.last_day or date.min) < periods.last_day(self.period):
            last = self.bank.last_day
            found.append(f"its statements reach only to {last}" if last else "it has no statement")
        elif (self.bank.first_day or date.max) > periods.last_day(self.period):
            found.append(f"its statements start on {self.bank.first_day}")
        elif not self.is_stated and not any(first <= self.period <= last for first, last in self.bank.spans):
            found.append("no statement covers this month")
        if count := self.open["ledger"].unexplained + self.open["bank"].unexplained:
            found.append(f"{count:,} open item(s) are unexplained")
        if self.open["opening"].unexplained:
            found.append("the bank and the ledger open with different balances")
        if count := len(self.stray_payouts):
            found.append(f"{count:,} payout(s) have not reached the bank as they were paid")
        return found

    @property
    def stray_payouts(self) -> list[payouts.Payout]:
        return [
            each for each in self.paid_out if each.status != "arrived" and each.item not in self.explained
        ]

    def payouts_shown(self) -> Table:
        return [
            each.shown(self.books, self.bank.currency, self.notes.get(each.item, ""))
            for each in self.paid_out
        ]

    def tie(self) -> Table:
        """From the ledger's balance to the bank's."""
        ledger, bank, opening = (self.open[side] for side in SIDES)
        steps = [
            ("Balance in the ledger", None, self.ledger_minor),
            ("Less: in the ledger, not at the bank", ledger.items, -ledger.total_minor),
            ("Plus: at the bank, not in the ledger", bank.items, bank.total_minor),
            *[("Plus: difference between the opening balances", None, opening.total_minor)] * opening.items,
            (
                "Balance at the bank" if self.is_stated else "Opening plus the bank's entries",
                None,
                self.bank_minor,
            ),
        ]
        return [
            {"figure": figure, "items": items, "amount": self.books.major(minor, self.bank.currency)}
            for figure, items, minor in steps
        ]

    def open_items(self, only: list[str] | None = None, limit: int = EVERY) -> Iterator[Any]:
        return self.books.clickhouse.stream(
            "reconcile/reconciliation/open_items", **self.params, only=only or [], limit=limit
        )

    def matched_items(
        self, only: list[str] | None = None, rule: str = "", reference: str = "", limit: int = EVERY
    ) -> Iterator[Any]:
        """Those that were cleared in this month."""
        wanted = {"only": only or [], "rule": rule, "wanted": reference, "limit": limit}
        clickhouse, pieces = self.books.clickhouse, {"final": "FINAL"}
        basis = matching.fee_basis(clickhouse, pieces, self.params)
        return clickhouse.stream(
            "reconcile/reconciliation/matched_items", pieces, **self.params, **basis, **wanted
        )

    def shown(self, item: Any) -> dict[str, Any]:
        return {
            "side": item.side,
            "date": item.day,
            "reference": item.reference,
            "amount": self.books.major(item.amount_minor, self.bank.currency),
            "description": item.description,
            "note": self.notes.get(item.item) or self.notes.get(_fees_of(item), ""),
            "item": item.item,
        }


def _fees_of(item: Any) -> str:
    """How a decision on a month's fees names an open one: by its import."""
    return f"{item.item.split(':')[0]}:0" if getattr(item, "kind", "") == "fee" else ""


def reconcile(books: Books, bank: BankAccount, period: int) -> Reconciliation:
    entity, month = bank.entity, Month(bank.entity, period)
    month.require_books()
    sections = month.sections_since(entity.first_period)
    for _ in range(ATTEMPTS):
        states = refresh(books, entity, load_chart(books, entity.chart), sections)
        with accounts.locked(books.pg, entity, bank.account):
            bank = accounts.bank_account(books, entity, bank.account, bank.currency)
            result = _Matcher(books, bank, period, list(states.values())).run()
            # The balances come from the proved daily balances and from Postgres, the items from the lines.
            if result.gap_minor:
                books.pg.run("reconcile/imports/forget_reconciled", **bank.params)
                continue
        # It takes other accounts' locks, so it must not hold this one's.
        return replace(result, paid_out=payouts.follow(books, bank, period))
    raise Refused(
        f"The open items of {bank} miss the difference between the two balances by "
        f"{books.major(result.gap_minor, bank.currency):,f}. Run `finance verify`, then try again."
    )


def reconcile_all(books: Books, month: Month) -> list[Reconciliation]:
    """Each account whose statements have begun by the end of the month."""
    return [
        reconcile(books, bank, month.period)
        for bank in accounts.with_statements(books, month.entity)
        if bank.first_day and periods.of(bank.first_day) <= month.period
    ]


class _Matcher:
    def __init__(self, books: Books, bank: BankAccount, period: int, states: list[SectionState]) -> None:
        self.books, self.bank, self.period, self.clickhouse = books, bank, period, books.clickhouse
        self.states = [
            state
            for state in states
            if bank.account in state.summary.accounts and state.section.source != "FX"
        ]
        self.horizons = horizons(states)
        self.days = books.pg.rows("reconcile/accounts/days", **bank.params)
        self.decisions = books.pg.rows("reconcile/decisions/decisions", **bank.params)
        books_start, end = periods.first_day(bank.entity.first_period), periods.last_day(period)
        self.start = min(max(bank.first_day or end, books_start), end)
        self.has_balance = bool(bank.first_stated and bank.first_stated <= end)
        has_opening = any(state.section.source == "OPENING" for state in self.states)
        brought = (
            self.clickhouse.rows("reconcile/reconciliation/brought_forward", **bank.params)[0][0]
            if has_opening
            else 0
        )
        before_the_books = sum(int(row.total_minor) for row in self.days if row.day < books_start)
        self.confirmed_days = confirmations.counted(books, bank, period, self.days)
        self.bank_opening = brought
        if self.has_balance and bank.first_stated:  # which includes what was confirmed before it
            included = sum(row.total_minor for row in self.confirmed_days if row.day < bank.first_stated)
            self.bank_opening = int(bank.origin_minor) + before_the_books - included
        self.opening_gap = self.bank_opening - brought
        self.gap_period = periods.of(max(bank.first_stated or end, self.start))
        # Where the ledger stood at the bank's opening when the statements began, nothing earlier is open.
        self.ledger_from = books_start
        starts_later = (
            self.has_balance and self.start > books_start and self.gap_period == periods.of(self.start)
        )
        if starts_later and self._ledger_balance(self.start - timedelta(1)) == self.bank_opening:
            self.ledger_from, self.opening_gap = self.start, 0
        self.movement = sum(int(row.total_minor) for row in self.days if books_start <= row.day <= end)
        self.movement += sum(row.total_minor for row in self.confirmed_days)

    def _ledger_balance(self, day: date) -> int:
        return int(
            self.clickhouse.rows("reconcile/reconciliation/ledger_balance", **self.bank.params, day=day)[
                0
            ].balance_minor
        )

    def run(self) -> Reconciliation:
        done = {
            row.period: row[1:]
            for row in self.books.pg.rows("reconcile/imports/reconciled", **self.bank.params)
        }
        parts, inputs = self.clickhouse.parts(self.bank.entity.entity_id), ""
        for period in periods.between(periods.of(self.start), self.period):
            params = self._params(period)
            inputs = self._inputs(params, inputs)
            if done.get(period) != (inputs, self._marks(parts, period)):
                self._match(params)
                marks = self._marks(self.clickhouse.parts(self.bank.entity.entity_id), period)
                self.books.pg.run(
                    "reconcile/reconciliation/save_reconciled", **params, inputs=inputs, parts=marks
                )
        notes, explained = self._notes()
        end = periods.last_day(self.period)
        totals = self.clickhouse.rows("reconcile/reconciliation/open_totals", **params, explained=explained)
        stated_to = self.bank.last_stated or date.min
        return Reconciliation(
            books=self.books,
            bank=self.bank,
            period=self.period,
            params=params,
            ledger_minor=self._ledger_balance(end),
            bank_minor=self.bank_opening + self.movement,
            is_stated=self.has_balance
            and stated_to >= end
            and all(row.day != stated_to for row in self.confirmed_days),
            open=dict.fromkeys(SIDES, Open()) | {row.side: Open(*row[1:]) for row in totals},
            notes=notes,
            explained=explained,
        )

    def _params(self, period: int) -> dict[str, Any]:
        is_first = period == periods.of(self.start)
        since = self.bank.entity.first_period if is_first else period
        decided = self._decided(period)
        return {
            **self.bank.params,
            **accounts.days_of(period),
            "period": period,
            "since": since,
            "previous": 0 if is_first else periods.shift(period, -1),
            "start": self.start,
            "gap_minor": self.opening_gap if period == self.gap_period else 0,
            "ledger_from": self.ledger_from,
            **self.horizons,
            "items": list(decided),
            "decisions": list(decided.values()),
            "window_days": WINDOW_DAYS,
            "fee_line": fees.FEE_LINE,
            "fee_vouchers": fees.vouchers_of(self.decisions, periods.last_day(period)),
        }

    def _decided(self, period: int) -> dict[str, int]:
        """Each item of a match that falls in this month, with its number, and -1 for each that is held apart."""
        so_far = [
            each for each in self.decisions if each.period <= period and each.kind in ("MATCH", "UNMATCH")
        ]
        latest = {item: decision for decision in so_far for item in decision.items}
        return {
            item: -1 if decision.kind == "UNMATCH" else decision.decision_id
            for item, decision in latest.items()
            if decision.kind == "UNMATCH"
            or (decision.period == period and all(latest[other] is decision for other in decision.items))
        }

    def _inputs(self, params: dict[str, Any], before: str) -> str:
        period = params["period"]
        lines = [s.summary.digest for s in self.states if params["since"] <= s.section.period <= period]
        entries = [(row.import_id, row.day) for row in self.days if periods.of(row.day) == period]
        entries += [row for row in self.confirmed_days if periods.of(row.day) == period]
        given = {name: value for name, value in params.items() if name not in self.horizons}
        return hashlib.sha256(repr([before, given, lines, entries]).encode()).hexdigest()

    def _marks(self, parts: dict[tuple[str, str], str], period: int) -> str:
        own, confirmed = literal(self.bank.partition(period)), literal(self.bank.confirmed_partition(period))
        held = ("bank_lines", own), ("bank_lines", confirmed), ("bank_items", own)
        return "|".join(parts.get(each, "") for each in held)

    def _match(self, params: dict[str, Any]) -> None:
        accounts.prove_lines(self.books, self.bank, params["period"], self.days)
        # Merging copies takes a third of each scan. Should one arrive meanwhile, the balances will not tie.
        pieces = {"final": "FINAL" if any(state.has_copies for state in self.states) else ""}
        matching.match_month(self.books, self.bank, pieces, params, self.days, self.decisions)

    def _notes(self) -> tuple[dict[str, str], list[str]]:
        notes: dict[str, str] = {}
        explained: set[str] = set()
        for decision in self.decisions:
            if decision.kind == "EXPLAIN":
                notes |= dict.fromkeys(decision.items, f"{decision.note} ({decision.decided_by})")
                explained |= set(decision.items)
            elif decision.voucher_status == "WAITING":
                notes |= dict.fromkeys(decision.items, f"Voucher {decision.voucher_id} waits for approval")
        return notes, sorted(explained)
