"""The posting functions, typed, for applications. It needs only psycopg. See docs/posting.md."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Required, TypedDict
from uuid import UUID

import psycopg
from psycopg.rows import tuple_row


class Share(TypedDict):
    party: int
    share: int


class Leg(TypedDict, total=False):
    debit: Required[str]
    credit: Required[str]
    currency: Required[str]
    amount_minor: Required[int]
    party: int
    credit_party: int
    event_ts: datetime
    reference: str
    cost_center: str
    tx_type: str
    channel: str
    account_id: int
    debit_currency: str
    credit_currency: str
    amount_lcy_minor: int
    rule: str
    split: list[Share]
    exchange_to: str
    through: str


class Entry(NamedTuple):
    key: UUID
    legs: Sequence[Leg]
    hold: bool = False
    expires_in: timedelta | None = None


class Event(NamedTuple):
    event_id: int
    entry_id: UUID
    idempotency_key: UUID
    entity_id: str
    event: str
    happened_at: datetime
    legs: list[Leg]


class Refusal(Exception):
    """Nothing was posted. Any other error leaves that open: call again with the same key."""


class InsufficientFunds(Refusal):
    pass


class KeyReused(Refusal):
    pass


class AlreadyReversed(Refusal):
    pass


# By how the message starts: others may quote a leg's text.
REFUSALS = {
    "insufficient funds": InsufficientFunds,
    "idempotency key reused": KeyReused,
    r"(The release of entry|Entry) \S+ is already reversed": AlreadyReversed,
}


class Ledger:
    """One entity's books, for one thread. In autocommit each call is a transaction, and cannot deadlock."""

    def __init__(self, connection: psycopg.Connection[Any], entity: str) -> None:
        self.connection, self.entity = connection, entity
        self._cursor = connection.cursor(row_factory=tuple_row)

    def open_wallet(self, account: str, party: int, currency: str) -> None:
        self._call("SELECT open_wallet(%s, %s, %s, %s)", self.entity, account, party, currency)

    def available_minor(self, account: str, party: int, currency: str) -> int:
        return self._call("SELECT available_minor(%s, %s, %s, %s)", self.entity, account, party, currency)

    def post(self, key: UUID, legs: Sequence[Leg]) -> UUID:
        return self._call("SELECT post_entry(%s, %s, %s::jsonb)", key, self.entity, _json(legs))

    def hold(self, key: UUID, legs: Sequence[Leg], expires_in: timedelta | None = None) -> UUID:
        return self._call(
            "SELECT post_entry(%s, %s, %s::jsonb, true, %s)", key, self.entity, _json(legs), expires_in
        )

    def post_many(self, entries: Sequence[Entry]) -> list[UUID]:
        """All or none."""
        return self._call(
            "SELECT post_entries(%s, %s::jsonb)", self.entity, _json([entry._asdict() for entry in entries])
        )

    def preview(self, legs: Sequence[Leg]) -> list[Leg]:
        return self._call("SELECT preview_entry(%s, %s::jsonb)", self.entity, _json(legs))

    def capture(self, entry: UUID) -> None:
        self._call("SELECT capture_entry(%s)", entry)

    def void(self, entry: UUID) -> None:
        self._call("SELECT void_entry(%s)", entry)

    def release(self, entry: UUID) -> UUID:
        return self._call("SELECT release_entry(%s)", entry)

    def reverse(self, entry: UUID, key: UUID, chargeback: bool = False, day: date | None = None) -> UUID:
        return self._call("SELECT reverse_entry(%s, %s, %s, %s)", entry, key, chargeback, day)

    def record_confirmation(
        self,
        key: UUID,
        account: str,
        currency: str,
        day: date,
        amount_minor: int,
        reference: str = "",
        description: str = "",
        fee_minor: int = 0,
    ) -> bool:
        """What a bank or a gateway has confirmed, money in positive. Returns whether it is new."""
        entry = account, currency, day, amount_minor, reference, description, fee_minor
        return self._call(
            "SELECT record_confirmation(%s, %s, %s, %s, %s, %s, %s, %s, %s)", key, self.entity, *entry
        )

    def _call(self, query: str, *arguments: object) -> Any:
        """The query is a literal, since the cursor keeps its adapters only while it is given the same object."""
        try:
            return self._cursor.execute(query, arguments).fetchall()[0][0]
        except (psycopg.errors.RaiseException, psycopg.DataError, psycopg.errors.NotNullViolation) as error:
            message = error.diag.message_primary or str(error)
            kind = next((kind for start, kind in REFUSALS.items() if re.match(start, message)), Refusal)
            raise kind(message) from error


def consume(
    connection: psycopg.Connection[Any], handle: Callable[[list[Event]], object], most: int = 1000
) -> int:
    """Hand over the oldest events of every entity, and count them. If `handle` fails, they come again."""
    with connection.transaction(), connection.cursor(row_factory=tuple_row) as cursor:
        if events := list(map(Event._make, cursor.execute("SELECT * FROM take_events(%s)", [most]))):
            handle(events)
    return len(events)


def _as_text(value: object) -> str:
    return f"{value.total_seconds():f} seconds" if isinstance(value, timedelta) else str(value)


_json = json.JSONEncoder(default=_as_text).encode
