"""The documents that make a group's seal (docs/group-close.md). Nothing here needs a server."""

from typing import TypedDict

from finance_assets.seal.seal_format import SealedEntity

FORMAT = 1
# In the bucket and in a pack. No entity's id starts like this.
FOLDER = "_groups"

# What the statements were made from, beside the members' seals and seal_format's RATES and VOUCHERS.
SHARES = "shares.json"
MAPPING = "mapping.json"
# The statements.
POSITION = "position.json"
RESULTS = "results.json"
EQUITY = "equity.json"
CASH_FLOWS = "cash-flows.json"


class VoucherLine(TypedDict):
    line: str
    # Debits are positive.
    amount_minor: int
    description: str


class Link(TypedDict):
    period: str
    seal: str


class GroupSeal(TypedDict):
    format: int
    group: SealedEntity
    scheme: str
    period: str
    revision: int
    # The latest seal of the month before. A month that has none, as when its members disagreed, is passed over.
    previous: Link | None
    replaces: str | None
    sealed_at: str
    # The hash of each member's seal of this month, by entity.
    members: dict[str, str]
    # Those whose rates it used.
    currencies: list[str]
    # Each one's hash, by name.
    documents: dict[str, str]
