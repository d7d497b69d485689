"""Its receiver cannot edit a bank's statement, so card numbers in it are masked, not refused."""

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets import cards
from finance_assets.reconcile.records import Statement


def without_cards(statement: Statement) -> Statement:
    return statement._replace(
        lines=map(_masked, statement.lines),
        bank_account=cards.masked(statement.bank_account),
        name=cards.masked(statement.name),
    )


def _masked(batch: pa.RecordBatch) -> pa.RecordBatch:
    for name in ("reference", "description", "payout"):
        suspects = pc.match_substring_regex(batch[name], cards.SUSPECT)
        if texts := batch[name].filter(suspects).to_pylist():
            column = pc.replace_with_mask(batch[name], suspects, pa.array(map(cards.masked, texts)))
            batch = batch.set_column(batch.schema.get_field_index(name), name, column)
    return batch
