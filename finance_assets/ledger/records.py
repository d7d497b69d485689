"""What files bring to the ledger. `row` is the row of the file, for messages."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

ACCOUNT_TYPES = ("asset", "liability", "equity", "income", "expense", "memo", "clearing")
ROLES = ("profit", "loss", "retained_earnings", "fx_gain", "fx_loss", "rounding")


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


class Rate(NamedTuple):
    """`rate` units of `quote` buy one unit of `currency`."""

    currency: str
    quote: str
    rate: Decimal
    valid_from: date
    valid_to: date | None = None
    source: str = "official"  # or "desk"
    row: int | None = None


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
