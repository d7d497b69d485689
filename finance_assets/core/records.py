"""What files bring to the ledger. `row` is the row of the file, for messages."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TypeVar

from finance_assets.errors import BadFile, Problem
from finance_assets.messages import Message

T = TypeVar("T")

CHUNK_BYTES = 2**22
MOST_PROBLEMS = 10_000
ACCOUNT_TYPES = ("asset", "liability", "equity", "income", "expense", "memo", "clearing")
RESULT_TYPES = ("income", "expense")
# Each role, with the types of account that can hold it.
ROLES = {
    **dict.fromkeys(("profit", "loss", "retained_earnings"), ("equity",)),
    **dict.fromkeys(("fx_gain", "fx_loss", "rounding", "deferred_tax"), RESULT_TYPES),
}
# Any number of accounts may hold these. Each other role is on one account.
SHARED_ROLES = ("deferred_tax",)


class Account(NamedTuple):
    code: str
    name: str
    type: str
    parent: str | None = None
    monetary: bool | None = None
    by_party: bool = False
    roles: tuple[str, ...] = ()
    currency: str | None = None
    normal_side: str | None = None  # "debit" or "credit"
    row: int | None = None
    # The file asks for it to be taken out of the chart.
    remove: bool = False
    # It was read with the preset, which gives it a line of `ifrs` too.
    is_puc: bool = False


class MappingRow(NamedTuple):
    account: str
    # None takes the account's row away.
    line: str | None
    row: int


class PublishedFigure(NamedTuple):
    """A line or a total of a statement, signed as it was printed."""

    part: str
    line: str
    amount: Decimal
    row: int


class Rate(NamedTuple):
    """`rate` units of `quote` buy one unit of `currency`."""

    currency: str
    quote: str
    rate: Decimal
    valid_from: date
    valid_to: date | None = None
    source: str = "official"  # or "desk"
    row: int | None = None
    # A desk rate may start within its day.
    valid_at: datetime | None = None


class JournalRow(NamedTuple):
    """Amounts are in major units. A blank currency is the entity's own."""

    entry: str
    date: date
    account: str
    amount: Decimal  # debits positive
    currency: str | None = None
    functional_amount: Decimal | None = None  # signed like `amount`
    party: int = 0
    cost_center: str = ""
    reference: str = ""
    description: str = ""
    row: int | None = None
    # Names the party until `with_pseudonyms` has exchanged it.
    tax_id: str = ""
    # A cell could not be read, and is refused already. The amount is 0. Texts may be empty, and `date` date.min.
    is_broken: bool = False


class PartyRow(NamedTuple):
    tax_id: str
    name: str
    email: str
    phone: str
    address: str
    party: int | None
    row: int | None


class RulePart(NamedTuple):
    rule: str
    valid_from: date
    part: str
    kind: str
    account: str
    percent: Decimal
    fixed: Decimal
    currency: str | None
    base: str
    row: int | None


class ScheduleRow(NamedTuple):
    name: str
    kind: str
    debit: str
    credit: str
    start: int
    end: int | None
    amount: Decimal | None
    months: int | None
    percents: list[Decimal]
    aged_account: str
    party: int
    cost_center: str
    row: int | None


def known_code(written: str, codes: Container[str]) -> str:
    """Data frames and spreadsheets save the code 1000 as 1000.0. A chart's own 100.00 stays as it is."""
    if written in codes or not (whole := re.fullmatch(r"([0-9]+)[.,]0+", written)):
        return written
    return whole[1] if whole[1] in codes else written


def in_chunks(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Measured in bytes, since a count of rows or entries says little about their memory."""
    chunk: list[T] = []
    total = 0
    for item in items:
        chunk.append(item)
        total += size(item)
        if total >= CHUNK_BYTES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def stop_if_hopeless(path: Path, problems: list[Problem]) -> None:
    """A problem on every row of a large file would fill the memory."""
    if len(problems) > MOST_PROBLEMS:
        cause = Message("it has over {most:,} problems, so the rest was not checked", most=MOST_PROBLEMS)
        raise BadFile(path, [Problem(None, None, cause), *problems])
