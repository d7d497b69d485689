"""What a preparer should know of entries that are sound: what they will meet on approval."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.records import JournalRow
from finance_assets.errors import PROBLEMS_SHOWN
from finance_assets.messages import Message
from finance_assets.notices import notice

LINES_HELD = 10_000


@dataclass
class _Wallet:
    side: int
    available_minor: int
    moved_minor: int = 0
    overdrawn_by: JournalRow | None = None

    def move(self, row: JournalRow, amount_minor: int) -> None:
        self.moved_minor += amount_minor * self.side
        is_short = self.moved_minor < 0 and self.available_minor + self.moved_minor < 0
        self.overdrawn_by = (self.overdrawn_by or row) if is_short else None


class Warnings:
    """Funds may arrive before the approval, which is what holds a wallet to its balance. So none is a refusal."""

    def __init__(self, books: Books, entity: Entity) -> None:
        self.books, self.entity_id = books, entity.entity_id
        self.sealed = {
            row.period
            for row in books.pg.rows("vouchers/journal_warnings/sealed_periods", entity=self.entity_id)
        }
        self.first_in_sealed: dict[int, str] = {}
        self.wallets: dict[tuple[int, str, str | None], _Wallet] = {}
        self.held: list[tuple[JournalRow, int]] = []

    def note_entry(self, name: str, day: date) -> None:
        if (period := periods.of(day)) in self.sealed:
            self.first_in_sealed.setdefault(period, name)

    def note_line(self, row: JournalRow, amount_minor: int) -> None:
        if row.party > 0:
            self.held.append((row._replace(reference="", description=""), amount_minor))
            if len(self.held) >= LINES_HELD:
                self._move_wallets()

    def give(self, path: Path) -> None:
        self._move_wallets()
        for period, name in sorted(self.first_in_sealed.items()):
            notice(
                path,
                Message(
                    "entry {entry} is dated in {month}, which is sealed. "
                    "Once it is approved, that month and those after it have to be closed again",
                    entry=name,
                    month=periods.label(period),
                ),
            )
        short = [(wallet.overdrawn_by, wallet) for wallet in self.wallets.values() if wallet.overdrawn_by]
        for row, wallet in short[:PROBLEMS_SHOWN]:
            lacking = self.books.major(-wallet.available_minor - wallet.moved_minor, str(row.currency))
            notice(
                path,
                Message(
                    "row {row}: entry {entry} would overdraw the wallet of party {party} on account "
                    "{account} by {amount} {currency}. With insufficient funds it cannot be approved",
                    row=row.row,
                    entry=row.entry,
                    party=row.party,
                    account=row.account,
                    amount=lacking,
                    currency=row.currency,
                ),
            )
        if len(short) > PROBLEMS_SHOWN:
            notice(
                path,
                Message("more wallets that would be overdrawn: {count:,}", count=len(short) - PROBLEMS_SHOWN),
            )

    def _move_wallets(self) -> None:
        if parties := list({row.party for row, _ in self.held}):
            for found in self.books.pg.rows(
                "vouchers/journal_warnings/wallets", entity=self.entity_id, parties=parties
            ):
                key = found.party, found.account, found.currency
                self.wallets.setdefault(key, _Wallet(found.side, found.available_minor))
        for row, amount_minor in self.held:
            if wallet := self.wallets.get((row.party, row.account, row.currency)):
                wallet.move(row, amount_minor)
        self.held = []
