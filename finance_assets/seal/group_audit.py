"""Checks a group's archived seals against their documents, their chain and their members' seals."""

import json
from collections.abc import Iterator, Mapping

from finance_assets.seal.audit import Shelf
from finance_assets.seal.group_format import FORMAT, GroupSeal
from finance_assets.seal.seal_format import SEAL, VOUCHERS, Manifest, Seal
from finance_assets.stores.bucket import Stored


def name_of(seal: GroupSeal) -> str:
    return f"{seal['group']['id']} {seal['period']} revision {seal['revision']}"


class GroupAudit:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.seals: dict[str, GroupSeal] = {}

    def revision(self, manifest: Manifest) -> Iterator[str]:
        """What is wrong with one archived revision's own files."""
        objects = {name: Stored(**recorded) for name, recorded in manifest.items()}
        if damaged := [stored.key for stored in objects.values() if not self.shelf.holds(stored)]:
            yield from (f"{key} is missing or altered" for key in damaged)
            return
        seal: GroupSeal = json.loads(b"".join(self.shelf.content(objects[SEAL])))
        if seal["format"] != FORMAT:
            yield f"{objects[SEAL].key} has format {seal['format']}, which this release cannot check"
            return
        self.seals[objects[SEAL].sha256] = seal
        for name, digest in seal["documents"].items():
            if name not in objects:
                yield f"{objects[SEAL].key} names {name}, which the manifest leaves out"
            elif objects[name].sha256 != digest:
                yield f"{objects[name].key} is not the document that was sealed"
            elif name == VOUCHERS:
                yield from self._vouchers(objects[name])

    def links(self, seal: GroupSeal, members: Mapping[str, Seal], since: str = "") -> Iterator[str]:
        """`members` are the entities' seals that can be relied on. Links to months before `since` may lead nowhere."""
        for entity_id, seal_hash in seal["members"].items():
            found = members.get(seal_hash)
            if not found or (found["entity"]["id"], found["period"]) != (entity_id, seal["period"]):
                yield f"{name_of(seal)} rests on the seal {seal_hash} of {entity_id}, which is missing"
        links = [("replaces", seal["replaces"], seal["period"])]
        if previous := seal["previous"]:
            links.append(("previous", previous["seal"], previous["period"]))
        for link, target, period in links:
            if target and period >= since:
                other = self.seals.get(target)
                if not other or (other["group"]["id"], other["period"]) != (seal["group"]["id"], period):
                    yield f"{name_of(seal)} names the seal {target} as `{link}`, which is missing"

    def history(self, signed_hash: str) -> set[str]:
        """The signed seal, and those of its group that it leads back to."""
        reached, to_visit = set(), [signed_hash]
        while to_visit:
            seal_hash = to_visit.pop()
            if (seal := self.seals.get(seal_hash)) and seal_hash not in reached:
                reached.add(seal_hash)
                to_visit += [seal["replaces"] or "", seal["previous"]["seal"] if seal["previous"] else ""]
        return reached

    def _vouchers(self, stored: Stored) -> Iterator[str]:
        for voucher in json.loads(b"".join(self.shelf.content(stored))):
            if voucher["approved_by"] in (None, voucher["prepared_by"]):
                yield f"{stored.key}: voucher {voucher['number']} was not approved by a second person"
            if sum(line["amount_minor"] for line in voucher["lines"]):
                yield f"{stored.key}: voucher {voucher['number']} does not balance"
