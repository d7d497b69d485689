"""Writes a seal's audit pack to the locked bucket, and records it once it has been read back."""

import hashlib
import json
import uuid
from typing import Any

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.controls import READ_BACK, Waiting, require
from finance_assets.core.entities import Month, Section
from finance_assets.proof import digests
from finance_assets.proof.cutoff import new_salt
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import SectionState, survey
from finance_assets.seal import seals
from finance_assets.seal.seal_format import HASH_TO_COME, MINUTES, VOUCHERS, as_text
from finance_assets.seal.seals import Revision
from finance_assets.stores.bucket import Stored
from finance_assets.vouchers import attachments, vouchers

MANIFEST = "manifest.json"
SEAL = "seal.json"
BALANCES = "balances.parquet"


def lines_file(section_name: str) -> str:
    return f"lines-{section_name}.parquet"


def archive_month(books: Books, month: Month) -> Revision:
    """Archive the month's current seal, unless it already is."""
    states = refresh(books, month.entity, load_chart(books, month.entity.chart), month.sealed_sections())
    with books.pg.lock(f"archive {month.key}"):
        if not seals.is_current(books, month):
            raise Waiting(f"{month} waits: it has no current seal to archive.")
        history = seals.revisions(books, month.entity, periods.shift(month.period, -1), month.period)
        revision = history[-1]
        if revision.objects:
            return revision
        objects = _Attempt(books, month, history, states).write()
        books.pg.run("seal/archive/record_archive", seal_hash=revision.hash, objects=objects)
        return revision._replace(objects=objects)


class _Attempt:
    """Writes under a path of its own: a locked object can never be replaced."""

    def __init__(
        self, books: Books, month: Month, history: list[Revision], states: dict[Section, SectionState]
    ) -> None:
        self.books, self.month, self.states = books, month, states
        *self.earlier, self.revision = history
        label = periods.label(month.period)
        self.folder = f"{month.entity.entity_id}/{label}/r{self.revision.revision}-{uuid.uuid4().hex[:12]}"
        self.faults: list[dict[str, str]] = []

    def write(self) -> dict[str, dict[str, Any]]:
        revision, seal = self.revision, self.revision.seal
        texts = seals.documents(self.books, revision)
        texts[MINUTES] = texts[MINUTES].replace(HASH_TO_COME, revision.hash)
        texts[SEAL] = revision.text
        # A revision that was replaced before it could be archived is still part of the chain.
        texts |= {
            f"seal-r{old.revision}.json": old.text for old in self.earlier if old.period == revision.period
        }
        objects = {name: self._file(name, text.encode()) for name, text in texts.items()}
        for voucher in json.loads(texts[VOUCHERS]):
            for each in voucher["attachments"]:
                content = attachments.read(self.books.pg, voucher["id"], each["sha256"]).content
                objects[each["file"]] = self._file(each["file"], content)
        filled = [
            (state, sealed)
            for state, sealed in zip(self.states.values(), seal["sections"], strict=True)
            if sealed["line_count"]
        ]
        objects |= {lines_file(sealed["name"]): self._lines(state, sealed) for state, sealed in filled}
        if filled:
            objects[BALANCES] = self._balances(filled)
        listing = {name: stored._asdict() for name, stored in objects.items()}
        if not self.faults:
            listing[MANIFEST] = self._file(MANIFEST, as_text(listing).encode())._asdict()
        elif not seals.is_current(self.books, self.month):
            raise Waiting(f"{self.month} waits: its books changed while it was being archived.")
        require(self.books, self.month, READ_BACK, revision.hash, self.faults)
        return listing

    def _accept(self, stored: Stored, is_right: bool) -> Stored:
        if not is_right:
            self.faults.append({"object": stored.key, "fault": "what was read back is not what was sealed"})
        return stored

    def _lock(self, stored: Stored, is_right: bool) -> Stored:
        """Locking an object again extends its retention to that of the seal that now refers to it."""
        if is_right:
            self.books.bucket.lock(stored.key, stored.version_id)
        return self._accept(stored, is_right)

    def _intact(self, recorded: dict[str, Any]) -> Stored | None:
        """It was read back when it was written, and a version cannot change: it only has to be there."""
        stored = Stored(**recorded)
        return stored if self.books.bucket.has(stored) else None

    def _file(self, name: str, content: bytes) -> Stored:
        digest = hashlib.sha256(content).hexdigest()
        for old in reversed(self.earlier):
            for recorded in (old.objects or {}).values():
                if recorded["sha256"] == digest and (stored := self._intact(recorded)):
                    return self._lock(stored, True)
        stored = self.books.bucket.put(f"{self.folder}/{name}", content)
        return self._accept(stored, stored.sha256 == digest)

    def _lines(self, state: SectionState, sealed: dict[str, Any]) -> Stored:
        name, clickhouse = lines_file(sealed["name"]), self.books.clickhouse
        if stored := self._already_stored(state.section, sealed):
            return self._lock(stored, True)
        key = f"{self.folder}/{name}"
        clickhouse.run("seal/archive/export_lines", **state.section._asdict(), horizon_us=0, file=key)
        stored = self.books.bucket.describe(key)
        found = clickhouse.rows(
            "seal/archive/read_back_lines", file=self.books.bucket.address(stored), salt=state.salt
        )[0]
        proved = state.summary
        return self._lock(
            stored, proved.digest == sealed["digest"] and found == (proved.line_count, proved.checksum)
        )

    def _already_stored(self, section: Section, sealed: dict[str, Any]) -> Stored | None:
        """The same lines, in an earlier revision or as the one staged voucher that they come from."""
        name = lines_file(sealed["name"])
        candidates = [
            old.objects[name] for old in self.earlier if old.objects and sealed in old.seal["sections"]
        ]
        if section.source != "OPERATION":
            staged = vouchers.generated(self.books, self.month, section.source)
            candidates += [
                voucher.staged for voucher in staged if voucher.staged and voucher.digest == sealed["digest"]
            ]
        return next(filter(None, map(self._intact, reversed(candidates))), None)

    def _balances(self, filled: list[tuple[SectionState, dict[str, Any]]]) -> Stored:
        """Held against the seal's digests, since a late voucher may be changing the live balances."""
        clickhouse, key, salt = self.books.clickhouse, f"{self.folder}/{BALANCES}", new_salt()
        sections = [state.section for state, _ in filled]
        clickhouse.run(
            "seal/archive/export_balances", **self.month.params, sections=[s[1:] for s in sections], file=key
        )
        stored = self.books.bucket.describe(key)
        pieces, address = {"balances": "${seal/archive/stored_balances}"}, self.books.bucket.address(stored)
        read_back = clickhouse.rows("seal/archive/balances_checksum", pieces, file=address, salt=salt)[
            0
        ].checksum
        live = [digests.of_balances(clickhouse, digests.LIVE_BALANCES, section, salt) for section in sections]
        is_as_sealed = [summary.digest for summary in live] == [sealed["digest"] for _, sealed in filled]
        is_whole = read_back == sum(summary.balances_checksum for summary in live) % 2**64
        # A digest covers the lines and not their sums, which hold only while nothing has touched them.
        now = survey(self.books, load_chart(self.books, self.month.entity.chart), sections)
        is_proved = all(state.has_proved_balances for state in now.values())
        return self._lock(stored, is_as_sealed and is_whole and is_proved)
