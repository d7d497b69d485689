"""An account's imports, and taking one back."""

from typing import Any
from uuid import UUID

from finance_assets.core import people
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import entity_named
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.reconcile import accounts
from finance_assets.stores.postgres import Postgres

COLUMNS = ["id", "file", "kind", "from", "to", "lines", "total", "currency", "imported_on"]
WITHDRAWAL = ["withdrawn_by", "reason"]


def listed(books: Books, entity: Entity, code: str, with_withdrawn: bool = False) -> Table:
    """Oldest first. The lines and their total are those that each import added."""
    accounts.ledger_account(books, entity, code)
    return [
        {
            "id": str(row.import_id),
            "file": row.file,
            "kind": "advice" if row.is_advice else "statement",
            "from": row.first_day,
            "to": row.last_day,
            "lines": row.line_count,
            "total": books.major(int(row.total_minor), row.currency),
            "currency": row.currency,
            "imported_on": row.imported_at.date(),
            **({"withdrawn_by": row.withdrawn_by, "reason": row.reason} if with_withdrawn else {}),
        }
        for row in books.pg.rows("reconcile/imports/imports", entity=entity.entity_id, account=code)
        if with_withdrawn or not row.withdrawn_by
    ]


def withdraw(books: Books, approver: Postgres, name: str, reason: str) -> list[Any]:
    """Returns the posted vouchers that were made of its lines, which stay."""
    people.require_role(approver, "approver")
    try:
        found = books.pg.row("reconcile/imports/import_of", id=(import_id := UUID(name.strip())))
    except ValueError:
        found = None
    if not found:
        raise Refused(f"There is no import {name}. `finance statement list` has their ids.")
    entity = entity_named(books, found.entity_id)
    with accounts.locked(books.pg, entity, found.account):
        posted: list[Any] = approver.value("withdraw_statement", import_id, reason)
        # An account with no statement left is not reconciled again, so nothing else would clear these.
        bank = next(each for each in accounts.every(books, entity) if each.bank_id == found.bank_id)
        for row in books.pg.rows("reconcile/imports/reconciled", **bank.params):
            books.clickhouse.replace("bank_items", bank.partition(row.period), None)
            books.clickhouse.replace("bank_lines", bank.confirmed_partition(row.period), None)
        books.pg.run("reconcile/imports/forget_reconciled", **bank.params)
        days = books.pg.rows("reconcile/accounts/days", **bank.params)
        for period in found.periods:
            accounts.prove_lines(books, bank, period, days)
    return posted
