"""One month of one account, as the rules are given it."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

from finance_assets.core import periods
from finance_assets.reconcile.accounts import BankAccount, days_of

# How far apart two lines may be for their amount alone to match them.
WINDOW_DAYS = 5
# A line's fee is numbered this much after it, and the fees that make one item twice as much after their first.
FEE_LINE = 10**9


@dataclass(frozen=True)
class BankMonth:
    bank: BankAccount
    period: int
    # The day on which the account's statements begin, within the books.
    start: date
    # The ledger's lines before this day are left out: they came to what the bank opened with.
    ledger_from: date
    # What the bank opened with more than the ledger, in the one month where that becomes an item.
    opening_gap_minor: int
    # As `decided.decided_items` and `decided.fee_vouchers` give them.
    decided: dict[str, int]
    fee_vouchers: list[UUID]
    # How far the payments of open months were proved, as `proof.sections.horizons` gives it.
    horizons: dict[str, list[int]]

    @property
    def is_first(self) -> bool:
        return self.period == periods.of(self.start)

    @property
    def since(self) -> int:
        """The first month of statements takes the ledger's lines of all the months before it."""
        return self.bank.entity.first_period if self.is_first else self.period

    @property
    def params(self) -> dict[str, object]:
        return {
            **self.bank.params,
            **days_of(self.period),
            **self.horizons,
            "period": self.period,
            "since": self.since,
            "previous": 0 if self.is_first else periods.shift(self.period, -1),
            "start": self.start,
            "gap_minor": self.opening_gap_minor,
            "ledger_from": self.ledger_from,
            "items": list(self.decided),
            "decisions": list(self.decided.values()),
            "window_days": WINDOW_DAYS,
            "fee_line": FEE_LINE,
            "fee_vouchers": self.fee_vouchers,
        }
