"""What a statement file brings to the ledger, whatever its format."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

from finance_assets.errors import Problem

# One booked entry to a row, with no nulls. Amounts are in major units, and money in is positive.
LINES = pa.schema(
    {
        "row": pa.int64(),
        "day": pa.date32(),
        "amount": pa.decimal128(22, 4),
        "reference": pa.string(),
        "description": pa.string(),
        # A cost is positive, and is taken besides the amount: the row moves amount - fee.
        "fee": pa.decimal128(22, 4),
        # Empty for an ordinary row, "fee" for a row that is itself a fee, or "payout".
        "kind": pa.string(),
        # The id of the payout that the row is, or is paid out in.
        "payout": pa.string(),
    }
)


class Statement(NamedTuple):
    """One bank account's entries in one currency. What the file does not say is None or empty."""

    # Batches of LINES. They can be read once, and a large file may raise BadFile on the way.
    lines: Iterable[pa.RecordBatch]
    currency: str | None = None
    opening: Decimal | None = None
    closing: Decimal | None = None
    # The day of the closing balance, or the last that the statement says it covers.
    through: date | None = None
    # The bank's own name for the account, such as its IBAN, and for this statement.
    bank_account: str = ""
    name: str = ""
    # Where a running balance does not follow from the row before. It can be read, but not reconciled.
    breaks: Sequence[Problem] = ()
    # Its lines are confirmations, sent ahead of the statement that will have them too.
    is_advice: bool = False
