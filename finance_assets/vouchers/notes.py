"""The tables that explain a voucher to its approver.

A generated voucher's are stored with it, so their titles and field names are a stored format. A field that is None
does not apply to its row, and is neither stored nor shown.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.tables import Record

Notes = Mapping[str, Sequence[Record]]
# Each title with its rows, and each row as pairs of a name and a value: jsonb would lose the order of an object.
StoredNotes = Sequence[tuple[str, Sequence[Sequence[tuple[str, object]]]]]


class AccountTotal(NamedTuple):
    account: str
    name: str
    debit_lcy_minor: FunctionalAmount
    credit_lcy_minor: FunctionalAmount


class RateUsed(NamedTuple):
    """Its days are text once they have been stored."""

    currency: str
    quote: str
    rate: str
    valid_on: date | str
    quoted_on: date | str | None = None


class ScheduleWorking(NamedTuple):
    """How one schedule's figure comes about."""

    name: str
    kind: str
    this_month_lcy_minor: FunctionalAmount | None = None
    profit_lcy_minor: FunctionalAmount | None = None
    not_deducted_lcy_minor: FunctionalAmount | None = None
    base_lcy_minor: FunctionalAmount | None = None
    percent: str | None = None
    at_that_rate_lcy_minor: FunctionalAmount | None = None
    topped_up_lcy_minor: FunctionalAmount | None = None
    to_date_lcy_minor: FunctionalAmount | None = None


class FarAmount(NamedTuple):
    """Only release 0.1.0 stored these. They are doubts now."""

    tx_id: str | None = None
    date: str | None = None
    currency: str | None = None
    amount_minor: Amount | None = None
    booked_lcy_minor: FunctionalAmount | None = None
    expected_lcy_minor: FunctionalAmount | None = None
    compared_with: str | None = None


# The record of each table that can be stored, by its title.
RECORDS: dict[str, Callable[..., Record]] = {
    "totals": AccountTotal,
    "rates": RateUsed,
    "schedules": ScheduleWorking,
    "amounts far from the rate": FarAmount,
}
_STORED_NAMES = {"valid_on": "valid on", "quoted_on": "quoted on", "compared_with": "compared with"}
_FIELD_NAMES = {stored: field for field, stored in _STORED_NAMES.items()}


def to_stored(notes: Notes) -> StoredNotes:
    def pairs(record: Record) -> list[tuple[str, object]]:
        cells = record._asdict().items()
        return [(_STORED_NAMES.get(name, name), value) for name, value in cells if value is not None]

    return [(title, [pairs(record) for record in records]) for title, records in notes.items() if records]


def from_stored(stored: StoredNotes) -> Notes:
    return {
        title: [
            RECORDS[title](**{_FIELD_NAMES.get(name, name): value for name, value in row}) for row in rows
        ]
        for title, rows in stored
    }
