"""Reads a month's seals: their revisions, their documents, and whether the latest is current."""

import json
from typing import Any, NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month


class Revision(NamedTuple):
    period: int
    revision: int
    hash: str
    text: str
    # The archive's objects by name; None until it is archived.
    objects: dict[str, dict[str, Any]] | None

    @property
    def seal(self) -> dict[str, Any]:
        return dict(json.loads(self.text))


def revisions(
    books: Books, entity: Entity, first: int | None = None, last: int | None = None
) -> list[Revision]:
    rows = books.pg.rows(
        "seal/seals/revisions", entity=entity.entity_id, first=first or 0, last=last or 999999
    )
    return [Revision(*row) for row in rows]


def latest(books: Books, month: Month) -> Revision | None:
    found = revisions(books, month.entity, month.period, month.period)
    return found[-1] if found else None


def documents(books: Books, revision: Revision, *names: str) -> dict[str, str]:
    hashes = {
        name: digest for name, digest in revision.seal["documents"].items() if name in names or not names
    }
    contents = dict(books.pg.rows("seal/seals/documents", hashes=list(hashes.values())))
    return {name: contents[digest] for name, digest in hashes.items()}


def document(books: Books, revision: Revision, name: str) -> Any:
    return json.loads(documents(books, revision, name)[name])


def month_states(books: Books, entity: Entity, through: int) -> list[Any]:
    return books.pg.call("month_states", entity.entity_id, through)


def is_sealed(state: Any) -> bool:
    return bool(state.is_current and state.is_archived)


def is_current(books: Books, month: Month) -> bool:
    return bool(latest(books, month) and month_states(books, month.entity, month.period)[-1].is_current)
