"""How an account stands at a month's end: its open items, and the tie from the ledger's balance to the bank's."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Month
from finance_assets.core.tables import Row, Table
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy, translatable
from finance_assets.proof.journal import refresh
from finance_assets.proof.last_good import while_replica_is_behind
from finance_assets.reconcile import accounts, decided, matching, payouts
from finance_assets.reconcile.accounts import BankAccount
from finance_assets.reconcile.bank_month import BankMonth
from finance_assets.reconcile.months import AccountMonths
from finance_assets.stores.clickhouse import EVERY

ATTEMPTS = 3
# The side `opening` has at most one item: the difference between the two opening balances.
SIDES = ("ledger", "bank", "opening")


class OpenItem(NamedTuple):
    side: str
    day: date
    reference: str
    amount_minor: int
    description: str
    kind: str
    item: str


class MatchedItem(NamedTuple):
    side: str
    day: date
    reference: str
    amount_minor: int
    description: str
    item: str
    matched_by: str


class OpenTotals(NamedTuple):
    """Of one side. All but the total count items."""

    items: int = 0
    total_minor: int = 0
    unexplained: int = 0
    fees: int = 0


class Caveat(NamedTuple):
    """Why the reconciliation is not complete: as part of a sentence, which the minutes seal, and on its own."""

    clause: Message
    sentence: Message


@dataclass(frozen=True)
class Reconciliation:
    books: Books
    month: BankMonth
    ledger_minor: int
    bank_minor: int
    # Whether the bank's own balances enclose the month's end.
    is_stated: bool
    open: dict[str, OpenTotals]
    notes: dict[str, str | Message]
    explained: list[str]
    # Each payout that `payouts.follow` gives.
    paid_out: list[payouts.Payout] = field(default_factory=list)
    # The ledger's side is as it was last proved, since CDC is behind.
    is_stale: bool = False

    @property
    def bank(self) -> BankAccount:
        return self.month.bank

    @property
    def period(self) -> int:
        return self.month.period

    @property
    def gap_minor(self) -> int:
        ledger, bank, opening = (self.open[side].total_minor for side in SIDES)
        return self.ledger_minor - ledger + bank + opening - self.bank_minor

    @property
    def warnings(self) -> list[Message]:
        return [caveat.clause for caveat in self.caveats]

    @property
    def caveats(self) -> list[Caveat]:
        found = []
        if uncovered := self._uncovered():
            found.append(uncovered)
        if count := self.open["ledger"].unexplained + self.open["bank"].unexplained:
            clause = Message("{count:,} open item(s) are unexplained", count=count)
            found.append(Caveat(clause, Message("{count:,} open item(s) are unexplained.", count=count)))
        if self.open["opening"].unexplained:
            clause = Message("the bank and the ledger open with different balances")
            found.append(Caveat(clause, Message("The bank and the ledger open with different balances.")))
        if count := len(self.stray_payouts):
            clause = Message("{count:,} payout(s) have not reached the bank as they were paid", count=count)
            sentence = Message(
                "{count:,} payout(s) have not reached the bank as they were paid.", count=count
            )
            found.append(Caveat(clause, sentence))
        return found

    def _uncovered(self) -> Caveat | None:
        first, last, end = self.bank.first_day, self.bank.last_day, periods.last_day(self.period)
        if not (first and last):
            return Caveat(Message("it has no statement"), Message("It has no statement."))
        if last < end:
            return Caveat(
                Message("its statements reach only to {day}", day=last),
                Message("Its statements reach only to {day}.", day=last),
            )
        if first > end:
            return Caveat(
                Message("its statements start on {day}", day=first),
                Message("Its statements start on {day}.", day=first),
            )
        if self.is_stated or any(since <= self.period <= until for since, until in self.bank.spans):
            return None
        return Caveat(Message("no statement covers this month"), Message("No statement covers this month."))

    @property
    def stray_payouts(self) -> list[payouts.Payout]:
        return [
            each
            for each in self.paid_out
            if each.status != payouts.ARRIVED and each.item not in self.explained
        ]

    def payouts_shown(self) -> Table:
        return [
            each.shown(self.books, self.bank.currency, self.notes.get(each.item, ""))
            for each in self.paid_out
        ]

    def tie(self) -> Table:
        """From the ledger's balance to the bank's."""

        def step(figure: str, minor: int, items: int | None = None) -> Row:
            return {"figure": figure, "items": items, "amount": self.books.major(minor, self.bank.currency)}

        ledger, bank, opening = (self.open[side] for side in SIDES)
        steps = [
            step(translatable("Balance in the ledger"), self.ledger_minor),
            step(translatable("Less: in the ledger, not at the bank"), -ledger.total_minor, ledger.items),
            step(translatable("Plus: at the bank, not in the ledger"), bank.total_minor, bank.items),
        ]
        if opening.items:
            steps.append(
                step(translatable("Plus: difference between the opening balances"), opening.total_minor)
            )
        if self.is_stated:
            steps.append(step(translatable("Balance at the bank"), self.bank_minor))
        else:
            steps.append(step(translatable("Opening plus the bank's entries"), self.bank_minor))
        return steps

    def open_items(self, only: list[str] | None = None, limit: int = EVERY) -> Iterator[OpenItem]:
        return self.books.clickhouse.stream_records(
            OpenItem, "reconcile/reconciliation/open_items", **self.month.params, only=only or [], limit=limit
        )

    def matched_items(
        self, only: list[str] | None = None, rule: str = "", reference: str = "", limit: int = EVERY
    ) -> Iterator[MatchedItem]:
        """Those that were cleared in this month."""
        clickhouse, pieces = self.books.clickhouse, {"final": "FINAL"}
        return clickhouse.stream_records(
            MatchedItem,
            "reconcile/reconciliation/matched_items",
            pieces,
            **self.month.params,
            is_net=matching.fee_basis(clickhouse, pieces, self.month).is_net,
            only=only or [],
            rule=rule,
            wanted=reference,
            limit=limit,
        )

    def shown(self, item: OpenItem | MatchedItem) -> Row:
        note = self.notes.get(item.item, "")
        if not note and isinstance(item, OpenItem) and item.kind == "fee":
            import_id, _ = item.item.split(":")
            note = self.notes.get(decided.all_fees_of(import_id), "")
        return {
            "side": item.side,
            "date": item.day,
            "reference": item.reference,
            "amount": self.books.major(item.amount_minor, self.bank.currency),
            "description": item.description,
            "note": note,
            "item": item.item,
        }


def reconcile(books: Books, bank: BankAccount, period: int) -> Reconciliation:
    entity, month = bank.entity, Month(bank.entity, period)
    month.require_books()
    sections = month.sections_since(entity.first_period)
    for _ in range(ATTEMPTS):
        chart = load_chart(books, entity.chart)
        last_good = while_replica_is_behind(books, entity, chart, sections)
        states = last_good or refresh(books, entity, chart, sections)
        with accounts.locked(books.pg, entity, bank.account):
            bank = accounts.bank_account(books, entity, bank.account, bank.currency)
            result = _worked_out(books, AccountMonths(books, bank, period, list(states.values())))
            # The balances come from the proved daily balances and from Postgres, the items from the lines.
            if result.gap_minor:
                books.pg.run("reconcile/months/forget_reconciled", **bank.params)
                continue
        # It takes other accounts' locks, so it must not hold this one's.
        return replace(result, paid_out=payouts.follow(books, bank, period), is_stale=bool(last_good))
    raise Refused(
        "The open items of {account} miss the difference between the two balances by {amount}.",
        account=bank,
        amount=books.major(result.gap_minor, bank.currency),
        remedy=Remedy("Run `finance verify`, then try again.", desk="Tell whoever runs the servers."),
    )


def reconcile_all(books: Books, month: Month) -> list[Reconciliation]:
    """Each account whose statements have begun by the end of the month."""
    return [
        reconcile(books, bank, month.period)
        for bank in accounts.with_statements(books, month.entity)
        if bank.first_day and periods.of(bank.first_day) <= month.period
    ]


def _worked_out(books: Books, months: AccountMonths) -> Reconciliation:
    month = months.match_all()
    explained = decided.explained_items(months.decisions)
    totals = dict.fromkeys(SIDES, OpenTotals())
    for row in books.clickhouse.rows(
        "reconcile/reconciliation/open_totals", **month.params, explained=explained
    ):
        totals[row.side] = OpenTotals(row.items, row.total_minor, row.unexplained, row.fees)
    return Reconciliation(
        books=books,
        month=month,
        ledger_minor=months.ledger_balance(months.end),
        bank_minor=months.bank_balance(),
        is_stated=months.is_stated(),
        open=totals,
        notes=decided.notes_by_item(months.decisions),
        explained=explained,
    )
