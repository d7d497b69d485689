"""A statement's lines as they are stored: checked, and in minor units."""

from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets.core.money import LARGEST_MINOR
from finance_assets.errors import Problem
from finance_assets.messages import Message
from finance_assets.reconcile.continuity import EARLIEST

AMOUNTS = {"amount": "amount_minor", "fee": "fee_minor"}


def in_minor_units(
    batch: pa.RecordBatch, currency: str, units: int, problems: list[Problem]
) -> pa.RecordBatch | None:
    """A batch of LINES under the names of `bank_lines`, or None once its faults are among the problems."""
    latest = date.today() + timedelta(days=366)
    found: list[Problem] = []

    def refuse(is_wrong: pa.Array, column: str, cause: Message) -> None:
        found.extend(Problem(row, column, cause) for row in batch["row"].filter(is_wrong).to_pylist())

    is_outside = pc.or_(pc.less(batch["day"], EARLIEST), pc.greater(batch["day"], latest))
    refuse(is_outside, "date", Message("it is not between {first} and {last}", first=EARLIEST, last=latest))
    columns = {name: batch[name] for name in ("day", "reference", "description", "kind", "payout")}
    for name, stored in AMOUNTS.items():
        columns[stored] = _whole(batch[name], units)
        if columns[stored] is None:
            minor = pc.multiply(batch[name], pa.scalar(Decimal(10**units)))
            has_fraction = pc.not_equal(pc.floor(minor), minor)
            refuse(has_fraction, name, Message("it has more decimals than {currency} has", currency=currency))
            is_too_large = pc.greater(pc.abs(minor), Decimal(LARGEST_MINOR))
            refuse(is_too_large, name, Message("it is over 10^18 minor units"))
    problems += found
    return None if found else pa.record_batch(columns)


def _whole(amounts: pa.Array, units: int) -> pa.Array | None:
    """None unless each is a whole number of minor units, within bounds."""
    try:
        minor = amounts.cast(pa.decimal128(22, units)).view(pa.decimal128(22, 0)).cast(pa.int64())
        return minor if (pc.max(pc.abs_checked(minor)).as_py() or 0) <= LARGEST_MINOR else None
    except pa.ArrowInvalid:
        return None
