"""Where each month's close stands, and what it waits for."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from finance_assets.close.steps import CONTROLS
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.messages import Message, from_json, to_json


class Facts(NamedTuple):
    period: int
    status: str
    cutoff_at: datetime
    revision: int | None
    seal_hash: str | None
    is_current: bool
    is_archived: bool
    is_past_cutoff: bool
    is_requested: bool
    closed_by: str | None
    # The last run that worked on it, and why that stopped.
    run_id: str | None
    message: Message | None
    has_failed: bool
    is_rejected: bool
    # Its vouchers that wait for approval.
    waiting: int
    first_waiting: UUID | None
    # Its controls.
    passed: int
    failed: int
    warned: int


class Progress(NamedTuple):
    month: Month
    # open, ready, queued, closing, approval, failed, sealed or closed.
    stage: str
    facts: Facts

    @property
    def is_done(self) -> bool:
        return self.stage in ("sealed", "closed")

    @property
    def can_request(self) -> bool:
        return self.facts.is_past_cutoff and self.stage in ("ready", "failed", "approval", "closing")

    @property
    def can_reopen(self) -> bool:
        return self.facts.status == "CLOSING"


def progress(books: Books, entity: Entity, first: int, last: int) -> list[Progress]:
    """Every month up to `last`. Checks are counted from `first` on."""
    warning = [control.name for control in CONTROLS.values() if not control.blocks]
    found: list[Progress] = []
    for row in books.pg.records(
        Facts, "close/progress/progress", entity=entity.entity_id, first=first, last=last, warning=warning
    ):
        is_next = not found or found[-1].is_done
        facts = row._replace(message=from_json(row.message))
        found.append(Progress(Month(entity, row.period), _stage(facts, is_next), facts))
    return found


def _stage(row: Facts, is_next: bool) -> str:
    if row.status == "CLOSED":
        return "closed"
    if row.is_current and row.is_archived:
        return "approval" if row.waiting else "sealed"
    if row.has_failed:
        return "failed"
    if not row.is_requested:
        return "ready" if row.is_past_cutoff else "open"
    if row.waiting:
        return "approval"
    return "closing" if is_next else "queued"


def record_run(books: Books, month: Month, run_id: str, outcome: str, message: Message | None) -> None:
    books.pg.run(
        "close/progress/record_run", **month.params, run=run_id, outcome=outcome, message=to_json(message)
    )
