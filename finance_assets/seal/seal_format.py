"""The documents that make a seal (docs/seal.md): their names, shapes and text. Nothing here needs a server.

A seal's hash is that of its text, so keys are written in the order in which they are declared here.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, NotRequired, TypedDict, TypeVar

from finance_assets.core.money import Amount, FunctionalAmount

# Format 1 is format 2 with one file for each section, and a number for each `buckets`.
FORMAT = 2
KNOWN_FORMATS = (1, 2)

# The documents whose hashes a seal holds.
MINUTES = "minutes.html"
TRIAL_BALANCE = "trial-balance.json"
VOUCHERS = "vouchers.json"
CHART = "chart.json"
RATES = "rates.json"
# The archive's other objects.
SEAL = "seal.json"
MANIFEST = "manifest.json"
BALANCES = "balances.parquet"

# The minutes quote the seal that covers them, so they are sealed with this in the place of its hash.
HASH_TO_COME = "SEAL-HASH".center(64, "-")

T = TypeVar("T")


class SealedEntity(TypedDict):
    id: str
    name: str
    tax_id: str
    currency: str
    minor_units: int


class SealedSection(TypedDict):
    """The lines of one month and source."""

    name: str
    line_count: int
    debit_minor: int
    credit_minor: int
    # Of every day. None: each has those that its own number of lines calls for.
    buckets: int | None
    digest: str


class Seal(TypedDict):
    format: int
    entity: SealedEntity
    period: str
    revision: int
    # The hashes of the month before's seal, and of this month's revision before.
    previous: str | None
    replaces: str | None
    sealed_at: str
    line_count: int
    debit_minor: int
    credit_minor: int
    digest: str
    sections: list[SealedSection]
    # Each one's hash, by name. It is absent only while the minutes, which show the rest, are being written.
    documents: NotRequired[dict[str, str]]


class SealedAttachment(TypedDict):
    """The keys that the archive and the audit read."""

    file: str
    sha256: str


class SealedVoucher(TypedDict):
    """A row of VOUCHERS, as it is read back."""

    id: str
    number: int
    kind: str
    date: str
    name: str
    line_count: int
    total_minor: int
    digest: str
    reverses: str | None
    prepared_by: str
    prepared_at: str
    approved_by: str | None
    approved_at: str | None
    attachments: list[SealedAttachment]
    doubts: NotRequired[list[str]]
    # Only of a restatement.
    as_written: NotRequired[list[dict[str, object]]]


class ArchivedObject(TypedDict):
    """A `Stored`, as a manifest lists it."""

    key: str
    version_id: str
    sha256: str
    size: int


# An archived revision's objects, by name.
Manifest = dict[str, ArchivedObject]


class TrialBalanceRow(NamedTuple):
    """A row of TRIAL_BALANCE, where it is written as its `_asdict()`."""

    account: str
    name: str
    opening_minor: Amount
    debit_minor: Amount
    credit_minor: Amount
    closing_minor: Amount
    # With the year's closing voucher. The next month starts from it.
    after_closing_minor: Amount


class RollForwardBreak(NamedTuple):
    account: str
    sealed_lcy_minor: FunctionalAmount
    brought_lcy_minor: FunctionalAmount


def named_lines(section_name: str, files: Sequence[T]) -> dict[str, T]:
    """A section's files, which come in the order of their days, under their names in a manifest."""
    if len(files) == 1:
        return {f"lines-{section_name}.parquet": files[0]}
    return {f"lines-{section_name}.{number:02}.parquet": file for number, file in enumerate(files, 1)}


def lines_files(section_name: str, objects: Mapping[str, T]) -> list[T]:
    return [objects[name] for name in sorted(objects) if name.startswith(f"lines-{section_name}.")]


def as_text(document: object) -> str:
    """A list has a row to a line."""
    if isinstance(document, list):
        encoder = json.JSONEncoder(ensure_ascii=False, default=str)
        return "[\n" + ",\n".join(map(encoder.encode, document)) + "\n]\n"
    return json.dumps(document, indent=1, ensure_ascii=False, default=str) + "\n"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def read_trial_balance(text: str) -> list[TrialBalanceRow]:
    return [TrialBalanceRow(**row) for row in json.loads(text)]


def broken_roll_forward(
    earlier: Iterable[TrialBalanceRow], later: Iterable[TrialBalanceRow]
) -> list[RollForwardBreak]:
    """The accounts that do not start a month as the trial balance of the month before left them."""
    left = {row.account: row.after_closing_minor for row in earlier}
    brought = {row.account: row.opening_minor for row in later}
    return [
        RollForwardBreak(account, left.get(account, 0), brought.get(account, 0))
        for account in sorted(left.keys() | brought.keys())
        if left.get(account, 0) != brought.get(account, 0)
    ]
