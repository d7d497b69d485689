"""The decisions that people have made on an account, and what they mean for a month."""

from datetime import date, datetime
from typing import Literal, NamedTuple
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.messages import Message
from finance_assets.reconcile.accounts import BankAccount

DecisionKind = Literal["MATCH", "UNMATCH", "EXPLAIN", "FEES"]
# In the place of a match's number: a person unmatched the item, so no rule may take it.
HELD_APART = -1


class Decision(NamedTuple):
    decision_id: int
    # The month from which it counts.
    period: int
    kind: DecisionKind
    # An item is named by its import or transaction and its line, as `ID:LINE`.
    items: list[str]
    note: str
    decided_by: str
    decided_at: datetime
    # Of the voucher that it made, if any. The status is REVERSED once a reversal is posted.
    voucher_id: UUID | None = None
    voucher_day: date | None = None
    voucher_status: str | None = None
    reversal_id: UUID | None = None


def decisions_on(books: Books, bank: BankAccount) -> list[Decision]:
    """Oldest first."""
    return books.pg.records(Decision, "reconcile/decisions/decisions", **bank.params)


def all_fees_of(import_id: UUID | str) -> str:
    """How a decision names an import's fees, whose items may be grouped otherwise the next time."""
    return f"{import_id}:0"


def decided_items(decisions: list[Decision], period: int) -> dict[str, int]:
    """Each item of a match that falls in this month, with the match's number, and each that is HELD_APART."""
    latest = {
        item: decision
        for decision in decisions
        if decision.period <= period and decision.kind in ("MATCH", "UNMATCH")
        for item in decision.items
    }
    decided = {}
    for item, decision in latest.items():
        if decision.kind == "UNMATCH":
            decided[item] = HELD_APART
        elif decision.period == period and all(latest[other] is decision for other in decision.items):
            decided[item] = decision.decision_id
    return decided


def fee_vouchers(decisions: list[Decision], last_day: date) -> list[UUID]:
    """The vouchers of fees that are posted by a day, with their reversals."""
    vouchers = []
    for each in decisions:
        is_posted = each.voucher_status in ("POSTED", "REVERSED")
        if each.kind == "FEES" and is_posted and each.voucher_day and each.voucher_day <= last_day:
            vouchers += [voucher for voucher in (each.voucher_id, each.reversal_id) if voucher]
    return vouchers


def explained_items(decisions: list[Decision]) -> list[str]:
    return sorted({item for decision in decisions if decision.kind == "EXPLAIN" for item in decision.items})


def notes_by_item(decisions: list[Decision]) -> dict[str, str | Message]:
    notes: dict[str, str | Message] = {}
    for decision in decisions:
        if decision.kind == "EXPLAIN":
            notes.update(dict.fromkeys(decision.items, f"{decision.note} ({decision.decided_by})"))
        elif decision.voucher_status == "WAITING":
            waiting = Message("Voucher {voucher} waits for approval", voucher=decision.voucher_id)
            notes.update(dict.fromkeys(decision.items, waiting))
    return notes
