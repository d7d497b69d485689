"""Checks archived revisions against their seals, trusting nothing but the seal's hash.

The same checks run on the bucket and on a downloaded pack: only the shelf differs.
"""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from finance_assets.core import periods, sources
from finance_assets.core.entities import Section
from finance_assets.proof import digests
from finance_assets.proof.cutoff import new_salt
from finance_assets.proof.digests import Engine, Summary, VoucherDigest
from finance_assets.proof.origins import voucher_differences
from finance_assets.seal.seal_format import (
    BALANCES,
    HASH_TO_COME,
    KNOWN_FORMATS,
    MINUTES,
    SEAL,
    TRIAL_BALANCE,
    VOUCHERS,
    Manifest,
    Seal,
    SealedSection,
    SealedVoucher,
    TrialBalanceRow,
    broken_roll_forward,
    lines_files,
    read_trial_balance,
    sha256,
)
from finance_assets.stores.bucket import Stored
from finance_assets.stores.documents import Document, json_rows

_Rehashed = tuple[Summary, list[VoucherDigest]]


class Shelf(Protocol):
    """Where the objects are, and the statements with which the engine reads them there."""

    engine: Engine
    lines: str
    balances: str

    def holds(self, stored: Stored) -> bool: ...
    def content(self, stored: Stored) -> Iterator[bytes]: ...
    def address(self, stored: Stored) -> str: ...


class _Movement(NamedTuple):
    """Of one account in a month. The closing voucher's lines are apart from the debits and credits."""

    debit_minor: int
    credit_minor: int
    closed_minor: int


def sealed_section(seal: Seal, sealed: SealedSection) -> Section:
    period, source = sealed["name"].rsplit("-", 1)
    return Section(seal["entity"]["id"], periods.parse(period), source)


def matches(summary: Summary, sealed: SealedSection) -> bool:
    return (
        summary.line_count == sealed["line_count"]
        and summary.debit_minor == sealed["debit_minor"]
        and summary.credit_minor == sealed["credit_minor"]
        and summary.digest == sealed["digest"]
    )


