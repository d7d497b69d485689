"""The audit pack as a folder: copied out of the bucket, and checked with no server."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import all_entities
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.proof.digests import Engine
from finance_assets.seal import seals
from finance_assets.seal.audit import Audit
from finance_assets.seal.group_audit import GroupAudit, name_of
from finance_assets.seal.group_format import GroupSeal
from finance_assets.seal.seal_format import MANIFEST, ArchivedObject, Manifest, Seal, as_text
from finance_assets.stores.bucket import Stored

INDEX = "pack.json"
# `from` is the first month that was asked for, or empty. Links to seals before it may lead out of the pack.
# `manifests` are the entities', and `groups` the groups'.
Index = TypedDict(
    "Index", {"from": str, "manifests": list[ArchivedObject], "groups": NotRequired[list[ArchivedObject]]}
)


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
    group_seals: dict[str, GroupSeal]
    # The names of the seals that the signed one does not vouch for: later ones, and those of others.
    uncovered: list[str]


def download(
    books: Books,
    folder: Path,
    entities: list[Entity],
    first: int | None,
    last: int | None,
    group_ids: Sequence[str] = (),
) -> Iterator[str]:
    """Copy every archived revision in the range, naming each as it is done. A group brings its members."""
    # Read first, so that the seals which these rest on are there by the time that those are read.
    of_groups = [
        (group_id, revision)
        for group_id in group_ids
        for revision in seals.group_revisions(books, group_id, first, last)
    ]
    members = {entity_id for _, revision in of_groups for entity_id in revision.seal["members"]}
    of_entities = [
        (entity.entity_id, revision)
        for entity in all_entities(books)
        if entity in entities or entity.entity_id in members
        for revision in seals.revisions(books, entity, first, last)
    ]
    index: Index = {
        "from": periods.label(first) if first else "",
        "manifests": [revision.objects[MANIFEST] for _, revision in of_entities if revision.objects],
        "groups": [revision.objects[MANIFEST] for _, revision in of_groups if revision.objects],
    }
    if not index["manifests"]:
        raise Refused(
            "No month in that range is archived.", remedy=Remedy("`finance status` shows which are sealed.")
        )
    found: list[tuple[str, seals.Revision | seals.GroupRevision]] = [*of_entities, *of_groups]
    for owner, revision in found:
        if revision.objects:
            for recorded in revision.objects.values():
                _fetch(books, folder, Stored(**recorded))
            yield f"{owner} {periods.label(revision.period)} revision {revision.revision}"
    if (folder / INDEX).exists():  # what an earlier download left here is still part of the pack
        earlier: Index = json.loads((folder / INDEX).read_bytes())
        index["from"] = max(index["from"], earlier["from"])
        index["manifests"] += [each for each in earlier["manifests"] if each not in index["manifests"]]
        index["groups"] += [each for each in earlier.get("groups", []) if each not in index["groups"]]
    if not index["groups"]:
        del index["groups"]
    (folder / INDEX).write_text(as_text(index), encoding="utf-8")


def check(folder: Path, engine: Engine, signed_hash: str | None) -> Verdict:
    shelf = FolderShelf(folder, engine)
    audit, groups = Audit(shelf), GroupAudit(shelf)
    faults: list[str] = []
    try:
        index: Index = json.loads((folder / INDEX).read_bytes())
        faults += _revision_faults(shelf, index["manifests"], audit.revision)
        faults += (fault for seal_hash in audit.seals for fault in audit.links(seal_hash, index["from"]))
        faults += _revision_faults(shelf, index.get("groups", []), groups.revision)
        members = {seal_hash: audit.seals[seal_hash] for seal_hash in audit.checked}
        for seal in groups.seals.values():
            faults += groups.links(seal, members, index["from"])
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
    names = {
        seal_hash: f"{seal['entity']['id']} {seal['period']} revision {seal['revision']}"
        for seal_hash, seal in audit.seals.items()
    } | {seal_hash: name_of(seal) for seal_hash, seal in groups.seals.items()}
    if signed_hash and signed_hash not in names:
        faults.append(f"the pack's chain does not hold the seal {signed_hash}")
    # A revision that was replaced before it could be archived has no files; the last one always has.
    replaced = {seal["replaces"] for seal in audit.seals.values()}
    if not faults:
        for seal_hash in sorted(audit.seals.keys() - audit.checked - replaced):
            faults.append(f"the lines of {audit.seals[seal_hash]['period']} are not in the pack")
        for seal_hash in _entity_seals(groups, signed_hash) if signed_hash else ():
            faults += _signed_months_left_out(audit, seal_hash)
    covered = _covered(audit, groups, signed_hash) if signed_hash else names.keys()
    uncovered = [name for seal_hash, name in names.items() if seal_hash not in covered]
    return Verdict(list(dict.fromkeys(faults)), audit.seals, groups.seals, uncovered)


def _revision_faults(
    shelf: FolderShelf, manifests: list[ArchivedObject], faults_of: Callable[[Manifest], Iterator[str]]
) -> Iterator[str]:
    for manifest in (Stored(**recorded) for recorded in manifests):
        if shelf.holds(manifest):
            yield from faults_of(json.loads(b"".join(shelf.content(manifest))))
        else:
            yield f"{manifest.key} is missing or altered"


def _entity_seals(groups: GroupAudit, seal_hash: str) -> list[str]:
    """Those that a group's seal rests on. An entity's stands for itself."""
    return list(groups.seals[seal_hash]["members"].values()) if seal_hash in groups.seals else [seal_hash]


def _covered(audit: Audit, groups: GroupAudit, signed_hash: str) -> set[str]:
    covered = groups.history(signed_hash) | {signed_hash}
    return covered | _history(audit, [each for seal in covered for each in _entity_seals(groups, seal)])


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


def _history(audit: Audit, signed_hashes: list[str]) -> set[str]:
    """The signed seals, and all that they lead back to."""
    reached, to_visit = set(), list(signed_hashes)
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
