"""Reads a month's seals: their revisions, their documents, and whether the latest is current."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.seal.group_format import GroupSeal
from finance_assets.seal.seal_format import TRIAL_BALANCE, Manifest, Seal, TrialBalanceRow, read_trial_balance


class Revision(NamedTuple):
    period: int
    revision: int
    hash: str
    text: str
    # None until it is archived.
    objects: Manifest | None

    @property
    def seal(self) -> Seal:
        seal: Seal = json.loads(self.text)
        return seal


class GroupRevision(NamedTuple):
    period: int
    revision: int
    hash: str
    text: str
    objects: Manifest | None

    @property
    def seal(self) -> GroupSeal:
        seal: GroupSeal = json.loads(self.text)
        return seal


class MonthState(NamedTuple):
    """A month's status, and how its latest seal stands."""

    period: int
    status: str
    cutoff_at: datetime
    revision: int | None
    seal_hash: str | None
    is_current: bool
    is_archived: bool


def revisions(
    books: Books, entity: Entity, first: int | None = None, last: int | None = None
) -> list[Revision]:
    return books.pg.records(
        Revision, "seal/seals/revisions", entity=entity.entity_id, first=first or 0, last=last or 999999
    )


def group_revisions(
    books: Books, group_id: str, first: int | None = None, last: int | None = None
) -> list[GroupRevision]:
    return books.pg.records(
        GroupRevision, "seal/seals/group_revisions", group=group_id, first=first or 0, last=last or 999999
    )


def latest(books: Books, month: Month) -> Revision | None:
    found = revisions(books, month.entity, month.period, month.period)
    return found[-1] if found else None


def documents(books: Books, revision: Revision, *names: str) -> dict[str, str]:
    """The texts of those named, or else of all."""
    hashes = {
        name: digest for name, digest in revision.seal["documents"].items() if name in names or not names
    }
    contents = dict(books.pg.rows("seal/seals/documents", hashes=list(hashes.values())))
    return {name: contents[digest] for name, digest in hashes.items()}


def document(books: Books, revision: Revision, name: str) -> Any:
    """A JSON document, parsed."""
    return json.loads(documents(books, revision, name)[name])


def trial_balance(books: Books, revision: Revision) -> list[TrialBalanceRow]:
    return read_trial_balance(documents(books, revision, TRIAL_BALANCE)[TRIAL_BALANCE])


def month_states(books: Books, entity: Entity, through: int) -> list[MonthState]:
    return [MonthState(*row) for row in books.pg.call("month_states", entity.entity_id, through)]


def is_sealed(state: MonthState) -> bool:
    return bool(state.is_current and state.is_archived)


def is_current(books: Books, month: Month) -> bool:
    return bool(latest(books, month) and month_states(books, month.entity, month.period)[-1].is_current)
