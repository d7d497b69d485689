"""Where each month's close stands, and what it waits for."""

from typing import Any, NamedTuple

from finance_assets.core import controls
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.seal import seals


class Progress(NamedTuple):
    month: Month
    # open, ready, queued, closing, approval, failed, sealed or closed.
    stage: str
    # A row of `months/progress`.
    facts: Any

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
    warning = [control.name for control in controls.ALL if not control.blocks]
    found: list[Progress] = []
    for row in books.pg.rows(
        "close/progress/progress", entity=entity.entity_id, first=first, last=last, warning=warning
    ):
        is_next = not found or found[-1].is_done
        found.append(Progress(Month(entity, row.period), _stage(row, is_next), row))
    return found


def _stage(row: Any, is_next: bool) -> str:
    if row.status == "CLOSED":
        return "closed"
    if seals.is_sealed(row):
        return "approval" if row.waiting else "sealed"
    if row.has_failed:
        return "failed"
    if not row.is_requested:
        return "ready" if row.is_past_cutoff else "open"
    return "approval" if row.waiting else "closing" if is_next else "queued"


def record_run(books: Books, month: Month, run_id: str, outcome: str, message: str = "") -> None:
    books.pg.run("close/progress/record_run", **month.params, run=run_id, outcome=outcome, message=message)
