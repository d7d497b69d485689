"""Takes in a file's statements: all of them or none, and of their entries only the new ones."""

import hashlib
import uuid
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets import cards
from finance_assets.core import money, periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.records import stop_if_hopeless
from finance_assets.errors import BadFile, Problem
from finance_assets.notices import notice
from finance_assets.reconcile import accounts, confirmations, overlap
from finance_assets.reconcile.accounts import BankAccount
from finance_assets.reconcile.continuity import Contradiction, Given, History
from finance_assets.reconcile.lines import in_minor_units
from finance_assets.reconcile.records import Statement
from finance_assets.stores.bucket import Stored

ROWS_PER_INSERT = 400_000


class Imported(NamedTuple):
    bank: BankAccount
    statements: int
    new: int
    known: int


def summary(statement: Statement) -> dict[str, Any]:
    """A statement's own figures. It needs no server, and reads the lines up."""
    entries, total = 0, Decimal(0)
    for batch in statement.lines:
        gross, fees = (pc.sum(batch[name]).as_py() or 0 for name in ("amount", "fee"))
        entries, total = entries + len(batch), total + gross - fees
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
    others = {
        (known, bank.currency): bank for bank in banks if bank.account != code for known in bank.numbers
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
        if not number and is_first and len(numbers) == 1 and (*numbers, held) not in others:
            chosen += some
        else:
            chosen += [statement for statement in some if statement.bank_account in {"", *wanted}]
    if not chosen:
        found = sorted({f"{s.bank_account or 'an account'} in {s.currency}" for s in statements})
        so_far = f", which has had statements of {', '.join(sorted(own))}" if own else ""
        cause = (
            f"it holds statements of {'; '.join(found)}, and none is plainly that of {code}"
            f"{f' in {currency}' if currency else ''}{so_far}. Check --account, or name one with --bank-account"
        )
        raise BadFile(path, [Problem(None, None, cause)])
    if others_count := len(statements) - len(chosen):
        notice(path, f"statements of other accounts or currencies left out: {others_count}")
    return [statement._replace(currency=statement.currency or currency or None) for statement in chosen]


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
        imports: dict[str, _Import] = {}
        problems: list[Problem] = []
        for statement in statements:
            if (statement.currency or "") not in imports:
                bank = accounts.bank_account(books, entity, code, statement.currency)
                imports[statement.currency or ""] = _Import(books, bank, path, problems, scratch_tables)
            imports[statement.currency or ""].read(statement)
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
        for each in [] if dry_run else imports.values():
            each.publish()
    return results


class _Read(NamedTuple):
    statement: Statement
    # Its lines in the scratch table, and their figures by day.
    lines: dict[str, int]
    days: list[Any]

    @property
    def first_day(self) -> date:
        return self.days[0].day if self.days else self.statement.through or date.max

    @property
    def title(self) -> str:
        return f"statement {self.statement.name}" if self.statement.name else "the statement"


class _Import:
    """One file's statements of one account and currency."""

    def __init__(
        self, books: Books, bank: BankAccount, path: Path, problems: list[Problem], scratch_tables: ExitStack
    ) -> None:
        self.books, self.bank, self.path, self.problems = books, bank, path, problems
        self.clickhouse, self.id, self.units = (
            books.clickhouse,
            uuid.uuid4(),
            books.minor_units[bank.currency],
        )
        owner = accounts.lock_name(bank.entity, bank.account)
        self.tables = {
            name: scratch_tables.enter_context(self.clickhouse.scratch("bank_lines", owner))
            for name in ("given", "fresh")
        }
        self.fresh_lines = {"lines": "SELECT * FROM ${fresh}", **self.tables}
        self.known = books.pg.rows("reconcile/accounts/days", **bank.params)
        self.seen = dict(books.pg.rows("reconcile/statements/digests", **bank.params))
        totals: Counter[date] = Counter()
        for row in self.known:
            totals[row.day] += int(row.total_minor)
        origin = None if bank.origin_minor is None else int(bank.origin_minor)
        self.history = History(
            totals, bank.first_stated or date.max, bank.last_stated or date.min, origin, self._shown
        )
        self.statements: list[_Read] = []
        self.accepted: list[dict[str, Any]] = []
        self.advised: list[dict[str, Any]] = []
        self.line_count = self.statement_count = 0
        self.new_days: list[Any] = []
        self.stored: Stored | None = None
        self.proved: set[int] = set()

    def read(self, statement: Statement) -> None:
        after = self.line_count
        held: list[pa.RecordBatch] = []
        for batch in statement.lines:
            lines = in_minor_units(batch, self.bank.currency, self.units, self.problems)
            stop_if_hopeless(self.path, self.problems)
            if lines is not None and statement.is_advice:
                self.advised += [{**line, "advice": statement.name} for line in lines.to_pylist()]
            elif lines is not None:
                numbers = pa.arange(self.line_count + 1, self.line_count + 1 + len(lines))
                held.append(lines.append_column("line_no", numbers.cast(pa.uint32())))
                self.line_count += len(lines)
            if sum(each.num_rows for each in held) >= ROWS_PER_INSERT:
                self._insert(held)
        self._insert(held)
        self.statement_count += 1
        if not statement.is_advice:
            span = {"after": after, "through": self.line_count}
            days = self.clickhouse.rows(
                "reconcile/accounts/days",
                {"lines": "${reconcile/statements/given_lines}", **self.tables},
                **span,
            )
            self.statements.append(_Read(statement, span, days))

    def _insert(self, held: list[pa.RecordBatch]) -> None:
        if held:
            self.clickhouse.load_arrow(self.tables["given"], pa.Table.from_batches(held))
            held.clear()

    def place_all(self, through: date | None) -> None:
        """Oldest first. After a bad statement the later ones are only added up: they could not follow it."""
        unread = bool(self.problems)
        ordered = sorted(self.statements, key=lambda read: read.first_day)
        for read in [] if unread else ordered:
            try:
                given = self._given(read, through if read is ordered[-1] else None)
                if not self.problems:
                    self._place(read, given)
            except (Contradiction, ValueError) as fault:
                self.problems.append(Problem(None, None, f"{read.title} {fault}"))

    def _given(self, read: _Read, through: date | None) -> Given:
        statement, totals = read.statement, Counter({row.day: row.total_minor for row in read.days})
        self.problems += statement.breaks
        opening, closing = (
            None if balance is None else money.minor(balance, self.units)
            for balance in (statement.opening, statement.closing)
        )
        if opening is not None and closing is not None and (gap := closing - opening - totals.total()):
            raise Contradiction(
                f"does not add up: it opens at {self._shown(opening)} and its entries come to "
                f"{self._shown(totals.total())}, but it closes at {self._shown(closing)}: "
                f"a difference of {self._shown(gap)}"
            )
        if not (days := [*totals, *filter(None, (statement.through, through))]):
            raise Contradiction("has no entry and no date. Say how far it reaches with --through")
        if through and through < max(totals, default=through):
            raise Contradiction(f"has entries after {through}, the day given with --through")
        opening = closing - totals.total() if closing is not None else opening
        return Given(min(totals, default=max(days)), max(days), opening, totals)

    def _place(self, read: _Read, given: Given) -> None:
        content = [given.opening, *([row.day, row.line_count, row.content] for row in read.days)]
        if given.opening is None:
            content += [row.wording for row in read.days if row.wording]
        digest = hashlib.sha256(repr(content if read.days else [given]).encode()).hexdigest()
        if digest not in self.seen:
            params = {
                **self.bank.params,
                **read.lines,
                "first_day": given.first_day,
                "last_day": given.last_day,
            }
            shared = [day for day in self.history.totals if given.first_day <= day <= given.last_day]
            for period in {periods.of(day) for day in shared} - self.proved:
                accounts.prove_lines(self.books, self.bank, period, self.known)
                self.proved.add(period)
            found, tell = overlap.Overlap([]), partial(notice, self.path)
            if shared:
                found = overlap.compare(self.clickhouse, self.tables, params, given, self.history, tell)
            not_before = self.history.add(given, found.days)
            params |= {"not_before": not_before, "worded_days": list(found.worded_days)}
            taking = "reconcile/statements/take_all" if not_before else "reconcile/statements/take_new"
            self.clickhouse.run(taking, self.tables | found.label, **params)
        elif self.seen[digest] >= given.last_day:
            return
        self.seen[digest] = given.last_day
        self.accepted.append(
            {
                "bank_account": read.statement.bank_account,
                "name": read.statement.name,
                "first_day": given.first_day,
                "last_day": given.last_day,
                "closing_minor": given.closing,
                "digest": digest,
                "origin_minor": self.history.origin,
            }
        )

    def store(self, dry_run: bool) -> None:
        """Write the new lines to the bucket."""
        self.new_days, bucket = (
            self.clickhouse.rows("reconcile/accounts/days", self.fresh_lines),
            self.books.bucket,
        )
        if dry_run or not self.new_days:
            return
        key = f"{self.bank.entity.entity_id}/bank/{self.id}.parquet"
        self.clickhouse.run("reconcile/statements/export_lines", self.tables, id=self.id, file=key)
        self.stored = stored = bucket.describe(key)
        read_back = self.clickhouse.rows(
            "reconcile/accounts/days",
            {"lines": "${reconcile/statements/stored_lines}"},
            file=bucket.address(stored),
        )
        if [row[1:] for row in read_back] != [row[1:] for row in self.new_days]:
            raise BadFile(self.path, [Problem(None, None, "the bucket did not keep its lines as written")])
        bucket.lock(stored.key, stored.version_id)

    def record(self) -> Imported:
        """An import that brings nothing leaves no record."""
        pg, new = self.books.pg, sum(row.line_count for row in self.new_days)
        with pg.transaction() as transaction:
            pg.run(
                "reconcile/statements/record_import",
                **self.bank.params,
                id=self.id,
                file=cards.masked(self.path.name),
                stored=self.stored and self.stored._asdict(),
                known=self.line_count - new,
                days=pg.json([row._asdict() for row in self.new_days]),
                statements=pg.json(self.accepted),
            )
            new += confirmations.record_advice(self.books, self.bank, self.id, self.advised)
            transaction.force_rollback = not (new or self.accepted)
        return Imported(self.bank, self.statement_count, new, self.line_count + len(self.advised) - new)

    def publish(self) -> None:
        """Only to spare the next reconciliation the wait: it proves the lines in any case."""
        recorded = self.books.pg.rows("reconcile/accounts/days", **self.bank.params)
        for period in {periods.of(row.day) for row in self.new_days}:
            accounts.prove_lines(self.books, self.bank, period, recorded)

    def _shown(self, minor: int) -> str:
        return f"{money.major(minor, self.units):,f} {self.bank.currency}"
