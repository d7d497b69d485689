"""Looks after wallets and holds. Posting to them happens in Postgres."""

from datetime import date, datetime
from typing import NamedTuple
from uuid import UUID

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Entity, Month
from finance_assets.core.money import Amount
from finance_assets.core.tables import Table
from finance_assets.proof.journal import refresh

# A payment that commits, or a voucher that is posted, during a comparison makes a passing difference.
ATTEMPTS = 3


class Wallet(NamedTuple):
    account: str
    party: int
    currency: str
    balance_minor: Amount
    held_minor: Amount
    available_minor: Amount


class Hold(NamedTuple):
    entry: UUID
    date: date
    currency: str
    amount_minor: Amount
    expires_at: datetime


class Difference(NamedTuple):
    entity: str
    account: str
    party: int
    currency: str
    cached_minor: Amount
    lines_minor: Amount
    held_gap_minor: Amount


def listing(books: Books, entity: Entity, party: int | None, limit: int) -> Table:
    found = books.pg.records(
        Wallet, "posting/wallets/wallets", entity=entity.entity_id, party=party, limit=limit
    )
    return books.readable(found, entity.currency)


def open_holds(books: Books, entity: Entity, limit: int) -> Table:
    found = books.pg.records(Hold, "posting/wallets/open_holds", entity=entity.entity_id, limit=limit)
    return books.readable(found, entity.currency)


def expire_holds(books: Books) -> int:
    expired = books.pg.rows("posting/wallets/expired_holds")
    for (entry_id,) in expired:
        books.pg.call("expire_hold", entry_id)
    return len(expired)


def open_from_opening(books: Books, entity: Entity, account: str) -> int:
    """A wallet for each party and currency that the imported opening balances have on an account."""
    wanted = books.pg.rows("posting/wallets/unopened_wallets", entity=entity.entity_id, account=account)
    for party, currency in wanted:
        books.pg.call("open_wallet", entity.entity_id, account, party, currency)
    books.pg.log("wallets opened", entity.entity_id, account=account, wallets=len(wanted))
    return len(wanted)


def differences(books: Books, entity: Entity) -> Table:
    """The wallets whose cached figures are not those of their proved lines and pending rows."""
    accounts = [
        row.account for row in books.pg.rows("posting/wallets/wallet_accounts", entity=entity.entity_id)
    ]
    if not accounts:
        return []
    sections = Month(entity, periods.shift(periods.current(), 12)).sections_since(entity.first_period)
    params = {"entity": entity.entity_id, "first_period": entity.first_period, "accounts": accounts}
    owner = f"wallets {entity.entity_id}"
    for _ in range(ATTEMPTS):
        states = refresh(books, entity, load_chart(books, entity.chart), sections)
        # A month with no lines yet has nothing proved, and a frozen one has everything.
        horizons = {
            section.period: state.horizon or "-infinity"
            for section, state in states.items()
            if section.has_payments and (state.horizon or not state.inputs)
        }
        cached = books.pg.copy_out(
            "posting/wallets/copy_wallets",
            **params,
            periods=list(horizons),
            horizons=list(map(str, horizons.values())),
        )
        with books.pg.lock(owner):
            books.clickhouse.drop_abandoned(owner)
            with books.clickhouse.scratch("positions", owner) as table:
                books.clickhouse.load_csv(table, cached)
                found = books.clickhouse.rows("posting/wallets/wallets_off", {"cached": table}, **params)
        if not found:
            break
    return books.readable([Difference(entity.entity_id, *row) for row in found], entity.currency)