class Audit:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf, self.salt = shelf, new_salt()
        self.seals: dict[str, Seal] = {}
        # The seals whose own files were read, not only named by a later one.
        self.checked: set[str] = set()
        self._trial_balances: dict[str, list[TrialBalanceRow]] = {}
        # Revisions share files: each is read once.
        self._intact: dict[Stored, bool] = {}
        self._rehashed: dict[tuple[tuple[Stored, ...], Section, int | None], _Rehashed] = {}

    def revision(self, manifest: Manifest) -> Iterator[str]:
        """What is wrong with one archived revision."""
        objects = {name: Stored(**recorded) for name, recorded in manifest.items()}
        for stored in objects.values():
            if stored not in self._intact:
                self._intact[stored] = self.shelf.holds(stored)
        for name, stored in objects.items():
            if name.startswith("seal") and self._intact[stored]:
                self.seals[stored.sha256] = json.loads(self._text(stored))
        if damaged := [stored.key for stored in objects.values() if not self._intact[stored]]:
            yield from (f"{key} is missing or altered" for key in damaged)
            return
        seal_hash = objects[SEAL].sha256
        seal = self.seals[seal_hash]
        if seal["format"] not in KNOWN_FORMATS:
            yield f"{objects[SEAL].key} has format {seal['format']}, which this release cannot check"
            return
        filled = [sealed for sealed in seal["sections"] if sealed["line_count"]]
        needed = [*seal["documents"], BALANCES] if filled else list(seal["documents"])
        absent = [name for name in needed if name not in objects]
        absent += [f"lines-{each['name']}" for each in filled if not lines_files(each["name"], objects)]
        if absent:
            yield f"{objects[SEAL].key} names {', '.join(absent)}, which the manifest leaves out"
            return
        texts = {name: self._text(objects[name]) for name in seal["documents"] if name != VOUCHERS}
        posted = Document(self.shelf.content(objects[VOUCHERS]))
        if seal_hash not in texts[MINUTES]:
            yield f"{objects[MINUTES].key} does not quote its seal"
        texts[MINUTES] = texts[MINUTES].replace(seal_hash, HASH_TO_COME)
        hashes = {name: sha256(text) for name, text in texts.items()} | {VOUCHERS: posted.sha256}
        if altered := [name for name, found in hashes.items() if found != seal["documents"][name]]:
            yield from (f"{objects[name].key} is not the document that was sealed" for name in altered)
            return
        self._trial_balances[seal_hash] = read_trial_balance(texts[TRIAL_BALANCE])
        self.checked.add(seal_hash)
        for voucher in json_rows(posted.opened()):
            for attachment in voucher["attachments"]:
                file = attachment["file"]
                if file not in objects or objects[file].sha256 != attachment["sha256"]:
                    yield f"{objects[VOUCHERS].key} names {file}, which is missing or is another document"
        yield from self._lines(seal_hash, filled, objects, json_rows(posted.opened()))

    def links(self, seal_hash: str, since: str = "") -> Iterator[str]:
        """What is wrong with a seal's links to those read so far, from the month `since` on."""
        seal = self.seals[seal_hash]
        name = f"{seal['period']} revision {seal['revision']}"
        before = periods.label(periods.shift(periods.parse(seal["period"]), -1))
        previous = seal["previous"]
        for link, target, period in (
            ("previous", previous, before),
            ("replaces", seal["replaces"], seal["period"]),
        ):
            if not target or period < since:
                continue
            if target not in self.seals or self.seals[target]["period"] != period:
                yield f"{name} names the seal {target} as `{link}`, which is missing"
        if previous in self._trial_balances and seal_hash in self._trial_balances:
            for row in broken_roll_forward(self._trial_balances[previous], self._trial_balances[seal_hash]):
                yield f"in {name}, account {row.account} does not start as the month before ended"

    def _text(self, stored: Stored) -> str:
        return b"".join(self.shelf.content(stored)).decode()

    def _lines(
        self,
        seal_hash: str,
        filled: list[SealedSection],
        objects: dict[str, Stored],
        approvals: Iterable[SealedVoucher],
    ) -> Iterator[str]:
        seal = self.seals[seal_hash]
        found_vouchers, balances_checksum = [], 0
        for sealed in filled:
            files = tuple(lines_files(sealed["name"], objects))
            summary, voucher_digests = self._rehash(files, sealed_section(seal, sealed), sealed["buckets"])
            keys = " with ".join(stored.key for stored in files)
            if not matches(summary, sealed):
                yield f"{keys} does not hold the lines that were sealed"
                return
            if summary.debit_minor != summary.credit_minor:
                yield f"{keys} does not balance"
            found_vouchers += voucher_digests
            balances_checksum += summary.balances_checksum
        approved = (
            VoucherDigest(voucher["id"], voucher["digest"])
            for voucher in approvals
            if voucher["approved_by"] not in (None, voucher["prepared_by"])
        )
        for row in voucher_differences(approved, found_vouchers):
            yield f"{objects[VOUCHERS].key}: voucher {row.voucher} {row.fault}"
        summed: dict[str, _Movement] = {}
        if filled:
            pieces = {"balances": self.shelf.balances}
            params = {**sources.PARAMS, "file": self.shelf.address(objects[BALANCES]), "salt": self.salt}
            checksum = self.shelf.engine.rows("seal/archive/balances_checksum", pieces, **params)[0].checksum
            if int(checksum) != balances_checksum % 2**64:
                yield f"{objects[BALANCES].key} is not the sum of the sealed lines"
                return
            for row in self.shelf.engine.rows("seal/audit/account_movements", pieces, **params):
                summed[row.account] = _Movement(int(row.debit), int(row.credit), int(row.closed))
        stated = {row.account: _stated_movement(row) for row in self._trial_balances[seal_hash]}
        if _that_moved(summed) != _that_moved(stated):
            yield f"{objects[TRIAL_BALANCE].key} is not the sum of the sealed lines"

    def _rehash(self, files: tuple[Stored, ...], section: Section, buckets: int | None) -> _Rehashed:
        key = (files, section, buckets)
        if key not in self._rehashed:
            engine, lines = self.shelf.engine, {"lines": self.shelf.lines}
            addresses = list(map(self.shelf.address, files))
            self._rehashed[key] = digests.of_lines(
                engine, lines, section, addresses, salt=self.salt, buckets=buckets
            )
        return self._rehashed[key]


def _stated_movement(row: TrialBalanceRow) -> _Movement:
    closing = row.opening_minor + row.debit_minor - row.credit_minor
    return _Movement(row.debit_minor, row.credit_minor, row.after_closing_minor - closing)


def _that_moved(movements: dict[str, _Movement]) -> dict[str, _Movement]:
    return {account: movement for account, movement in movements.items() if any(movement)}
