"""Takes in a file's statements: all of them or none, and of their entries only the new ones."""

from collections import defaultdict
from contextlib import ExitStack
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow.compute as pc

from finance_assets import cards
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.tables import Row
from finance_assets.errors import BadFile, Problem
from finance_assets.messages import Message, Remedy
from finance_assets.notices import notice
from finance_assets.reconcile import accounts
from finance_assets.reconcile.account_import import AccountImport, Imported
from finance_assets.reconcile.records import Statement


def summary(statement: Statement) -> Row:
    """A statement's own figures. It needs no server, and reads the lines up."""
    entries, total = 0, Decimal(0)
    for batch in statement.lines:
        gross, fees = (pc.sum(batch[name]).as_py() or 0 for name in ("amount", "fee"))
        entries += len(batch)
        total += gross - fees
    return {
        "bank_account": statement.bank_account,
        "name": statement.name,
        "currency": statement.currency,
        "opening": statement.opening,
        "closing": statement.closing,
        "entries": entries,
        "total": total.quantize(Decimal("0.01")) if total == round(total, 2) else total.normalize(),
    }


def choose(
    books: Books,
    entity: Entity,
    code: str,
    statements: list[Statement],
    path: Path,
    currency: str | None = None,
    number: str | None = None,
) -> list[Statement]:
    """Those that are this account's: in its currency, and of the bank account that it has had so far."""
    currency = (currency or accounts.ledger_account(books, entity, code).currency or "").upper()
    banks = accounts.with_statements(books, entity)
    own = {known for bank in banks if bank.account == code for known in bank.numbers}
    of_other_accounts = {
        (known, bank.currency) for bank in banks if bank.account != code for known in bank.numbers
    }
    wanted = {cards.masked(number.replace(" ", "").upper())} if number else own
    by_currency = defaultdict(list)
    for statement in statements:
        if not currency or statement.currency in (None, currency):
            by_currency[statement.currency].append(statement)
    chosen = []
    for held, some in by_currency.items():
        numbers = {statement.bank_account for statement in some} - {""}
        is_first = not any(bank.numbers for bank in banks if (bank.account, bank.currency) == (code, held))
        is_unclaimed = len(numbers) == 1 and (min(numbers), held) not in of_other_accounts
        if not number and is_first and is_unclaimed:
            chosen += some
        else:
            chosen += [statement for statement in some if statement.bank_account in {"", *wanted}]
    if not chosen:
        raise BadFile(path, [Problem(None, None, _none_is_plain(statements, code, currency, own))])
    if others_count := len(statements) - len(chosen):
        notice(
            path, Message("statements of other accounts or currencies left out: {count}", count=others_count)
        )
    return [statement._replace(currency=statement.currency or currency or None) for statement in chosen]


def _none_is_plain(statements: list[Statement], code: str, currency: str, known: set[str]) -> Message:
    def in_currency(account: str | Message, currency: str | None) -> str | Message:
        return Message("{account} in {currency}", account=account, currency=currency) if currency else account

    found = {in_currency(each.bank_account or Message("an account"), each.currency) for each in statements}
    account = in_currency(code, currency)
    if known:
        account = Message(
            "{account}, which has had statements of {numbers}", account=account, numbers=sorted(known)
        )
    return Message(
        "it holds statements of {found}, and none is plainly that of {account}.",
        found=sorted(found, key=str),
        account=account,
        remedy=Remedy(
            "Check --account, or name one with --bank-account",
            desk="Check the account, or enter the bank account's number",
        ),
    )


def import_statements(
    books: Books,
    entity: Entity,
    code: str,
    statements: list[Statement],
    path: Path,
    through: date | None = None,
    dry_run: bool = False,
) -> list[Imported]:
    with accounts.locked(books.pg, entity, code), ExitStack() as scratch_tables:
        books.clickhouse.drop_abandoned(accounts.lock_name(entity, code))
        imports: dict[str | None, AccountImport] = {}
        problems: list[Problem] = []
        for statement in statements:
            if statement.currency not in imports:
                bank = accounts.bank_account(books, entity, code, statement.currency)
                imports[statement.currency] = AccountImport(books, bank, path, problems, scratch_tables)
            imports[statement.currency].read(statement)
        for each in imports.values():
            each.place_all(through)
        if problems:
            raise BadFile(path, problems)
        for each in imports.values():
            each.store(dry_run)
        with books.pg.transaction(force_rollback=dry_run):
            results = [each.record() for each in imports.values()]
            new = sum(result.new for result in results)
            name = cards.masked(path.name)
            books.pg.log("statement imported", entity.entity_id, file=name, account=code, lines=new)
        if not dry_run:
            for each in imports.values():
                each.publish()
    return results
