"""Changes to posting rules, and to what a chart means, that wait for a second person."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from finance_assets import cards
from finance_assets.core import log, people
from finance_assets.core.books import Books
from finance_assets.core.changes import Change, Effect, Saving
from finance_assets.core.chart_import import import_chart
from finance_assets.core.entity_register import entity_named
from finance_assets.core.records import Account, RulePart
from finance_assets.errors import Refused
from finance_assets.posting.rules import import_rules
from finance_assets.stores.postgres import Postgres


class Proposal(NamedTuple):
    id: int
    kind: str  # "chart" or "rules"
    target: str  # the chart's name, or the entity's id
    file: str
    content: list[list[object]]  # the file's accounts or rule parts, as JSON
    changes: list[Change]
    proposed_by: str
    proposed_at: datetime


def propose(
    preparer: Postgres,
    kind: str,
    target: str,
    path: Path,
    rows: list[Account] | list[RulePart],
    effect: Effect,
) -> int:
    content, changes = preparer.json(rows), preparer.json(effect.changes)
    return int(preparer.value("propose_change", kind, target, cards.masked(path.name), content, changes))


def waiting(books: Books, proposal_id: int | None = None) -> list[Proposal]:
    found = books.asker.records(Proposal, "posting/proposals/proposals", id=proposal_id)
    return [each._replace(changes=list(map(Change._make, each.changes))) for each in found]


def waiting_count(books: Books) -> int:
    return int(books.asker.row("posting/proposals/proposal_count").waiting)


def numbered(books: Books, proposal_id: int) -> Proposal:
    if not (found := waiting(books, proposal_id)):
        raise Refused("Change {number} does not wait for a decision.", number=proposal_id)
    return found[0]


def effect_of(books: Books, proposal: Proposal) -> Effect:
    """What approving it now would do."""
    return _import(books, proposal, dry_run=True)


def approve(books: Books, approver: Postgres, proposal_id: int) -> Effect:
    people.require_role(approver, "approver")
    proposal = numbered(books, proposal_id)
    effect_of(books, proposal)  # so that no approval is logged of what cannot be imported
    approver.call("approve_change", proposal.id)
    log.act_for(books.pg, proposal.proposed_by)
    return _import(books, proposal, dry_run=False)


def reject(person: Postgres, proposal_id: int, reason: str) -> None:
    person.call("reject_change", proposal_id, reason)


def _import(books: Books, proposal: Proposal, dry_run: bool) -> Effect:
    def review(effect: Effect) -> None:
        if [change.as_stored() for change in effect.changes] != proposal.changes:
            raise Refused(
                "The books have changed since change {number} was proposed. Reject it, and load its file again.",
                number=proposal.id,
            )
        if not dry_run:
            books.pg.call("record_change_applied", proposal.id)

    path, saving = Path(proposal.file), Saving(dry_run, review)
    if proposal.kind == "chart":
        accounts = TypeAdapter(list[Account]).validate_python(proposal.content)
        return import_chart(books, proposal.target, accounts, path, saving)
    parts = TypeAdapter(list[RulePart]).validate_python(proposal.content)
    return import_rules(books, entity_named(books, proposal.target), parts, path, saving)
