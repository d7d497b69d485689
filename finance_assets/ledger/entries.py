"""Turns the rows of a journal file into vouchers that wait for approval."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from finance_assets.errors import BadFile, Problem
from finance_assets.ledger import money, periods
from finance_assets.ledger.books import Books
from finance_assets.ledger.chart import load_chart
from finance_assets.ledger.entities import Entity
from finance_assets.ledger.rates import official_rates
from finance_assets.ledger.records import JournalRow
from finance_assets.stores.postgres import Postgres

MOST_LINES_IN_AN_ENTRY = 500_000
LINES_PER_CALL = 20_000


class Entry(NamedTuple):
    name: str
    day: date
    rows: list[JournalRow]
    content_key: str


class Submitted(NamedTuple):
    voucher_ids: list[Any]
    repeats: int


def import_journal(
    books: Books,
    preparer: Postgres,
    entity: Entity,
    rows: list[JournalRow],
    path: Path,
    *,
    opening: bool = False,
    dry_run: bool = False,
) -> Submitted:
    kind = "OPENING" if opening else "MANUAL"
    entries = _entries(entity, rows, opening)
    earlier = {
        row.name: row
        for row in books.pg.rows(
            "vouchers/earlier_entries",
            entity=entity.entity_id,
            kind=kind,
            names=[entry.name for entry in entries],
            days=[entry.day for entry in entries],
            keys=[entry.content_key for entry in entries],
        )
    }
    fresh = [entry for entry in entries if not (entry.name in earlier and earlier[entry.name].is_repeat)]
    drafter = _Drafter(books, entity, fresh, opening)
    drafts = [drafter.draft(entry, earlier.get(entry.name)) for entry in fresh]
    if drafter.problems:
        raise BadFile(path, drafter.problems)

    voucher_ids: list[Any] = []
    with preparer.transaction(force_rollback=dry_run):
        preparer.log("journal imported", entity.entity_id, file=path.name, entries=len(fresh))
        for chunk in _chunks(drafts):
            submitted = preparer.call("submit_entries", entity.entity_id, kind, preparer.json(chunk))
            voucher_ids += [row[0] for row in submitted]
    return Submitted(voucher_ids, len(entries) - len(fresh))


def _entries(entity: Entity, rows: list[JournalRow], opening: bool) -> list[Entry]:
    by_name = defaultdict(list)
    for row in rows:
        currency = row.currency or entity.currency
        is_implied = currency == entity.currency and row.functional_amount == row.amount
        functional_amount = None if is_implied else row.functional_amount
        by_name[row.entry].append(row._replace(currency=currency, functional_amount=functional_amount))
    first_day = periods.first_day(entity.first_period)
    return [
        Entry(name, first_day if opening else lines[0].date, lines, _content_key(lines))
        for name, lines in by_name.items()
    ]


def _content_key(rows: list[JournalRow]) -> str:
    """What the file said, whatever the order, spelling or descriptions, and before any rate is applied."""
    lines = sorted(
        json.dumps(
            [
                *(row.date.isoformat(), row.account, row.currency, row.party, row.cost_center, row.reference),
                row.amount.as_integer_ratio(),
                None if row.functional_amount is None else row.functional_amount.as_integer_ratio(),
            ]
        )
        for row in rows
    )
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _chunks(drafts: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    chunk: list[dict[str, Any]] = []
    line_count = 0
    for draft in drafts:
        chunk.append(draft)
        line_count += len(draft["lines"])
        if line_count >= LINES_PER_CALL:
            yield chunk
            chunk, line_count = [], 0
    yield chunk


class _Drafter:
    """Converts entries to minor units, and collects every problem instead of stopping at the first."""

    def __init__(self, books: Books, entity: Entity, entries: list[Entry], opening: bool) -> None:
        self.books, self.entity, self.opening = books, entity, opening
        self.problems: list[Problem] = []
        self.chart = load_chart(books, entity.chart)
        rows = [row for entry in entries for row in entry.rows]
        days = list({entry.day for entry in entries})
        self.date_faults = dict(books.pg.rows("vouchers/date_faults", entity=entity.entity_id, days=days))
        postings = {(row.account, row.currency) for row in rows}
        self.posting_faults = {
            (found.account, found.currency): found.fault
            for found in books.pg.rows(
                "vouchers/posting_faults",
                entity=entity.entity_id,
                accounts=[posting[0] for posting in postings],
                currencies=[posting[1] for posting in postings],
            )
        }
        wanted = {(str(row.currency), row.date) for row in rows if self._is_converted(row)}
        self.rates = official_rates(books, entity.currency, wanted)

    def draft(self, entry: Entry, conflict: Any) -> dict[str, Any]:
        lines = []
        for row in entry.rows:
            try:
                lines.append(self._line(entry, row))
            except ValueError as error:
                self.problems.append(Problem(row.row, None, f"entry {entry.name}: {error}"))
        try:
            self._check_entry(entry, conflict)
            if len(lines) == len(entry.rows):
                lines += self._rounding_lines(entry, lines)
        except ValueError as error:
            self.problems.append(Problem(entry.rows[0].row, None, f"entry {entry.name}: {error}"))
        return {"name": entry.name, "date": entry.day, "content_key": entry.content_key, "lines": lines}

    def _is_converted(self, row: JournalRow) -> bool:
        return row.currency != self.entity.currency and row.functional_amount is None

    def _check_entry(self, entry: Entry, conflict: Any) -> None:
        if fault := self.date_faults[entry.day]:
            raise ValueError(fault)
        if conflict:
            raise ValueError(
                f"voucher {conflict.tx_id} has the same name and date, with other lines or another --opening. "
                "Reject or reverse that voucher first, or give this entry another name"
            )
        if not 2 <= len(entry.rows) <= MOST_LINES_IN_AN_ENTRY:
            raise ValueError(f"an entry has from 2 to {MOST_LINES_IN_AN_ENTRY:,} lines")

    def _line(self, entry: Entry, row: JournalRow) -> dict[str, Any]:
        currency, functional = str(row.currency), self.entity.currency
        if self.opening and row.date > entry.day:
            raise ValueError(f"opening balances are dated {entry.day} or earlier, not {row.date}")
        if not self.opening and row.date != entry.day:
            raise ValueError(f"it is dated both {entry.day} and {row.date}; an entry has one date")
        if fault := self.posting_faults[row.account, currency]:
            raise ValueError(fault)
        units, functional_units = self.books.minor_units[currency], self.books.minor_units[functional]
        amount_minor = money.minor(row.amount, units)
        if row.functional_amount is None:
            rate = Fraction(1) if currency == functional else self.rates.get((currency, row.date))
            if rate is None:
                raise ValueError(
                    f"there is no official rate of {currency} in {functional} for {row.date}. "
                    "Import one, or fill in functional_amount"
                )
            lcy_minor = money.bounded(
                money.convert(amount_minor, money.minor_rate(rate, units, functional_units))
            )
        elif currency == functional:
            raise ValueError(f"the line is in {functional}, so functional_amount must be its amount or blank")
        else:
            lcy_minor = money.minor(row.functional_amount, functional_units)
        return _line(row, amount_minor, lcy_minor)

    def _rounding_lines(self, entry: Entry, lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
        functional = self.entity.currency
        currencies = {line["currency"] for line in lines}
        if len(currencies) == 1 and (gap := sum(line["amount_minor"] for line in lines)):
            raise self._unbalanced(gap, currencies.pop())
        residue = sum(line["amount_lcy_minor"] for line in lines)
        if abs(residue) > sum(map(self._is_converted, entry.rows)):
            raise self._unbalanced(residue, functional)
        if not residue:
            return []
        if "rounding" not in self.chart.roles:
            raise ValueError("conversion leaves a residue, and no account of the chart has the role rounding")
        row = entry.rows[0]
        rounding = JournalRow(row.entry, row.date, self.chart.roles["rounding"], row.amount, functional)
        return [_line(rounding._replace(description="Rounding"), -residue, -residue)]

    def _unbalanced(self, gap_minor: int, currency: str) -> ValueError:
        return ValueError(
            f"debits and credits differ by {self.books.major(abs(gap_minor), currency):,} {currency}"
        )


def _line(row: JournalRow, amount_minor: int, lcy_minor: int) -> dict[str, Any]:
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
