"""Drafts a generated voucher, and fixes its lines in the bucket before anyone is asked to approve them."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import NamedTuple

from finance_assets.close.complement import Target, complement
from finance_assets.close.snapshot import Snapshot
from finance_assets.core import periods
from finance_assets.core.chart import posting_faults
from finance_assets.core.controls import DOUBLE_ENTRY, require
from finance_assets.core.money import FunctionalAmount
from finance_assets.core.sources import OPENING, Source
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.proof import digests
from finance_assets.proof.progress import microseconds
from finance_assets.vouchers.doubts import Facts
from finance_assets.vouchers.notes import AccountTotal, Notes, to_stored

STORED_LINES = {"lines": "${seal/verify/stored_lines}"}


class DraftTotal(NamedTuple):
    account: str
    debit_minor: int
    credit_minor: int
    largest_minor: int
    currencies: list[str]


class Draft(NamedTuple):
    source: Source
    # A scratch table that holds its lines.
    table: str
    totals: list[DraftTotal]


class Staged(NamedTuple):
    voucher_id: uuid.UUID
    day: date
    instant: datetime
    key: str


class Gap(NamedTuple):
    voucher: Message
    gap_lcy_minor: FunctionalAmount


@contextmanager
def drafted(snapshot: Snapshot, source: Source, target: Target) -> Iterator[Draft]:
    books, owner = snapshot.books, f"draft of {snapshot.month.key}"
    pieces, params = complement(snapshot, source, target)
    with books.pg.lock(owner):
        books.clickhouse.drop_abandoned(owner)
        with books.clickhouse.scratch("positions", owner) as table:
            for part in target.parts:
                books.clickhouse.run("close/staging/draft", {**pieces, "into": table}, **{**params, **part})
            totals = books.clickhouse.records(DraftTotal, "close/staging/draft_totals", {"draft": table})
            yield Draft(source, table, totals)


def stage(snapshot: Snapshot, draft: Draft) -> Staged:
    """Write the lines to the bucket. The same inputs give the same id."""
    _require_postable(snapshot, draft)
    books, month, kind = snapshot.books, snapshot.month, draft.source.name
    section = month.generated_section(draft.source)
    day = periods.first_day(section.period) if draft.source is OPENING else periods.last_day(month.period)
    earlier, instant = books.pg.row(
        "close/staging/generated_count", **month.params, kind=kind, day=day, timezone=month.entity.timezone
    )
    voucher_id = uuid.uuid5(uuid.NAMESPACE_OID, f"{month.key}|{kind}|{earlier}")
    key = f"{section.entity}/{periods.label(month.period)}/vouchers/{kind}-{uuid.uuid4().hex}.parquet"
    heading = {"voucher_id": voucher_id, "day": day, "instant_us": microseconds(instant)}
    books.clickhouse.run(
        "close/staging/stage", {"draft": draft.table}, **section._asdict(), **heading, file=key
    )
    return Staged(voucher_id, day, instant, key)


def record(snapshot: Snapshot, draft: Draft, staged: Staged, notes: Notes, doubts: list[Facts]) -> None:
    """With the digest of what is read back from the bucket, which is what a person approves."""
    books, month, title = snapshot.books, snapshot.month, draft.source.title
    stored = books.bucket.describe(staged.key)
    section = month.generated_section(draft.source)
    summary, _ = digests.of_lines(
        books.clickhouse, STORED_LINES, section, [books.bucket.address(stored)], salt=0
    )
    books.bucket.lock(stored.key, stored.version_id)
    accounts = snapshot.chart.accounts
    totals = [
        AccountTotal(row.account, accounts[row.account].name, row.debit_minor, row.credit_minor)
        for row in draft.totals
    ]
    voucher = {
        "tx_id": staged.voucher_id,
        "entity_id": section.entity,
        "period": month.period,
        "accounting_date": staged.day,
        "event_ts": staged.instant,
        "kind": draft.source.name,
        "name": f"{title[0].upper()}{title[1:]} {periods.label(month.period)}",
        "line_count": summary.line_count,
        "total_minor": summary.debit_minor,
        "digest": summary.digest,
        # No voucher follows from the mappings, so one that waits outlives a change in them.
        "basis": {name: value for name, value in snapshot.basis.items() if name != "mappings"},
        "staged": stored._asdict(),
        "doubts": doubts,
        "notes": to_stored({"totals": totals, **notes}),
    }
    books.pg.call("record_generated_voucher", voucher)


def _require_postable(snapshot: Snapshot, draft: Draft) -> None:
    books, month = snapshot.books, snapshot.month
    postings = [(row.account, currency) for row in draft.totals for currency in row.currencies]
    if faults := posting_faults(books, month.entity, postings):
        raise Refused(
            "In {month}, {fault}. Correct the chart, or whatever names that account, and close again.",
            month=month,
            fault=faults[min(faults)],
        )
    if gap := sum(row.debit_minor - row.credit_minor for row in draft.totals):
        offender = Gap(Message(draft.source.title), gap)
        require(books, month, DOUBLE_ENTRY, snapshot.through(draft.source).fingerprint, [offender])
    if too_large := [row.account for row in draft.totals if row.largest_minor >= 2**63]:
        raise Refused(
            "In {month}, a position on account {account} is larger than one line can hold (2^63 minor "
            "units). Move part of it to another account or cost centre.",
            month=month,
            account=too_large[0],
        )
