"""Turns the rows of a journal file into vouchers that wait for approval.

Neither the file nor an entry is held in memory. Drafts wait in a temporary file until all have been checked.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from finance_assets.core import money
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart, posting_faults
from finance_assets.core.entities import Entity
from finance_assets.core.rates import official_rates
from finance_assets.core.records import JournalRow, in_chunks, known_code, stop_if_hopeless
from finance_assets.errors import BadFile, Invalid, Problem, Refused
from finance_assets.messages import Message, Remedy, from_json
from finance_assets.parties.pseudonyms import with_pseudonyms
from finance_assets.stores.postgres import Postgres
from finance_assets.vouchers.journal_entries import Entry, gather, gathered, temporary_database
from finance_assets.vouchers.journal_warnings import Warnings

MOST_LINES_IN_AN_ENTRY = 500_000
LARGEST_ENTRY_MB = 128  # of JSON: an entry goes to Postgres in one call

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class Submitted(NamedTuple):
    voucher_ids: list[UUID]
    repeats: int


def import_journal(
    books: Books,
    preparer: Postgres,
    entity: Entity,
    rows: Iterable[JournalRow],
    path: Path,
    *,
    opening: bool = False,
    restate: bool = False,
    dry_run: bool = False,
) -> Submitted:
    """With `restate`, the entries are dated in finalised months, and Postgres books each in the first that is not."""
    if opening and restate:
        raise Refused("Opening balances cannot be restated as such. Date a correction in the first month.")
    with temporary_database() as spool, tempfile.TemporaryFile() as drafts:
        drafter = _Drafter(books, entity, opening, restate, path, drafts)
        codes = drafter.chart.accounts
        refusals: list[BadFile] = []
        rows = (
            row if row.account in codes else row._replace(account=known_code(row.account, codes))
            for row in _until_refused(rows, refusals)
        )
        gather(spool, entity, _until_refused(with_pseudonyms(books, preparer, rows, path), refusals))
        refused = [problem for refusal in refusals for problem in refusal.problems]
        entries = gathered(spool, entity, opening, refused)
        sizes = [drafter.write(chunk) for chunk in in_chunks(entries, lambda entry: entry.size)]
        drafter.warnings.give(path)
        if drafter.problems or len(refusals) > 1:
            raise BadFile(path, [*refused, *drafter.problems])
        if refusals:
            raise refusals[0]

        drafts.seek(0)
        voucher_ids: list[UUID] = []
        with preparer.transaction(force_rollback=dry_run):
            preparer.log("journal imported", entity.entity_id, file=path.name, entries=drafter.fresh)
            for size in sizes:
                submitted = preparer.rows(
                    "vouchers/journal_import/restate" if restate else "vouchers/journal_import/submit",
                    entity=entity.entity_id,
                    kind=drafter.kind,
                    entries=drafts.read(size),
                )
                voucher_ids += [row.id for row in submitted]
    return Submitted(voucher_ids, drafter.repeats)


def _until_refused(rows: Iterable[JournalRow], refusals: list[BadFile]) -> Iterator[JournalRow]:
    """Holds a refusal back, so that the later checks can add their problems to it."""
    try:
        yield from rows
    except BadFile as refusal:
        refusals.append(refusal)


class _Drafter:
    """Writes entries in minor units, and collects every problem instead of stopping at the first."""

    def __init__(
        self, books: Books, entity: Entity, opening: bool, restate: bool, path: Path, drafts: IO[bytes]
    ) -> None:
        self.books, self.entity, self.opening, self.path, self.drafts = books, entity, opening, path, drafts
        self.kind, self.restate = "OPENING" if opening else "MANUAL", restate
        self.booked_on = books.pg.value("first_unfinalised_day", entity.entity_id) if restate else None
        self.problems: list[Problem] = []
        self.warnings = Warnings(books, entity)
        self.fresh = self.repeats = 0
        self.chart = load_chart(books, entity.chart)
        self.date_fault = cache(lambda day: _date_fault(books, entity, day, restate))
        self.posting_fault = cache(lambda *posting: posting_faults(books, entity, [posting]).get(posting))
        self.rate = cache(lambda *wanted: official_rates(books, entity.currency, [wanted]).get(wanted))

    def write(self, entries: list[Entry]) -> int:
        """Writes those that are not repeats as one argument of `submit_vouchers`, and returns its size."""
        known = [entry for entry in entries if entry.content_key]
        earlier = self.books.pg.rows(
            "vouchers/journal_import/earlier_restated" if self.restate else "vouchers/journal_import/earlier",
            entity=self.entity.entity_id,
            kind=self.kind,
            names=[entry.name for entry in known],
            days=[entry.day for entry in known],
            keys=[entry.content_key for entry in known],
        )
        repeated = {row.name for row in earlier if row.is_repeat}
        conflicts = {row.name: row.tx_id for row in earlier if not row.is_repeat}
        fresh = [entry for entry in entries if entry.name not in repeated]
        self.fresh += len(fresh)
        self.repeats += len(entries) - len(fresh)
        size = self._put("[")
        for index, entry in enumerate(fresh):
            size += self._put("," if index else "") + self._write_entry(entry, conflicts.get(entry.name))
        return size + self._put("]")

    def _write_entry(self, entry: Entry, conflict: UUID | None) -> int:
        heading = _json({"name": entry.name, "date": entry.day, "content_key": entry.content_key})
        size = self._put(heading.removesuffix("}") + ',"lines":[')
        for index, line in enumerate(self._lines(entry, conflict)):
            size += self._put(("," if index else "") + _json(line))
        if size > LARGEST_ENTRY_MB * 2**20:
            self._refuse(
                entry,
                entry.first_row,
                Message("its lines take over {size} MB; split it", size=LARGEST_ENTRY_MB),
            )
        return size + self._put("]}")

    def _put(self, text: str) -> int:
        return self.drafts.write(text.encode())

    def _refuse(self, entry: Entry, row: int | None, cause: Message) -> None:
        if entry.name:
            cause = Message("entry {entry}: {cause}", entry=entry.name, cause=cause)
        self.problems.append(Problem(row, None, cause))
        stop_if_hopeless(self.path, self.problems)

    def _lines(self, entry: Entry, conflict: UUID | None) -> Iterator[dict[str, object]]:
        gaps: dict[str, int] = defaultdict(int)
        residue = converted = 0
        has_amounts = has_functional_amounts = entry.is_whole and entry.line_count > 1
        for row in entry.rows:
            for fault in self._row_faults(entry, row):
                self._refuse(entry, row.row, fault)
            currency, amount_minor = str(row.currency), None
            if row.is_broken or currency not in self.books.minor_units:
                has_amounts = False
                continue
            try:
                amount_minor = money.minor(row.amount, self.books.minor_units[currency])
                gaps[currency] += amount_minor
                lcy_minor = self._functional_minor(row, amount_minor)
            except Invalid as error:
                self._refuse(entry, row.row, error.message)
                has_functional_amounts = False
                if amount_minor is None:
                    has_amounts = False
                continue
            residue += lcy_minor
            if row.currency != self.entity.currency and row.functional_amount is None:
                converted += 1
            self.warnings.note_line(row, amount_minor)
            line = _line(row, amount_minor, lcy_minor)
            if self.opening:  # a debt is aged from its own date
                line["event_ts"] = datetime.combine(row.date, time(), ZoneInfo(self.entity.timezone))
            yield line
        for fault in self._entry_faults(entry, conflict):
            self._refuse(entry, entry.first_row, fault)
        try:
            if has_amounts:
                self._check_own_currency(gaps)
            if has_amounts and has_functional_amounts:
                yield from self._rounding_lines(entry, residue, converted)
        except Invalid as error:
            self._refuse(entry, entry.first_row, error.message)

    def _entry_faults(self, entry: Entry, conflict: UUID | None) -> Iterator[Message]:
        if entry.name and entry.day:
            if fault := self.date_fault(entry.day):
                yield fault
            else:
                self.warnings.note_entry(entry.name, self.booked_on or entry.day)
        if conflict and self.restate:
            yield Message(
                "voucher {id} has the same name and date, with other lines. "
                "A restatement adds to what is booked: write only the correction, under a name of its own",
                id=conflict,
            )
        elif conflict:
            yield Message(
                "voucher {id} has the same name and date, with other lines or of another kind.",
                id=conflict,
                remedy=Remedy(
                    "Check --opening. Reject or reverse that voucher first, or give this entry another name",
                    desk="Check whether these are the opening balances. "
                    "Reject or reverse that voucher first, or give this entry another name",
                ),
            )
        if entry.is_whole and not 2 <= entry.line_count <= MOST_LINES_IN_AN_ENTRY:
            yield Message("an entry has from 2 to {most:,} lines", most=MOST_LINES_IN_AN_ENTRY)

    def _row_faults(self, entry: Entry, row: JournalRow) -> Iterator[Message]:
        if entry.name and entry.day and not (row.is_broken and row.date == date.min):
            if self.opening and row.date > entry.day:
                yield Message(
                    "opening balances are dated {first_day} or earlier, not {day}",
                    first_day=entry.day,
                    day=row.date,
                )
            if not self.opening and row.date != entry.day:
                yield Message(
                    "it is dated both {day} and {other}; an entry has one date", day=entry.day, other=row.date
                )
        currency = row.currency
        if row.is_broken:  # its currency may be what could not be read
            account = self.chart.accounts.get(row.account)
            currency = (account.currency if account else None) or self.entity.currency
        if (row.account or not row.is_broken) and (fault := self.posting_fault(row.account, currency)):
            yield fault
        elif currency not in self.books.minor_units:
            yield Message("{currency} is not an ISO 4217 currency", currency=currency)

    def _functional_minor(self, row: JournalRow, amount_minor: int) -> int:
        currency, functional = str(row.currency), self.entity.currency
        units, functional_units = self.books.minor_units[currency], self.books.minor_units[functional]
        if currency == functional:
            if row.functional_amount is None:
                return amount_minor
            raise Invalid(
                "the line is in {currency}, so functional_amount must be its amount or blank",
                currency=functional,
            )
        if row.functional_amount is not None:
            return money.minor(row.functional_amount, functional_units)
        if (rate := self.rate(currency, row.date)) is None:
            raise Invalid(
                "there is no official rate of {currency} in {quote} for {day}. "
                "Import one, or fill in functional_amount",
                currency=currency,
                quote=functional,
                day=row.date,
            )
        return money.bounded(money.convert(amount_minor, money.minor_rate(rate, units, functional_units)))

    def _check_own_currency(self, gaps: dict[str, int]) -> None:
        (currency, gap), *others = gaps.items()
        if gap and not others:
            raise self._unbalanced(gap, currency)

    def _rounding_lines(self, entry: Entry, residue: int, converted: int) -> list[dict[str, object]]:
        functional = self.entity.currency
        if abs(residue) > converted:
            raise self._unbalanced(residue, functional)
        if not residue:
            return []
        if "rounding" not in self.chart.roles:
            raise Invalid("conversion leaves a residue, and no account of the chart has the role rounding")
        rounding = JournalRow(
            entry.name, entry.day or date.min, self.chart.roles["rounding"], Decimal(0), functional
        )
        return [_line(rounding._replace(description="Rounding"), -residue, -residue)]

    def _unbalanced(self, gap_minor: int, currency: str) -> Invalid:
        gap = self.books.major(abs(gap_minor), currency)
        return Invalid("debits and credits differ by {gap} {currency}", gap=gap, currency=currency)


def _date_fault(books: Books, entity: Entity, day: date, restate: bool) -> Message | None:
    """Why no entry can be dated on that day."""
    if restate:
        return from_json(books.pg.value("restating_fault", entity.entity_id, day))
    return from_json(books.pg.value("date_fault", entity.entity_id, day, True))


def _line(row: JournalRow, amount_minor: int, lcy_minor: int) -> dict[str, object]:
    return {
        "account": row.account,
        "cost_center": row.cost_center,
        "counterparty_id": row.party,
        "currency": row.currency,
        "amount_minor": amount_minor,
        "amount_lcy_minor": lcy_minor,
        "reference": row.reference,
        "description": row.description,
    }
