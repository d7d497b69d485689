"""Writes a seal's audit pack to the locked bucket, and records it once it has been read back."""

import uuid
from collections.abc import Iterator
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.controls import READ_BACK, Waiting, require
from finance_assets.core.entities import Month, Section
from finance_assets.messages import Message
from finance_assets.proof import digests
from finance_assets.proof.cutoff import new_salt
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import SectionState, survey
from finance_assets.seal import day_files, seals
from finance_assets.seal.export import Exported, export_lines
from finance_assets.seal.seal_format import (
    BALANCES,
    HASH_TO_COME,
    MANIFEST,
    MINUTES,
    SEAL,
    VOUCHERS,
    ArchivedObject,
    Manifest,
    SealedSection,
    SealedVoucher,
    as_text,
    lines_files,
    named_lines,
)
from finance_assets.seal.seals import Revision
from finance_assets.stores import documents
from finance_assets.stores.bucket import Stored
from finance_assets.stores.documents import Document
from finance_assets.vouchers import attachments, vouchers


class _Misread(NamedTuple):
    object: str
    fault: Message


def archive_month(books: Books, month: Month) -> Revision:
    """Archive the month's current seal, unless it already is."""
    states = refresh(books, month.entity, load_chart(books, month.entity.chart), month.sealed_sections())
    with books.pg.lock(day_files.archive_lock(month)):
        if not seals.is_current(books, month):
            raise Waiting(Message("{month} waits: it has no current seal to archive.", month=month))
        history = seals.revisions(books, month.entity, periods.shift(month.period, -1), month.period)
        revision = history[-1]
        if revision.objects:
            return revision
        objects = _Attempt(books, month, history, states).write()
        books.pg.run("seal/archive/record_archive", seal_hash=revision.hash, objects=objects)
        if any(state.section.has_payments and state.salt for state in states.values()):
            day_files.remove_unused(books, month)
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
        self.faults: list[_Misread] = []

    def write(self) -> Manifest:
        revision, seal = self.revision, self.revision.seal
        texts = seals.documents(self.books, revision, *seal["documents"].keys() - {VOUCHERS})
        texts[MINUTES] = texts[MINUTES].replace(HASH_TO_COME, revision.hash)
        texts[SEAL] = revision.text
        # A revision that was replaced before it could be archived is still part of the chain.
        texts |= {
            f"seal-r{old.revision}.json": old.text for old in self.earlier if old.period == revision.period
        }
        posted = documents.load(self.books.pg, seal["documents"][VOUCHERS])
        contents = {name: Document([text]) for name, text in texts.items()} | {VOUCHERS: posted}
        objects = {name: self._file(name, contents[name]) for name in seal["documents"] | texts}
        approvals: Iterator[SealedVoucher] = documents.json_rows(posted.opened())
        for voucher in approvals:
            for each in voucher["attachments"]:
                content = attachments.read(self.books.pg, voucher["id"], each["sha256"]).content
                objects[each["file"]] = self._file(each["file"], Document([content]))
        states = {section.name: state for section, state in self.states.items()}
        filled = [(states[sealed["name"]], sealed) for sealed in seal["sections"] if sealed["line_count"]]
        for state, sealed in filled:
            objects |= named_lines(sealed["name"], self._lines(state, sealed))
        if filled:
            objects[BALANCES] = self._balances(filled)
        listing = {name: listed(stored) for name, stored in objects.items()}
        if not self.faults:
            listing[MANIFEST] = listed(self._file(MANIFEST, Document([as_text(listing)])))
        elif not seals.is_current(self.books, self.month):
            raise Waiting(
                Message("{month} waits: its books changed while it was being archived.", month=self.month)
            )
        require(self.books, self.month, READ_BACK, revision.hash, self.faults)
        return listing

    def _accept(self, stored: Stored, is_right: bool) -> Stored:
        if not is_right:
            self.faults.append(_Misread(stored.key, Message("what was read back is not what was sealed")))
        return stored

    def _lock(self, stored: Stored, is_right: bool) -> Stored:
        """Locking an object again extends its retention to that of the seal that now refers to it."""
        if is_right:
            self.books.bucket.lock(stored.key, stored.version_id)
        return self._accept(stored, is_right)

    def _intact(self, recorded: ArchivedObject) -> Stored | None:
        """It was read back when it was written, and a version cannot change: it only has to be there."""
        return self.books.bucket.find(Stored(**recorded))

    def _file(self, name: str, content: Document) -> Stored:
        digest = content.sha256
        for old in reversed(self.earlier):
            for recorded in (old.objects or {}).values():
                if recorded["sha256"] == digest and (stored := self._intact(recorded)):
                    return self._lock(stored, is_right=True)
        stored = self.books.bucket.put(f"{self.folder}/{name}", content.opened())
        return self._accept(stored, stored.sha256 == digest)

    def _lines(self, state: SectionState, sealed: SealedSection) -> list[Stored]:
        if stored := self._already_stored(state.section, sealed):
            return [self._lock(each, is_right=True) for each in stored]
        is_as_sealed = state.summary.digest == sealed["digest"]
        return [self._lock(file.stored, is_as_sealed and file.is_as_proved) for file in self._exported(state)]

    def _exported(self, state: SectionState) -> list[Exported]:
        if state.section.has_payments and (files := day_files.whole_month(self.books, self.month, state)):
            return files
        key = f"{self.folder}/lines-{state.section.name}.parquet"
        return [export_lines(self.books, state, key, state.summary)]

    def _already_stored(self, section: Section, sealed: SealedSection) -> list[Stored]:
        """The same lines, in an earlier revision or as the one staged voucher that they come from."""
        candidates = [
            lines_files(sealed["name"], old.objects)
            for old in self.earlier
            if old.objects and sealed in old.seal["sections"]
        ]
        if not section.has_payments:
            candidates += [
                [listed(Stored(**voucher.staged))]
                for voucher in vouchers.generated(self.books, self.month, section.source)
                if voucher.staged and voucher.digest == sealed["digest"]
            ]
        for files in reversed(candidates):
            found = [stored for file in files if (stored := self._intact(file))]
            if len(found) == len(files):
                return found
        return []

    def _balances(self, filled: list[tuple[SectionState, SealedSection]]) -> Stored:
        """Held against the seal's digests, since a late voucher may be changing the live balances."""
        clickhouse, key, salt = self.books.clickhouse, f"{self.folder}/{BALANCES}", new_salt()
        sections = [state.section for state, _ in filled]
        partitions = [(section.period, section.source) for section in sections]
        clickhouse.run("seal/archive/export_balances", **self.month.params, sections=partitions, file=key)
        stored = self.books.bucket.describe(key)
        pieces, address = {"balances": "${seal/archive/stored_balances}"}, self.books.bucket.address(stored)
        (read_back,) = clickhouse.rows("seal/archive/balances_checksum", pieces, file=address, salt=salt)
        live = [digests.of_balances(clickhouse, digests.LIVE_BALANCES, section, salt) for section in sections]
        is_as_sealed = [summary.digest for summary in live] == [sealed["digest"] for _, sealed in filled]
        is_whole = read_back.checksum == sum(summary.balances_checksum for summary in live) % 2**64
        # A digest covers the lines and not their sums, which hold only while nothing has touched them.
        now = survey(self.books, load_chart(self.books, self.month.entity.chart), sections)
        is_proved = all(state.has_proved_balances for state in now.values())
        return self._lock(stored, is_as_sealed and is_whole and is_proved)


def listed(stored: Stored) -> ArchivedObject:
    return ArchivedObject(
        key=stored.key, version_id=stored.version_id, sha256=stored.sha256, size=stored.size
    )
