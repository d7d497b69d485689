"""The audit pack as a folder: copied out of the bucket, and checked with no server."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.proof.digests import Engine
from finance_assets.seal import seals
from finance_assets.seal.audit import Audit
from finance_assets.seal.seal_format import MANIFEST, ArchivedObject, Seal, as_text
from finance_assets.stores.bucket import Stored

INDEX = "pack.json"
# `from` is the first month that was asked for, or empty. Links to seals before it may lead out of the pack.
Index = TypedDict("Index", {"from": str, "manifests": list[ArchivedObject]})


class FolderShelf:
    lines = "${seal/pack/file_lines}"
    balances = "${seal/pack/file_balances}"

    def __init__(self, folder: Path, engine: Engine) -> None:
        self.folder, self.engine = folder, engine

    def holds(self, stored: Stored) -> bool:
        return _holds(self.folder, stored)

    def content(self, stored: Stored) -> Iterator[bytes]:
        with _place(self.folder, stored).open("rb") as file:
            yield from file

    def address(self, stored: Stored) -> str:
        return str(_place(self.folder, stored))


class Verdict(NamedTuple):
    faults: list[str]
    seals: dict[str, Seal]
    # The seals that the signed one does not vouch for: later ones, and other entities'.
    uncovered: list[Seal]


def download(
    books: Books, folder: Path, entities: list[Entity], first: int | None, last: int | None
) -> Iterator[str]:
    """Copy every archived revision in the range, naming each as it is done."""
    found = [
        (entity, revision, revision.objects)
        for entity in entities
        for revision in seals.revisions(books, entity, first, last)
        if revision.objects
    ]
    if not found:
        raise Refused(
            "No month in that range is archived.", remedy=Remedy("`finance status` shows which are sealed.")
        )
    for entity, revision, objects in found:
        for recorded in objects.values():
            _fetch(books, folder, Stored(**recorded))
        yield f"{entity.entity_id} {periods.label(revision.period)} revision {revision.revision}"
    since = periods.label(first) if first else ""
    manifests = [objects[MANIFEST] for _, _, objects in found]
    if (folder / INDEX).exists():  # what an earlier download left here is still part of the pack
        earlier: Index = json.loads((folder / INDEX).read_bytes())
        since = max(since, earlier["from"])
        manifests += [manifest for manifest in earlier["manifests"] if manifest not in manifests]
    (folder / INDEX).write_text(as_text({"from": since, "manifests": manifests}), encoding="utf-8")


def check(folder: Path, engine: Engine, signed_hash: str | None) -> Verdict:
    shelf = FolderShelf(folder, engine)
    audit = Audit(shelf)
    faults: list[str] = []
    try:
        index: Index = json.loads((folder / INDEX).read_bytes())
        for manifest in (Stored(**recorded) for recorded in index["manifests"]):
            if shelf.holds(manifest):
                faults += audit.revision(json.loads(b"".join(shelf.content(manifest))))
            else:
                faults.append(f"{manifest.key} is missing or altered")
        faults += (fault for seal_hash in audit.seals for fault in audit.links(seal_hash, index["from"]))
    except (FileNotFoundError, NotADirectoryError):
        raise Refused(
            "{folder} has no {index}, so it is not a pack.",
            folder=folder,
            index=INDEX,
            remedy=Remedy("`finance archive download` makes one."),
        ) from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise Refused(
            "The {index}, a manifest or a seal in {folder} is malformed ({error}).",
            index=INDEX,
            folder=folder,
            error=repr(error),
        ) from None
    if not index["manifests"]:
        faults.append("the pack holds no seal")
    if signed_hash and signed_hash not in audit.seals:
        faults.append(f"the pack's chain does not hold the seal {signed_hash}")
    covered = _history(audit, signed_hash) if signed_hash else set(audit.seals)
    # A revision that was replaced before it could be archived has no files; the last one always has.
    replaced = {seal["replaces"] for seal in audit.seals.values()}
    if not faults:
        for seal_hash in sorted(audit.seals.keys() - audit.checked - replaced):
            faults.append(f"the lines of {audit.seals[seal_hash]['period']} are not in the pack")
        if signed_hash:
            faults += _signed_months_left_out(audit, signed_hash)
    uncovered = [seal for seal_hash, seal in audit.seals.items() if seal_hash not in covered]
    return Verdict(list(dict.fromkeys(faults)), audit.seals, uncovered)


def _signed_months_left_out(audit: Audit, signed_hash: str) -> Iterator[str]:
    """Each month in the pack, up to the signed one, must be there as it was signed, not only as a later revision."""
    seal, entity = audit.seals[signed_hash], audit.seals[signed_hash]["entity"]["id"]
    first = min(other["period"] for other in audit.seals.values() if other["entity"]["id"] == entity)
    seal_hash, period = signed_hash, seal["period"]
    while seal_hash in audit.checked and period > first:
        seal_hash = audit.seals[seal_hash]["previous"] or ""
        period = periods.label(periods.shift(periods.parse(period), -1))
    if seal_hash not in audit.checked:
        yield f"the pack does not hold the lines of {period} as the seal {signed_hash} vouches for them"


def _history(audit: Audit, signed_hash: str) -> set[str]:
    """The signed seal, and all that it leads back to."""
    reached, to_visit = set(), [signed_hash]
    while to_visit:
        seal_hash = to_visit.pop()
        if seal_hash in audit.seals and seal_hash not in reached:
            reached.add(seal_hash)
            seal = audit.seals[seal_hash]
            to_visit += [link for link in (seal["previous"], seal["replaces"]) if link]
    return reached


def _place(folder: Path, stored: Stored) -> Path:
    path = (folder / stored.key).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise Refused("The pack names {key}, which lies outside its folder.", key=stored.key)
    return path


def _holds(folder: Path, stored: Stored) -> bool:
    path = _place(folder, stored)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == stored.sha256


def _fetch(books: Books, folder: Path, stored: Stored) -> None:
    if _holds(folder, stored):
        return
    path, content = _place(folder, stored), books.bucket.content(stored)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(content)
    if not _holds(folder, stored):
        path.unlink()
        raise Refused(
            "{key} in the bucket is not what was archived.",
            key=stored.key,
            remedy=Remedy("Run `finance verify`."),
        )
