"""The ledger's accounts that are reconciled, and their lines in ClickHouse."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple
from uuid import UUID

from finance_assets.core import periods, sources
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart, posting_faults
from finance_assets.core.entities import Entity
from finance_assets.core.records import Account
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.stores.bucket import Stored
from finance_assets.stores.postgres import Postgres

LIVE_LINES = {"lines": "${reconcile/accounts/live_lines}"}

RECONCILED_TYPES = ("asset", "liability", "clearing")


@dataclass(frozen=True)
class BankAccount:
    """One account in one currency, and how far its statements go. The days are None before the first.

    A confirmation may give the first day, but never the last: it says nothing of the rest of its day.
    """

    entity: Entity
    bank_id: int
    account: str
    currency: str
    first_day: date | None
    last_day: date | None
    # Of the statements that give a balance.
    first_stated: date | None
    last_stated: date | None
    # The bank's balance before all its lines.
    origin_minor: int | None
    # The bank's own names for it.
    numbers: list[str]
    # The first and last month of each statement.
    spans: list[list[int]]

    def __str__(self) -> str:
        return f"{self.account} ({self.currency})"

    @property
    def params(self) -> dict[str, object]:
        return {
            **sources.PARAMS,
            "entity": self.entity.entity_id,
            "first_period": self.entity.first_period,
            "bank": str(self.bank_id),
            "confirmed": self.confirmed_id,
            "account": self.account,
            "currency": self.currency,
        }

    @property
    def confirmed_id(self) -> str:
        """Under which ClickHouse has the confirmations that count, apart from the statements' lines."""
        return f"{self.bank_id}-confirmed"

    def confirmed_partition(self, period: int) -> tuple[str, int, str]:
        return self.entity.entity_id, period, self.confirmed_id

    def partition(self, period: int) -> tuple[str, int, str]:
        return self.entity.entity_id, period, str(self.bank_id)


class RecordedDay(NamedTuple):
    """What Postgres holds of the lines that one import added on one day."""

    import_id: UUID
    day: date
    line_count: int
    total_minor: int
    checksum: int
    stored: Stored
    imported_at: datetime


class SummedDay(NamedTuple):
    """The same figures, summed from the lines themselves."""

    id: UUID
    day: date
    line_count: int
    total_minor: int
    checksum: int
    # The same for the same entries, whichever file brought them.
    content: int
    # Tells apart the entries that have no reference.
    wording: int


class WorkedOut(NamedTuple):
    """What a month's rows in ClickHouse were made from, and the marks of their parts just afterwards."""

    inputs: str
    parts: str


def lock_name(entity: Entity, account: str) -> str:
    return f"bank {entity.entity_id} {account}"


def locked(pg: Postgres, entity: Entity, account: str) -> AbstractContextManager[None]:
    """Held by whatever writes an account's bank lines or items."""
    return pg.lock(lock_name(entity, account))


def every(books: Books, entity: Entity) -> list[BankAccount]:
    banks = []
    for row in books.pg.rows("reconcile/accounts/accounts", entity=entity.entity_id):
        origin = None if row.origin_minor is None else int(row.origin_minor)
        banks.append(BankAccount(entity, *row._replace(origin_minor=origin)))
    return banks


def with_statements(books: Books, entity: Entity) -> list[BankAccount]:
    return [bank for bank in every(books, entity) if bank.first_day]


def ledger_account(books: Books, entity: Entity, code: str) -> Account:
    chart = load_chart(books, entity.chart)
    account = chart.accounts.get(code)
    if not account or code in chart.parents or account.type not in RECONCILED_TYPES:
        raise Refused(
            "{account} cannot be reconciled. Name an asset, liability or clearing account of the chart "
            "that has no sub-accounts.",
            account=code,
        )
    return account


