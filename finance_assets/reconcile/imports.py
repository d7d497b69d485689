"""An account's imports, and taking one back."""

from uuid import UUID

from finance_assets.core import people
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import entity_named
from finance_assets.core.tables import Row, Table
from finance_assets.errors import Refused
from finance_assets.messages import Remedy, translatable
from finance_assets.reconcile import accounts
from finance_assets.stores.postgres import Postgres

COLUMNS = ["id", "file", "kind", "from", "to", "lines", "total", "currency", "imported_on"]
WITHDRAWAL = ["withdrawn_by", "reason"]


def listed(books: Books, entity: Entity, code: str, with_withdrawn: bool = False) -> Table:
    """Oldest first. The lines and their total are those that each import added."""
    accounts.ledger_account(books, entity, code)
    rows = []
    for found in books.pg.rows("reconcile/imports/imports", entity=entity.entity_id, account=code):
        row: Row = {
            "id": str(found.import_id),
            "file": found.file,
            "kind": translatable("advice") if found.is_advice else translatable("statement"),
            "from": found.first_day,
            "to": found.last_day,
            "lines": found.line_count,
            "total": books.major(found.total_minor, found.currency),
            "currency": found.currency,
            "imported_on": found.imported_at.date(),
        }
        if with_withdrawn:
            rows.append(row | {"withdrawn_by": found.withdrawn_by, "reason": found.reason})
        elif not found.withdrawn_by:
            rows.append(row)
    return rows


def withdraw(books: Books, approver: Postgres, name: str, reason: str) -> list[UUID]:
    """Returns the posted vouchers that were made of its lines, which stay."""
    people.require_role(approver, "approver")
    unknown = Refused(
        "There is no import {id}.", id=name, remedy=Remedy("`finance statement list` has their ids.")
    )
    try:
        import_id = UUID(name.strip())
    except ValueError:
        raise unknown from None
    found = books.asker.row("reconcile/imports/import_of", id=import_id)
    if not found:
        raise unknown
    entity = entity_named(books, found.entity_id)
    with accounts.locked(books.pg, entity, found.account):
        posted: list[UUID] = approver.value("withdraw_statement", import_id, reason)
        # An account with no statement left is not reconciled again, so nothing else would clear these.
        bank = next(each for each in accounts.every(books, entity) if each.bank_id == found.bank_id)
        for row in books.pg.rows("reconcile/months/reconciled", **bank.params):
            books.clickhouse.replace("bank_items", bank.partition(row.period), None)
            books.clickhouse.replace("bank_lines", bank.confirmed_partition(row.period), None)
        books.pg.run("reconcile/months/forget_reconciled", **bank.params)
        days = accounts.recorded_days(books, bank)
        for period in found.periods:
            accounts.prove_lines(books, bank, period, days)
    return posted
