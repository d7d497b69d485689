"""What ClickHouse and the bucket hold that Postgres does not know: it is found, and saved before any repair."""

import csv
import hashlib
import os
import re
import tempfile
import uuid
from ast import literal_eval
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month, Section
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.stores import shortfall

# An entity's, or a group's.
SEAL_KEY = re.compile(r"(_groups/)?[\w-]+/\d{4}-\d\d/r\d+-\w+/seal\.json")
FOLDER = "rescued"
# What the replica has in the place of a null.
ABSENT = (0, uuid.UUID(int=0))
NOT_IMPORTED = ("recorded_at", "recorded_us", "carried_from_tx_id")
AMOUNTS = ("amount_minor", "amount_lcy_minor")


class Line(NamedTuple):
    tx_id: uuid.UUID
    accounting_date: date
    account: str
    currency: str
    debit_minor: int
    credit_minor: int
    functional_minor: int
    counterparty_id: int
    cost_center: str
    reference: str
    description: str


def require_not_behind(books: Books, month: Month) -> None:
    require_folder_not_behind(books, f"{month.entity.entity_id}/{periods.label(month.period)}/")


def require_folder_not_behind(books: Books, folder: str) -> None:
    find_lost_seals(books, folder)
    if obstacle := shortfall.obstacle(books.pg):
        raise Refused(obstacle)


def find_lost_seals(books: Books, prefix: str = "") -> None:
    # The bucket first: a seal is in Postgres before it is archived.
    archived = [key for key in books.bucket.versions(prefix) if SEAL_KEY.fullmatch(key[0])]
    known = books.pg.rows("proof/restores/known_seals", prefix=prefix)
    hashes, keys = {row.seal_hash for row in known}, {row.key for row in known}
    for key, version_id in archived:
        if key not in keys:
            seal_hash = hashlib.sha256(b"".join(books.bucket.read(key, version_id))).hexdigest()
            if seal_hash not in hashes:
                shortfall.record(
                    books.pg, f"the archive has the seal {key}, which Postgres lacks ({seal_hash})"
                )


def voucher_sections(books: Books) -> list[Section]:
    held = (Section(*literal_eval(key[1])) for key in books.clickhouse.parts() if key[0] == "journal_entries")
    return [section for section in held if not section.has_payments]


def find_unknown_vouchers(books: Books, section: Section) -> list[str]:
    """Those with lines in a section that Postgres has not posted. Lost ones are recorded."""
    held = books.clickhouse.rows("proof/restores/vouchers", **section._asdict())
    unknown = books.pg.rows(
        "proof/restores/unknown_vouchers",
        ids=[row.tx_id for row in held],
        instants=[row.posted_us for row in held],
    )
    if lost := [row.tx_id for row in unknown if row.is_lost]:
        place = f"{section.entity} {periods.label(section.period)}"
        shortfall.record(
            books.pg,
            f"the journal had {len(lost):,} voucher(s) of {place} that Postgres lacked, such as {lost[0]}",
        )
    return [row.tx_id for row in unknown]


def save_vouchers(books: Books, section: Section) -> Path | None:
    """As a journal to import."""
    if section.has_payments or not (ids := find_unknown_vouchers(books, section)):
        return None
    found = books.pg.rows("core/entity_register/entities")
    functional = next((row.currency for row in found if row.entity_id == section.entity), None)
    lines = books.clickhouse.stream_records(
        Line, "proof/restores/voucher_lines", **section._asdict(), ids=ids
    )
    name = re.sub(
        r"[^\w-]", "_", f"{section.entity}-{periods.label(section.period)}-{section.source.lower()}"
    )
    return _save(books, f"vouchers-{name}", (_journal_row(books, line, functional) for line in lines))


def _journal_row(books: Books, line: Line, functional: str | None) -> Row:
    return {
        "entry": line.tx_id,
        "date": line.accounting_date,
        "account": line.account,
        "debit": books.major(line.debit_minor, line.currency),
        "credit": books.major(line.credit_minor, line.currency),
        "currency": line.currency,
        # Of an entity that Postgres has lost too, the currency is not known.
        "functional_amount" if functional else "functional_minor": books.major(
            line.functional_minor, functional or ""
        ),
        "party": line.counterparty_id or "",
        "cost_center": line.cost_center,
        "reference": line.reference,
        "description": line.description,
    }


def save_payments(books: Books, period: int) -> Iterator[Path]:
    """As transactions to import. Made-up rows get a file of their own, so that nobody imports them unawares."""
    kinds = {each.is_lost for each in shortfall.unknown_rows(books.pg, books.clickhouse, period)}
    if True in kinds:
        shortfall.is_behind(books.pg, books.clickhouse, period)
    for is_lost in kinds:
        unknown = shortfall.unknown_rows(books.pg, books.clickhouse, period)
        name = f"{'payments' if is_lost else 'never-in-postgres'}-{periods.label(period)}"
        if path := _save(
            books, name, (_payment_row(each.row) for each in unknown if each.is_lost == is_lost)
        ):
            yield path


def _payment_row(row: shortfall.ReplicatedRow) -> Row:
    held = row._asdict() | {"event_ts": row.event_ts.replace(tzinfo=row.event_ts.tzinfo or UTC).isoformat()}
    return {
        name: "" if value in ABSENT and name not in AMOUNTS else value
        for name, value in held.items()
        if name not in NOT_IMPORTED
    }


def _save(books: Books, name: str, records: Iterable[Row]) -> Path | None:
    """Also to the bucket, since this machine may be a container that is about to end."""
    records = iter(records)
    if not (first := next(records, None)):
        return None
    home = os.environ.get("FINANCE_HOME")
    folder = Path(home).expanduser() / FOLDER if home else Path(tempfile.mkdtemp(prefix=f"finance-{FOLDER}-"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{name}-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.csv"
    with path.open("x", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerows(chain([first], records))
    key = f"{FOLDER}/{path.name}"
    books.bucket.upload(key, path)
    books.pg.log("rows saved", file=str(path), key=key)
    return path
