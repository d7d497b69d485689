"""Transactions, in files too large to hold: checked and typed a batch at a time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets.errors import BadFile, Problem
from finance_assets.intake import vectors
from finance_assets.intake.batches import read_batches
from finance_assets.intake.cells import show
from finance_assets.intake.headers import Layout
from finance_assets.intake.notation import Notation, date_readings
from finance_assets.intake.options import ReadOptions

MAX_PROBLEMS = 200
LAYOUT = Layout(
    required={
        "tx_id": "transaction_id id_transacción",
        "entity_id": "entity entidad",
        "event_ts": "timestamp? fecha_hora instante",
        "debit_account": "cuenta_débito",
        "credit_account": "cuenta_crédito",
        "currency": "moneda divisa",
        "amount_minor": "importe_minor valor_minor monto_minor",
        "amount_lcy_minor": "importe_local_minor valor_local_minor monto_local_minor",
        "status": "estado",
    },
    optional={
        "idempotency_key": "clave_de_idempotencia",
        "channel": "canal",
        "tx_type": "transaction_type tipo",
        "accounting_date": "posting_date fecha_contable",
        "account_id": "",
        "cost_center": "cost_centre centro_de_costo centro_de_costos centro_de_coste centro_costo",
        "counterparty_id": "counterparty party party_id tercero contraparte",
        "credit_counterparty_id": "credit_counterparty credit_party tercero_crédito",
        "reference": "referencia",
        "reverses_tx_id": "",
    },
)
SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "tx_id": pa.string(),
        "idempotency_key": pa.string(),
        "entity_id": pa.string(),
        "channel": pa.string(),
        "tx_type": pa.string(),
        "event_ts": vectors.INSTANT,
        "accounting_date": pa.date32(),
        "account_id": pa.int64(),
        "debit_account": pa.string(),
        "credit_account": pa.string(),
        "cost_center": pa.string(),
        "counterparty_id": pa.int64(),
        "credit_counterparty_id": pa.int64(),
        "currency": pa.string(),
        "amount_minor": pa.int64(),
        "amount_lcy_minor": pa.int64(),
        "status": pa.string(),
        "reference": pa.string(),
        "reverses_tx_id": pa.string(),
    }
)
_BY_TYPE = {pa.string(): vectors.text, pa.int64(): vectors.integer, vectors.INSTANT: vectors.instant}
_BY_NAME = {
    **dict.fromkeys(("tx_id", "idempotency_key", "reverses_tx_id"), vectors.uuid),
    **dict.fromkeys(("amount_minor", "amount_lcy_minor"), vectors.minor_units),
    "tx_type": vectors.keyword(),
    "currency": vectors.keyword("^[A-Z]{3}$", "is not a three-letter currency code such as USD"),
    "status": vectors.keyword("^(PENDING|CONFIRMED|REJECTED)$", "is not PENDING, CONFIRMED or REJECTED"),
}


def read_transactions(path: Path, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Batches of SCHEMA. May raise BadFile after yielding some: the caller must then discard them."""
    problems: list[Problem] = []
    dates = Notation(date_readings, "--date-order", options.date_order)
    converters = {**_BY_NAME, "accounting_date": vectors.day(dates)}
    for raw in read_batches(Path(path), options, LAYOUT, problems):
        columns = {
            field.name: _column(raw, field, converters.get(field.name) or _BY_TYPE[field.type], problems)
            for field in SCHEMA
        }
        if columns["tx_type"] is not None and columns["reverses_tx_id"] is not None:
            unlinked = pc.and_(pc.equal(columns["tx_type"], "REVERSAL"), columns["reverses_tx_id"].is_null())
            problems += _where(raw, unlinked, "reverses_tx_id", "a REVERSAL must name what it reverses")
        if not problems:
            yield pa.record_batch(list(columns.values()), schema=SCHEMA)
        elif len(problems) >= MAX_PROBLEMS or any(problem.row is None for problem in problems):
            break
    if problems:
        raise BadFile(path, problems)


def _column(
    raw: pa.RecordBatch, field: pa.Field, convert: vectors.Converter, problems: list[Problem]
) -> pa.Array | None:
    """The column in its type, or None once its faults are added to `problems`."""
    name = field.name
    values = vectors.plain(raw[name]) if name in raw.schema.names else pa.nulls(len(raw))
    try:
        empty = values.null_count == len(values)  # whatever type its writer gave it
        typed = pa.nulls(len(values), field.type) if empty else convert(values)
    except vectors.WrongType as error:
        problems.append(Problem(None, name, str(error)))
        return None
    except ValueError:
        for index, cause in islice(vectors.bad_values(values, convert), MAX_PROBLEMS):
            problems.append(Problem(raw["row"][index].as_py(), name, f"{_shown(values, index)} {cause}"))
        return None
    if name in LAYOUT.required and typed.null_count:
        problems += _where(raw, typed.is_null(), name, "it is empty")
    return typed


def _where(raw: pa.RecordBatch, wrong: pa.Array, name: str, cause: str) -> list[Problem]:
    return [Problem(row, name, cause) for row in raw["row"].filter(wrong)[:MAX_PROBLEMS].to_pylist()]


def _shown(values: pa.Array, index: int) -> str:
    try:
        value = values[index].as_py()
    except (ValueError, OverflowError):  # bad UTF-8, or a year that Python cannot hold
        return "the value"
    return show(value.decode(errors="replace") if isinstance(value, bytes) else value)
