"""Matches an account's lines with the bank's, a month at a time, and ties the two balances.

A month is worked out from its own lines and what the month before left open, so nothing dated later
can change it. The rules are `sql/bank/rule_*`.
"""

import hashlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from finance_assets.errors import Refused
from finance_assets.ledger import periods
from finance_assets.ledger.bank import accounts
from finance_assets.ledger.bank.accounts import BankAccount
from finance_assets.ledger.books import Books, Table
from finance_assets.ledger.chart import load_chart
from finance_assets.ledger.cutoff import new_salt
from finance_assets.ledger.entities import Month
from finance_assets.ledger.journal import refresh
from finance_assets.ledger.sections import State, horizons
from finance_assets.stores.clickhouse import EVERY, literal

WINDOW_DAYS = 5
ATTEMPTS = 3
SIDES = ("ledger", "bank", "opening")


class Open(NamedTuple):
    items: int = 0
    total_minor: int = 0
    unexplained: int = 0


@dataclass(frozen=True)
class Reconciliation:
    books: Books
    bank: BankAccount
    period: int
    # The parameters of `bank/pool`.
    params: dict[str, Any]
    ledger_minor: int
    bank_minor: int
    # Whether the bank's own balances enclose the month's end.
    is_stated: bool
    open: dict[str, Open]
    notes: dict[str, str]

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
        return found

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
        return self.books.clickhouse.stream("bank/open_items", **self.params, only=only or [], limit=limit)

    def matched_items(
        self, only: list[str] | None = None, rule: str = "", reference: str = "", limit: int = EVERY
    ) -> Iterator[Any]:
        """Those that were cleared in this month."""
        wanted = {"only": only or [], "rule": rule, "wanted": reference, "limit": limit}
        return self.books.clickhouse.stream("bank/matched_items", {"final": "FINAL"}, **self.params, **wanted)

    def shown(self, item: Any) -> dict[str, Any]:
        return {
            "side": item.side,
            "date": item.day,
            "reference": item.reference,
            "amount": self.books.major(item.amount_minor, self.bank.currency),
            "description": item.description,
            "note": self.notes.get(item.item, ""),
            "item": item.item,
        }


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
            if not result.gap_minor:
                return result
            books.pg.run("bank/forget_reconciled", **bank.params)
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
    def __init__(self, books: Books, bank: BankAccount, period: int, states: list[State]) -> None:
        self.books, self.bank, self.period, self.clickhouse = books, bank, period, books.clickhouse
        self.states = [
            state
            for state in states
            if bank.account in state.summary.accounts and state.section.source != "FX"
        ]
        self.horizons = horizons(states)
        self.days = books.pg.rows("bank/days", **bank.params)
        self.decisions = books.pg.rows("bank/decisions", **bank.params)
        books_start, end = periods.first_day(bank.entity.first_period), periods.last_day(period)
        self.start = min(max(bank.first_day or end, books_start), end)
        self.has_balance = bool(bank.first_stated and bank.first_stated <= end)
        has_opening = any(state.section.source == "OPENING" for state in self.states)
        brought = self.clickhouse.rows("bank/brought_forward", **bank.params)[0][0] if has_opening else 0
        before_the_books = sum(int(row.total_minor) for row in self.days if row.day < books_start)
        self.bank_opening = int(bank.origin_minor) + before_the_books if self.has_balance else brought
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

    def _ledger_balance(self, day: date) -> int:
        return int(self.clickhouse.rows("bank/ledger_balance", **self.bank.params, day=day)[0].balance_minor)

    def run(self) -> Reconciliation:
        done = {row.period: row[1:] for row in self.books.pg.rows("bank/reconciled", **self.bank.params)}
        parts, inputs = self.clickhouse.parts(self.bank.entity.entity_id), ""
        for period in periods.between(periods.of(self.start), self.period):
            params = self._params(period)
            inputs = self._inputs(params, inputs)
            if done.get(period) != (inputs, self._marks(parts, period)):
                self._match(params)
                marks = self._marks(self.clickhouse.parts(self.bank.entity.entity_id), period)
                self.books.pg.run("bank/save_reconciled", **params, inputs=inputs, parts=marks)
        notes, explained = self._notes()
        end = periods.last_day(self.period)
        totals = self.clickhouse.rows("bank/open_totals", **params, explained=explained)
        return Reconciliation(
            books=self.books,
            bank=self.bank,
            period=self.period,
            params=params,
            ledger_minor=self._ledger_balance(end),
            bank_minor=self.bank_opening + self.movement,
            is_stated=self.has_balance and (self.bank.last_stated or date.min) >= end,
            open=dict.fromkeys(SIDES, Open()) | {row.side: Open(*row[1:]) for row in totals},
            notes=notes,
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
        }

    def _decided(self, period: int) -> dict[str, int]:
        """Each item of a match that falls in this month, with its number, and -1 for each that is held apart."""
        so_far = [each for each in self.decisions if each.period <= period and each.kind != "EXPLAIN"]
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
        given = {name: value for name, value in params.items() if name not in self.horizons}
        return hashlib.sha256(repr([before, given, lines, entries]).encode()).hexdigest()

    def _marks(self, parts: dict[tuple[str, str], str], period: int) -> str:
        partition = literal(self.bank.partition(period))
        return "|".join(parts.get((table, partition), "") for table in ("bank_lines", "bank_items"))

    def _match(self, params: dict[str, Any]) -> None:
        period, owner = params["period"], accounts.lock_name(self.bank.entity, self.bank.account)
        accounts.prove_lines(self.books, self.bank, period, self.days)
        decided = [(uuid.UUID(id), int(line)) for id, line in (item.split(":") for item in params["items"])]
        params = {**params, "decided": decided, "salt": new_salt()}
        # Merging copies takes a third of each scan. Should one arrive meanwhile, the balances will not tie.
        pieces = {"final": "FINAL" * any(state.has_copies for state in self.states)}
        days = [row.day for row in self.clickhouse.rows("bank/differing_days", pieces, **params)]
        self.clickhouse.drop_abandoned(owner)
        with self.clickhouse.scratch("bank_items", owner) as items:
            if days or decided:
                self.clickhouse.run("bank/match", {**pieces, "into": items}, **params, days=days)
            has_rows = self.clickhouse.rows("storage/count", {"table": items})[0].row_count
            self.clickhouse.replace("bank_items", self.bank.partition(period), items if has_rows else None)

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
