"""Takes in a file's statements: all of them or none, and of their entries only the new ones."""

import hashlib
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from finance_assets import cards
from finance_assets.errors import BadFile, Problem
from finance_assets.ledger import money, periods
from finance_assets.ledger.bank import accounts
from finance_assets.ledger.bank.accounts import BankAccount
from finance_assets.ledger.bank.continuity import EARLIEST, Contradiction, Given, History
from finance_assets.ledger.bank.records import Statement
from finance_assets.ledger.books import Books
from finance_assets.ledger.entities import Entity
from finance_assets.ledger.records import stop_if_hopeless
from finance_assets.notices import notice

ROWS_PER_INSERT = 400_000
LARGEST_MINOR = 10**18


class Imported(NamedTuple):
    bank: BankAccount
    statements: int
    new: int
    known: int


def summary(statement: Statement) -> dict[str, Any]:
    """A statement's own figures. It needs no server, and reads the lines up."""
    entries, total = 0, Decimal(0)
    for batch in statement.lines:
        entries, total = entries + len(batch), total + (pc.sum(batch["amount"]).as_py() or 0)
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
        results = [each.result() for each in imports.values()]
        if not dry_run:
            records = [each.store() for each in imports.values() if each.accepted]
            with books.pg.transaction():
                for record in records:
                    books.pg.run("bank/record_import", **record)
                new = sum(result.new for result in results)
                name = cards.masked(path.name)
                books.pg.log("statement imported", entity.entity_id, file=name, account=code, lines=new)
            for each in imports.values():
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
        self.known = books.pg.rows("bank/days", **bank.params)
        self.seen = dict(books.pg.rows("bank/digests", **bank.params))
        totals: Counter[date] = Counter()
        for row in self.known:
            totals[row.day] += int(row.total_minor)
        origin = None if bank.origin_minor is None else int(bank.origin_minor)
        self.history = History(
            totals, bank.first_stated or date.max, bank.last_stated or date.min, origin, self._shown
        )
        self.statements: list[_Read] = []
        self.accepted: list[dict[str, Any]] = []
        self.line_count = 0
        self.proved: set[int] = set()

    def read(self, statement: Statement) -> None:
        after = self.line_count
        held: list[pa.RecordBatch] = []
        for batch in statement.lines:
            held += self._checked(batch)
            stop_if_hopeless(self.path, self.problems)
            if sum(each.num_rows for each in held) >= ROWS_PER_INSERT:
                self._insert(held)
        self._insert(held)
        lines = {"after": after, "through": self.line_count}
        days = self.clickhouse.rows("bank/days", {"lines": "${bank/given_lines}", **self.tables}, **lines)
        self.statements.append(_Read(statement, lines, days))

    def _checked(self, batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        minor = pc.multiply(batch["amount"], pa.scalar(Decimal(10**self.units)))
        latest = date.today() + timedelta(days=366)
        faults = {
            ("amount", f"it has more decimals than {self.bank.currency} has"): pc.not_equal(
                pc.floor(minor), minor
            ),
            ("amount", "it is over 10^18 minor units"): pc.greater(pc.abs(minor), Decimal(LARGEST_MINOR)),
            ("date", f"it is not between {EARLIEST} and {latest}"): pc.or_(
                pc.less(batch["day"], EARLIEST), pc.greater(batch["day"], latest)
            ),
        }
        found = [
            Problem(row, *fault)
            for fault, wrong in faults.items()
            for row in batch["row"].filter(wrong).to_pylist()
        ]
        self.problems += found
        if not found:
            numbers = pa.arange(self.line_count + 1, self.line_count + 1 + len(batch)).cast(pa.uint32())
            self.line_count += len(batch)
            texts = {name: batch[name] for name in ("day", "reference", "description")}
            yield pa.record_batch({"line_no": numbers, "amount_minor": minor.cast(pa.int64()), **texts})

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
            overlap = self.clickhouse.rows("bank/overlap", self.tables, **params) if shared else []
            not_before = self.history.add(given, overlap)
            taking = "bank/take_all" if not_before else "bank/take_new"
            self.clickhouse.run(taking, self.tables, **params, not_before=not_before)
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

    def result(self) -> Imported:
        self.new_days = self.clickhouse.rows("bank/days", self.fresh_lines)
        new = sum(row.line_count for row in self.new_days)
        return Imported(self.bank, len(self.statements), new, self.line_count - new)

    def store(self) -> dict[str, Any]:
        """Write the new lines to the bucket, and return what Postgres is to record."""
        stored, bucket = None, self.books.bucket
        if self.new_days:
            key = f"{self.bank.entity.entity_id}/bank/{self.id}.parquet"
            self.clickhouse.run("bank/export_lines", self.tables, id=self.id, file=key)
            stored = bucket.describe(key)
            read_back = self.clickhouse.rows(
                "bank/days", {"lines": "${bank/stored_lines}"}, file=bucket.address(stored)
            )
            if [row[1:] for row in read_back] != [row[1:] for row in self.new_days]:
                raise BadFile(
                    self.path, [Problem(None, None, "the bucket did not keep its lines as written")]
                )
            bucket.lock(stored.key, stored.version_id)
        return {
            **self.bank.params,
            "id": self.id,
            "file": cards.masked(self.path.name),
            "stored": stored and stored._asdict(),
            "days": self.books.pg.json([row._asdict() for row in self.new_days]),
            "statements": self.books.pg.json(self.accepted),
        }

    def publish(self) -> None:
        """Only to spare the next reconciliation the wait: it proves the lines in any case."""
        recorded = self.books.pg.rows("bank/days", **self.bank.params)
        for period in {periods.of(row.day) for row in self.new_days}:
            accounts.prove_lines(self.books, self.bank, period, recorded)

    def _shown(self, minor: int) -> str:
        return f"{money.major(minor, self.units):,f} {self.bank.currency}"
