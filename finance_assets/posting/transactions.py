"""Loads files of transactions into Postgres. The rules are those of the table's guard."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from psycopg import errors

from finance_assets.core.books import Books
from finance_assets.core.entity_register import all_entities, entity_named
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.tables import Row
from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.messages import Message, translatable, verbatim
from finance_assets.stores.postgres import Postgres

DEFAULTS = {"channel": "", "tx_type": "", "cost_center": "", "counterparty_id": 0}
BAD_KEY = {
    "idempotency_key": translatable("idempotency key reused: {value} belongs to another transaction"),
    "reverses_tx_id": translatable("{value} is already reversed"),
    "tx_id": translatable("{value} was written by someone else during this import"),
    "account_id": translatable("{value} is not an account of the application"),
}
WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})$"


class Payment(NamedTuple):
    entity: str
    date: date
    status: str
    currency: str
    amount_minor: Amount
    amount_lcy_minor: FunctionalAmount
    debit_account: str
    credit_account: str
    debit_currency: str | None
    credit_currency: str | None
    party: int | None
    credit_party: int | None
    cost_center: str
    reference: str | None
    payment_type: str
    channel: str
    instant: datetime
    recorded_at: datetime
    idempotency_key: UUID | None
    entry: UUID | None
    rate: str | None
    reverses: UUID | None
    carried_from: UUID | None
    reversed_by: UUID | None


class _Conflict(NamedTuple):
    """A row of a file whose id is on record with other content."""

    row: int
    tx_id: UUID
    differing: str | None  # the columns; None if only the status differs
    stored_status: str

    def problem(self) -> Problem:
        cause = Message(
            "{id} is already recorded with another {columns}; correct it with a reversal"
            if self.differing
            else "{id} is already recorded as {status}; correct it with a reversal",
            id=self.tx_id,
            columns=self.differing,
            status=self.stored_status,
        )
        return Problem(self.row, None, cause)


def import_transactions(books: Books, path: Path, batches: Iterable[pa.RecordBatch]) -> Counter[str]:
    """Count the rows that were `new`, `settled` or `skipped`. The caller holds the transaction."""
    timezones = {entity.entity_id: entity.timezone for entity in all_entities(books)}
    counts: Counter[str] = Counter()
    is_adopted = books.pg.value("is_adopted")
    for given in batches:
        batch = _with_defaults(_with_known_entities(given, list(timezones)), timezones)
        if is_adopted and (misfits := list(_accounts_not_numbers(batch))):
            raise BadFile(path, misfits)
        try:
            counts += _store(books.pg, path, batch)
        except (errors.UniqueViolation, errors.ForeignKeyViolation) as error:
            if len(named := re.findall(r"\((.*?)\)", error.diag.message_detail or "")) < 2:
                raise BadFile(
                    path, [Problem(None, None, verbatim(str(error.diag.message_primary)))]
                ) from None
            column, value = named[:2]
            problem = Problem(_last_row(batch, column, value), column, Message(BAD_KEY[column], value=value))
            raise BadFile(path, [problem]) from None
        except Refused as refusal:
            if problems := _offenders(batch, refusal):
                raise BadFile(path, problems) from None
            raise
    books.pg.log("transactions imported", file=path.name, rows=dict(counts))
    return counts


def _offenders(batch: pa.RecordBatch, refusal: Refused) -> set[Problem]:
    """The guard's detail is the list of the rows that it refused. A wallet's has that list beside its message."""
    error = refusal.__cause__
    if not (isinstance(error, errors.RaiseException) and error.diag.message_detail):
        return set()
    detail = json.loads(error.diag.message_detail)
    return {
        Problem(_last_row(batch, "tx_id", each["tx_id"]), None, verbatim(f"{each['tx_id']}: {each['cause']}"))
        for each in (detail if isinstance(detail, list) else detail.get("offenders", []))
    }


def _accounts_not_numbers(batch: pa.RecordBatch) -> Iterator[Problem]:
    """An adopted table keeps accounts as numbers, and would take 0110 for 110."""
    for column in ("debit_account", "credit_account"):
        misfits = batch.filter(pc.invert(pc.match_substring_regex(batch[column], WHOLE_NUMBER)))
        for row, code in zip(misfits["row"].to_pylist(), misfits[column].to_pylist(), strict=True):
            yield Problem(
                row,
                column,
                Message("this ledger's payments take whole numbers as accounts: not {code}", code=code),
            )


def _store(pg: Postgres, path: Path, batch: pa.RecordBatch) -> Counter[str]:
    """Straight into the table; only a batch that meets a known id pays for the comparison."""
    if pg.value("row_security_active", "transactions"):  # Postgres then takes no COPY
        return _merge(pg, path, batch)
    try:
        with pg.transaction():
            _copy(pg, "transactions", batch.drop_columns("row"))
        return Counter(new=batch.num_rows)
    except errors.UniqueViolation:
        return _merge(pg, path, batch)


def _merge(pg: Postgres, path: Path, batch: pa.RecordBatch) -> Counter[str]:
    pg.run("posting/transactions/create_incoming")
    _copy(pg, "incoming", batch)
    pg.run("posting/transactions/analyze_incoming")
    # Before, for a row that this file settles and reverses; after, for one that it brings and settles.
    settled = pg.run("posting/transactions/settle_incoming")
    new = _insert_incoming(pg, path)
    settled += pg.run("posting/transactions/settle_incoming")
    if conflicts := pg.records(_Conflict, "posting/transactions/conflicting_incoming"):
        raise BadFile(path, [conflict.problem() for conflict in conflicts])
    pg.run("posting/transactions/drop_incoming")
    return Counter(new=new, settled=settled, skipped=batch.num_rows - new - settled)


def _insert_incoming(pg: Postgres, path: Path) -> int:
    try:
        with pg.transaction():
            return pg.run("posting/transactions/insert_incoming")
    except errors.UniqueViolation:
        # Under row security, Postgres does not say which key it was.
        if not (reused := pg.row("posting/transactions/reused_incoming")):
            raise
        cause = Message(BAD_KEY[reused.name], value=str(reused.value))
        raise BadFile(path, [Problem(reused.row, reused.name, cause)]) from None


def _copy(pg: Postgres, table: str, batch: pa.RecordBatch) -> None:
    filled = batch.select([name for name in batch.column_names if batch[name].null_count < batch.num_rows])
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(filled, sink, pyarrow.csv.WriteOptions(include_header=False))
    pg.copy_in(table, filled.column_names, memoryview(sink.getvalue()))


def _with_known_entities(batch: pa.RecordBatch, entity_ids: list[str]) -> pa.RecordBatch:
    """Each id as its entity spells it. One that is unknown stays, for the guard to name."""
    written, known = batch["entity_id"], pa.array(entity_ids, pa.string())
    spelled = known.take(pc.index_in(pc.ascii_lower(written), pc.ascii_lower(known)))
    return batch.set_column(
        batch.schema.get_field_index("entity_id"), "entity_id", pc.coalesce(spelled, written)
    )


def _with_defaults(batch: pa.RecordBatch, timezones: dict[str, str]) -> pa.RecordBatch:
    columns = dict(zip(batch.column_names, batch.columns, strict=True))
    for name, default in DEFAULTS.items():
        columns[name] = columns[name].fill_null(default)
    days = batch["accounting_date"]
    if days.null_count:
        for entity in batch["entity_id"].unique().to_pylist():
            instants = batch["event_ts"].cast(pa.timestamp("us", timezones.get(entity, "UTC")))
            local_days = pc.local_timestamp(instants).cast(pa.date32())
            days = pc.if_else(pc.equal(batch["entity_id"], entity), pc.coalesce(days, local_days), days)
    return pa.record_batch({**columns, "accounting_date": days})


def _last_row(batch: pa.RecordBatch, column: str, value: str) -> int | None:
    plain = pc.utf8_lower(pc.replace_substring(batch[column].cast(pa.string()), "-", ""))
    rows = batch["row"].filter(pc.equal(plain, value.replace("-", "")))
    return int(rows[-1].as_py()) if len(rows) else None


def describe(books: Books, tx_id: str) -> Row:
    """One transaction, for a person to read."""
    found = books.asker.records(Payment, "posting/transactions/describe", id=tx_id)
    if not found:
        raise Refused("There is no transaction {id}.", id=tx_id)
    return books.readable(found, entity_named(books, found[0].entity).currency)[0]
