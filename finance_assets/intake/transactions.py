"""Transactions, in files too large to hold: checked and typed a batch at a time."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets.errors import BadFile, Problem
from finance_assets.intake import vectors
from finance_assets.intake.batches import read_batches
from finance_assets.intake.columns import is_hopeless, problems_where, typed_column
from finance_assets.intake.headers import FileKind
from finance_assets.intake.notation import Notation, date_readings
from finance_assets.intake.options import ReadOptions
from finance_assets.messages import Message

TRANSACTIONS = FileKind(
    "transactions",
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
        "debit_currency": "moneda_débito",
        "credit_currency": "moneda_crédito",
    },
    personal=("counterparty_id", "credit_counterparty_id"),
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
        "debit_currency": pa.string(),
        "credit_currency": pa.string(),
    }
)
_BY_TYPE = {pa.string(): vectors.text, pa.int64(): vectors.integer, vectors.INSTANT: vectors.instant}
_BY_NAME = {
    **dict.fromkeys(("tx_id", "idempotency_key", "reverses_tx_id"), vectors.uuid),
    **dict.fromkeys(("amount_minor", "amount_lcy_minor"), vectors.minor_units),
    "tx_type": vectors.upper_case,
    **dict.fromkeys(("currency", "debit_currency", "credit_currency"), vectors.currency),
    "status": vectors.keyword(
        "^(PENDING|CONFIRMED|REJECTED)$", Message("is not PENDING, CONFIRMED or REJECTED")
    ),
}


def read_transactions(path: Path, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Batches of SCHEMA. May raise BadFile after yielding some: the caller must then discard them."""
    problems: list[Problem] = []
    dates = Notation(date_readings, "--date-order", options.date_order)
    converters = {**_BY_NAME, "accounting_date": vectors.day(dates)}
    for raw in read_batches(Path(path), options, TRANSACTIONS, problems):
        columns = {
            field.name: typed_column(
                raw,
                field,
                converters.get(field.name) or _BY_TYPE[field.type],
                problems,
                field.name in TRANSACTIONS.required,
                field.name in TRANSACTIONS.personal,
            )
            for field in SCHEMA
        }
        if columns["tx_type"] is not None and columns["reverses_tx_id"] is not None:
            unlinked = pc.and_(pc.equal(columns["tx_type"], "REVERSAL"), columns["reverses_tx_id"].is_null())
            problems += problems_where(
                raw, unlinked, "reverses_tx_id", Message("a REVERSAL must name what it reverses")
            )
        if not problems:
            yield pa.record_batch(list(columns.values()), schema=SCHEMA)
        elif is_hopeless(problems):
            break
    if problems:
        raise BadFile(path, problems)