def bank_account(books: Books, entity: Entity, code: str, currency: str | None = None) -> BankAccount:
    """Without a currency: the account's own, else that of its statements, else that of its lines."""
    account = ledger_account(books, entity, code)
    params = {"entity": entity.entity_id, "account": code}
    currency = currency or account.currency
    if not currency:
        used = [bank.currency for bank in with_statements(books, entity) if bank.account == code]
        used = used or [row.currency for row in books.pg.rows("reconcile/accounts/currencies_used", **params)]
        if len(used) > 1:
            raise Refused(
                "Account {account} holds {currencies}.",
                account=code,
                currencies=sorted(used),
                remedy=Remedy("Choose one with --currency.", desk="Enter one of them as the currency."),
            )
        currency = used[0] if used else entity.currency
    currency = currency.upper()
    if faults := posting_faults(books, entity, [(code, currency)]):
        raise Refused("This cannot be reconciled: {cause}.", cause=faults[code, currency])
    books.pg.run("reconcile/accounts/add_account", **params, currency=currency)
    return next(bank for bank in every(books, entity) if (bank.account, bank.currency) == (code, currency))


def days_of(period: int) -> dict[str, date]:
    return {"first_day": periods.first_day(period), "last_day": periods.last_day(period)}


def recorded_days(books: Books, bank: BankAccount) -> list[RecordedDay]:
    """Of the imports that stand, oldest day first."""
    return [
        RecordedDay(
            import_id=row.import_id,
            day=row.day,
            line_count=row.line_count,
            total_minor=int(row.total_minor),
            checksum=int(row.checksum),
            stored=Stored(**row.stored),
            imported_at=row.imported_at,
        )
        for row in books.pg.rows("reconcile/accounts/days", **bank.params)
    ]


def summed_days(books: Books, lines: dict[str, str], /, **params: object) -> list[SummedDay]:
    return books.clickhouse.records(SummedDay, "reconcile/accounts/days", lines, **params)


def prove_lines(books: Books, bank: BankAccount, period: int, days: list[RecordedDay]) -> None:
    """Make a month's lines in ClickHouse those that Postgres recorded, by copying them from the bucket."""
    params = {**bank.params, **days_of(period)}
    of_month = [day for day in days if periods.of(day.day) == period]
    recorded = {
        (each.import_id, each.day): (each.line_count, each.total_minor, each.checksum) for each in of_month
    }

    def held() -> dict[tuple[UUID, date], tuple[int, int, int]]:
        summed = summed_days(books, LIVE_LINES, **params)
        return {(each.id, each.day): (each.line_count, each.total_minor, each.checksum) for each in summed}

    found = held()
    if found == recorded:
        return
    loaded = {import_id for import_id, _ in found}
    expected = {(import_id, day): sums for (import_id, day), sums in recorded.items() if import_id in loaded}
    if found != expected:  # it is not only that whole imports are missing
        books.clickhouse.replace("bank_lines", bank.partition(period), None)
        loaded = set()
    missing = {day.import_id: day.stored for day in of_month if day.import_id not in loaded}
    for stored in missing.values():
        books.clickhouse.run("reconcile/accounts/load_lines", **params, file=books.bucket.address(stored))
    if held() != recorded:
        raise Refused(
            "The bank lines of {account} for {month} in the bucket are not those that were imported.",
            account=bank,
            month=periods.label(period),
            remedy=Remedy("Restore the bucket from a backup.", desk="Tell whoever runs the servers."),
        )


def swap_in(books: Books, table: str, partition: tuple[str, int, str], scratch: str) -> None:
    row_count = books.clickhouse.rows("stores/replica/count", {"table": scratch})[0].row_count
    books.clickhouse.replace(table, partition, scratch if row_count else None)
    # A replica that is behind swaps in only the parts that it knows of, and says nothing.
    (swapped,) = books.clickhouse.rows("reconcile/accounts/swapped", {"table": table}, partition=partition)
    if swapped.row_count != row_count:
        raise Refused("ClickHouse took only a part of the bank's items. Try again.")
