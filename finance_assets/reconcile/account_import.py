"""One file's statements of one account and currency, from their lines to the bucket and Postgres."""

import hashlib
import uuid
from collections import Counter
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from finance_assets import cards
from finance_assets.core import money, periods
from finance_assets.core.books import Books
from finance_assets.core.records import stop_if_hopeless
from finance_assets.errors import BadFile, Invalid, Problem
from finance_assets.messages import Message, Remedy
from finance_assets.reconcile import accounts, confirmations, overlap
from finance_assets.reconcile.accounts import BankAccount, SummedDay
from finance_assets.reconcile.confirmations import Advised
from finance_assets.reconcile.continuity import Given, History
from finance_assets.reconcile.lines import in_minor_units
from finance_assets.reconcile.records import Statement
from finance_assets.stores.bucket import Stored

ROWS_PER_INSERT = 400_000


class Imported(NamedTuple):
    bank: BankAccount
    statements: int
    new: int
    known: int


class _Accepted(NamedTuple):
    """A row of `bank_statements`."""

    bank_account: str
    name: str
    first_day: date
    last_day: date
    closing_minor: int | None
    digest: str
    origin_minor: int | None


class _Read(NamedTuple):
    statement: Statement
    # Its lines in the scratch table, and their figures by day.
    lines: dict[str, int]
    days: list[SummedDay]

    @property
    def first_day(self) -> date:
        return self.days[0].day if self.days else self.statement.through or date.max

    def problem(self, fault: Message) -> Problem:
        if name := self.statement.name:
            return Problem(None, None, Message("statement {name} {fault}", name=name, fault=fault))
        return Problem(None, None, Message("the statement {fault}", fault=fault))

    def digest(self, given: Given) -> str:
        """The same for the same statement, whichever file brought it. It is stored, so it must not change."""
        content: list[object] = [given]
        if self.days:
            content = [given.opening, *([row.day, row.line_count, row.content] for row in self.days)]
        if given.opening is None:
            content += [row.wording for row in self.days if row.wording]
        return hashlib.sha256(repr(content).encode()).hexdigest()


