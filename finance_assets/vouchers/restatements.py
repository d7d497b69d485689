"""The entries that correct finalised months, as they were written. Postgres makes their vouchers."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.voucher import Voucher


class WrittenLine(NamedTuple):
    """As an approver sees it, and as a seal's `vouchers.json` keeps it."""

    line: int
    date: date
    account: str
    name: str
    currency: str
    amount_minor: Amount
    debit_lcy_minor: FunctionalAmount
    credit_lcy_minor: FunctionalAmount


class RestatedLine(NamedTuple):
    account: str
    # Retained earnings, for a result of an earlier year.
    booked_to: str
    cost_center: str
    party: int
    own_minor: int
    lcy_minor: int


class Restatement(NamedTuple):
    id: UUID
    dated: date
    booked_on: date
    lines: list[RestatedLine]


def as_written(books: Books, vouchers: Iterable[Voucher]) -> dict[UUID, list[WrittenLine]]:
    """By id, of those that are restatements."""
    found = defaultdict(list)
    for id, *line in books.pg.rows("vouchers/restatements/as_written", ids=[each.id for each in vouchers]):
        found[id].append(WrittenLine(*line))
    return dict(found)


def posted(books: Books, entity_id: str, last_numbers: dict[int, int]) -> list[Restatement]:
    """Those that are booked in some months, each through a voucher's number."""
    found: dict[UUID, Restatement] = {}
    for id, dated, booked_on, *line in books.pg.rows(
        "vouchers/restatements/posted",
        entity=entity_id,
        periods=list(last_numbers),
        numbers=list(last_numbers.values()),
    ):
        found.setdefault(id, Restatement(id, dated, booked_on, [])).lines.append(RestatedLine(*line))
    return list(found.values())
