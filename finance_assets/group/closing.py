"""Seals a group's month, and archives that seal."""

import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import dropwhile

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.mappings import IFRS
from finance_assets.errors import Refused
from finance_assets.group import checks, sealed_statements
from finance_assets.group.seals import Basis, GroupMonth, Survey, months_through
from finance_assets.proof import restores
from finance_assets.seal import seals
from finance_assets.seal.archive import listed
from finance_assets.seal.group_format import FOLDER, FORMAT, GroupSeal
from finance_assets.seal.seal_format import MANIFEST, SEAL, ArchivedObject, as_text, sha256
from finance_assets.seal.seals import GroupRevision
from finance_assets.statements.history import History
from finance_assets.statements.reading import ATTEMPTS
from finance_assets.stores import documents
from finance_assets.stores.documents import Document


def close_through(
    books: Books, last: GroupMonth, on_failure: Callable[[checks.ChecksFailed], None]
) -> Iterator[tuple[GroupMonth, GroupRevision]]:
    """In order, from the first month that has no current seal. An earlier month that fails a check is passed over."""
    last.require_subsidiary()
    Month(last.group.parent, last.period).require_books()
    survey = Survey(books, last.group, last.period)
    if waiting := survey.wait(last.period):
        raise waiting
    earlier = months_through(last.group, last.period)[:-1]
    for month in list(dropwhile(lambda each: survey.current_hash(each.period), earlier)):
        try:
            yield month, close_month(books, month)
        except checks.ChecksFailed as failed:
            on_failure(failed)
    yield last, close_month(books, last)


def close_month(books: Books, month: GroupMonth) -> GroupRevision:
    """Its current seal, which is made if there is none. Raises `Waiting`, or `ChecksFailed`."""
    month.require_subsidiary()
    group, period = month.group, month.period
    with books.pg.lock(f"group close {group.group_id}"):
        _archive_pending(books, month)
        survey = Survey(books, group, period)
        if not survey.current_hash(period):
            restores.require_folder_not_behind(books, _folder(month, period))
            basis, history = _consolidated(books, month)
            _record(books, month, basis, sealed_statements.documents(history), survey.latest(period))
            _archive_pending(books, month)
        return seals.group_revisions(books, group.group_id, period, period)[-1]


def _consolidated(books: Books, month: GroupMonth) -> tuple[Basis, History]:
    """The basis is read before and after, so that it is what the history was made from.

    Only a consolidation tells in which currencies the members owe each other, so that may take a second one.
    """
    group, period, currencies = month.group, month.period, set[str]()
    for _ in range(ATTEMPTS):
        survey = Survey(books, group, period)
        if waiting := survey.wait(period):
            raise waiting
        before, found = survey.basis(period, currencies), checks.checked(books, month)
        currencies = found.currencies
        if Survey(books, group, period).basis(period, currencies) == before:
            return before, found.history
    raise Refused("The books of {month} kept changing while they were being read. Try again.", month=month)


def _record(
    books: Books, month: GroupMonth, basis: Basis, statements: dict[str, str], replaced: GroupRevision | None
) -> None:
    """A change from here on needs no lock against it: it leaves this seal stale."""
    owner, texts = month.group.owner, statements | basis.documents
    seal = GroupSeal(
        format=FORMAT,
        group={
            "id": owner.id,
            "name": owner.name,
            "tax_id": owner.tax_id,
            "currency": owner.currency,
            "minor_units": books.minor_units[owner.currency],
        },
        scheme=IFRS,
        period=periods.label(month.period),
        revision=replaced.revision + 1 if replaced else 1,
        previous=basis.previous,
        replaces=replaced.hash if replaced else None,
        sealed_at=datetime.now(UTC).isoformat(timespec="seconds"),
        members=basis.members,
        currencies=basis.currencies,
        documents={name: sha256(text) for name, text in texts.items()},
    )
    text = as_text(seal)
    with books.pg.transaction():
        documents.save(books.pg, [Document([each]) for each in {text, *texts.values()}])
        books.pg.run(
            "group/closing/record_seal",
            group=owner.id,
            period=month.period,
            revision=seal["revision"],
            seal_hash=sha256(text),
        )


def _archive_pending(books: Books, month: GroupMonth) -> None:
    """Also a revision that an interrupted close left, stale or not: later ones link to it."""
    for revision in seals.group_revisions(books, month.group.group_id):
        if not revision.objects:
            # A path of its own, since a locked object can never be replaced.
            folder = f"{_folder(month, revision.period)}r{revision.revision}-{uuid.uuid4().hex[:12]}"
            objects = {
                name: _write(books, f"{folder}/{name}", documents.load(books.pg, digest))
                for name, digest in (revision.seal["documents"] | {SEAL: revision.hash}).items()
            }
            objects[MANIFEST] = _write(books, f"{folder}/{MANIFEST}", Document([as_text(objects)]))
            books.pg.run("seal/archive/record_archive", seal_hash=revision.hash, objects=objects)


def _write(books: Books, key: str, content: Document) -> ArchivedObject:
    stored = books.bucket.put(key, content.opened())
    if stored.sha256 != content.sha256:
        raise Refused(
            "{key} was read back from the bucket altered. Close again, or check the bucket.", key=key
        )
    return listed(stored)


def _folder(month: GroupMonth, period: int) -> str:
    return f"{FOLDER}/{month.group.group_id}/{periods.label(period)}/"
