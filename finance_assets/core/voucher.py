"""A voucher's heading, as Postgres holds it."""

from datetime import date, datetime
from typing import Any, NamedTuple
from uuid import UUID


class Voucher(NamedTuple):
    id: UUID
    # Given when it is posted.
    number: int | None
    entity: str
    period: int
    kind: str
    source: str
    status: str
    date: date
    name: str
    # The entity's own, which its total is in.
    currency: str
    line_count: int
    total_minor: int
    # The SHA-256 of its lines, which is what a person approves.
    digest: str
    generated: bool
    reverses: UUID | None
    prepared_by: str
    prepared_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    reason: str | None
    # Of a generated voucher: where the bucket has its lines, and the tables that explain them.
    staged: dict[str, Any] | None
    notes: list[Any] | None