class AccountImport:
    """Its steps are `read`, `place_all`, `store`, `record` and `publish`. Nothing counts before `record`.

    The scratch table `given` takes all the file's lines, and `fresh` those that are new.
    """

    def __init__(
        self, books: Books, bank: BankAccount, path: Path, problems: list[Problem], scratch_tables: ExitStack
    ) -> None:
        self.books, self.bank, self.path, self.problems = books, bank, path, problems
        self.clickhouse, self.id = books.clickhouse, uuid.uuid4()
        self.units = books.minor_units[bank.currency]
        owner = accounts.lock_name(bank.entity, bank.account)
        self.tables = {
            name: scratch_tables.enter_context(self.clickhouse.scratch("bank_lines", owner))
            for name in ("given", "fresh")
        }
        self.known = accounts.recorded_days(books, bank)
        # How far each known statement reaches, by its digest.
        self.seen: dict[str, date] = dict(books.pg.rows("reconcile/statements/digests", **bank.params))
        totals: Counter[date] = Counter()
        for row in self.known:
            totals[row.day] += row.total_minor
        self.history = History(
            totals,
            first_stated=bank.first_stated or date.max,
            last_stated=bank.last_stated or date.min,
            origin=bank.origin_minor,
            currency=bank.currency,
            minor_units=self.units,
        )
        self.statements: list[_Read] = []
        self.accepted: list[_Accepted] = []
        self.advised: list[Advised] = []
        self.line_count = self.statement_count = 0
        self.new_days: list[SummedDay] = []
        self.stored: Stored | None = None
        self.proved: set[int] = set()

    def read(self, statement: Statement) -> None:
        after = self.line_count
        held: list[pa.RecordBatch] = []
        for batch in statement.lines:
            lines = in_minor_units(batch, self.bank.currency, self.units, self.problems)
            stop_if_hopeless(self.path, self.problems)
            if lines is not None and statement.is_advice:
                columns = lines.drop_columns(["kind", "payout"])
                self.advised += [Advised(advice=statement.name, **line) for line in columns.to_pylist()]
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
            given_lines = {"lines": "${reconcile/statements/given_lines}", **self.tables}
            days = accounts.summed_days(self.books, given_lines, **span)
            self.statements.append(_Read(statement, span, days))

    def _insert(self, held: list[pa.RecordBatch]) -> None:
        if held:
            self.clickhouse.load_arrow(self.tables["given"], pa.Table.from_batches(held))
            held.clear()

    def place_all(self, through: date | None) -> None:
        """Oldest first. After a bad statement the later ones are only added up: they could not follow it."""
        if self.problems:  # some lines could not be read, so nothing would add up
            return
        ordered = sorted(self.statements, key=lambda read: read.first_day)
        for read in ordered:
            try:
                given = self._given(read, through if read is ordered[-1] else None)
                if not self.problems:
                    self._place(read, given)
            except Invalid as fault:
                self.problems.append(read.problem(fault.message))

    def _given(self, read: _Read, through: date | None) -> Given:
        statement, totals = read.statement, Counter({row.day: row.total_minor for row in read.days})
        self.problems += statement.breaks
        opening, closing = (
            None if balance is None else money.minor(balance, self.units)
            for balance in (statement.opening, statement.closing)
        )
        total, shown = totals.total(), self.history.shown
        if closing is not None:
            if opening is not None and opening + total != closing:
                raise Invalid(
                    "does not add up: it opens at {opening} and its entries come to {total}, "
                    "but it closes at {closing}: a difference of {difference}",
                    opening=shown(opening),
                    total=shown(total),
                    closing=shown(closing),
                    difference=shown(closing - opening - total),
                )
            opening = closing - total
        days = [day for day in (*totals, statement.through, through) if day]
        if not days:
            raise Invalid(
                "has no entry and no date.",
                remedy=Remedy(
                    "Say how far it reaches with --through",
                    desk="Under “Through”, enter the day that it reaches",
                ),
            )
        if through and any(day > through for day in totals):
            raise Invalid(
                "has entries after {day}, the day given as its last",
                day=through,
                remedy=Remedy("check --through"),
            )
        return Given(min(totals, default=max(days)), max(days), opening, totals)

    def _place(self, read: _Read, given: Given) -> None:
        digest = read.digest(given)
        if digest not in self.seen:
            self._take_new_lines(read, given)
        elif self.seen[digest] >= given.last_day:
            return
        self.seen[digest] = given.last_day
        self.accepted.append(
            _Accepted(
                bank_account=read.statement.bank_account,
                name=read.statement.name,
                first_day=given.first_day,
                last_day=given.last_day,
                closing_minor=given.closing,
                digest=digest,
                origin_minor=self.history.origin,
            )
        )

    def _take_new_lines(self, read: _Read, given: Given) -> None:
        params = {**self.bank.params, **read.lines, "first_day": given.first_day, "last_day": given.last_day}
        shared = [day for day in self.history.totals if given.first_day <= day <= given.last_day]
        for period in {periods.of(day) for day in shared} - self.proved:
            accounts.prove_lines(self.books, self.bank, period, self.known)
            self.proved.add(period)
        found = overlap.Overlap([])
        if shared:
            found = overlap.compare(self.clickhouse, self.tables, params, given, self.history, self.path)
        if not_before := self.history.add(given, found.days):
            self.clickhouse.run("reconcile/statements/take_all", self.tables, **params, not_before=not_before)
        else:
            pieces, worded_days = self.tables | found.label, list(found.worded_days)
            self.clickhouse.run("reconcile/statements/take_new", pieces, **params, worded_days=worded_days)

    def store(self, dry_run: bool) -> None:
        """Write the new lines to the bucket."""
        self.new_days = accounts.summed_days(self.books, {"lines": "SELECT * FROM ${fresh}", **self.tables})
        if dry_run or not self.new_days:
            return
        bucket, key = self.books.bucket, f"{self.bank.entity.entity_id}/bank/{self.id}.parquet"
        self.clickhouse.run("reconcile/statements/export_lines", self.tables, id=self.id, file=key)
        self.stored = bucket.describe(key)
        stored_lines = {"lines": "${reconcile/statements/stored_lines}"}
        read_back = accounts.summed_days(self.books, stored_lines, file=bucket.address(self.stored))
        if read_back != [day._replace(id=self.id) for day in self.new_days]:
            cause = Message("the bucket did not keep its lines as written")
            raise BadFile(self.path, [Problem(None, None, cause)])
        bucket.lock(self.stored.key, self.stored.version_id)

    def record(self) -> Imported:
        """An import that brings nothing leaves no record."""
        pg, new = self.books.pg, sum(row.line_count for row in self.new_days)
        with pg.transaction() as transaction:
            pg.run(
                "reconcile/statements/record_import",
                **self.bank.params,
                id=self.id,
                file=cards.masked(self.path.name),
                stored=self.stored._asdict() if self.stored else None,
                known=self.line_count - new,
                days=pg.json([row._asdict() for row in self.new_days]),
                statements=pg.json([statement._asdict() for statement in self.accepted]),
            )
            new += confirmations.record_advice(self.books, self.bank, self.id, self.advised)
            transaction.force_rollback = not (new or self.accepted)
        return Imported(self.bank, self.statement_count, new, self.line_count + len(self.advised) - new)

    def publish(self) -> None:
        """Only to spare the next reconciliation the wait: it proves the lines in any case."""
        recorded = accounts.recorded_days(self.books, self.bank)
        for period in {periods.of(row.day) for row in self.new_days}:
            accounts.prove_lines(self.books, self.bank, period, recorded)
