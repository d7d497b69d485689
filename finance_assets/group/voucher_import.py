"""Turns the rows of a journal file into vouchers of a group, which wait for approval."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from finance_assets.core import money, people
from finance_assets.core.books import Books
from finance_assets.core.mappings import IFRS
from finance_assets.core.records import JournalRow
from finance_assets.core.schemes import scheme_named
from finance_assets.errors import BadFile, Invalid, Problem, Refused
from finance_assets.group.register import Group
from finance_assets.group.vouchers import line_fault
from finance_assets.messages import Message
from finance_assets.seal.group_format import VoucherLine
from finance_assets.stores.postgres import Postgres

# Every statement of the group reads all its vouchers.
MOST_ROWS = 10_000


class Imported(NamedTuple):
    numbers: list[int]
    repeats: int


def import_vouchers(
    books: Books, preparer: Postgres, group: Group, rows: Iterable[JournalRow], path: Path, dry_run: bool
) -> Imported:
    people.require_role(preparer, "preparer")
    entries, problems = _entries(rows, path)
    numbers = []
    with preparer.transaction(force_rollback=dry_run):
        for name, own in entries.items():
            faults = list(_faults(books, group, own))
            if not faults and not any(row.is_broken for row in own):
                try:
                    numbers.append(_submit(books, preparer, group, own))
                except Refused as refusal:
                    problems.append(Problem(own[0].row, None, refusal.message))
            for row, fault in faults:
                problems.append(
                    Problem(row, None, Message("entry {entry}: {cause}", entry=name, cause=fault))
                )
        if problems:
            raise BadFile(path, problems)
    return Imported([number for number in numbers if number], numbers.count(None))


def _entries(rows: Iterable[JournalRow], path: Path) -> tuple[dict[str, list[JournalRow]], list[Problem]]:
    """With the file's own problems, so that all are told at once."""
    entries: dict[str, list[JournalRow]] = defaultdict(list)
    try:
        for count, row in enumerate(rows):
            if count == MOST_ROWS:
                cause = Message("a file of a group's vouchers has at most {most:,} rows", most=MOST_ROWS)
                return {}, [Problem(row.row, None, cause)]
            entries[row.entry].append(row)
    except BadFile as refusal:
        return entries, list(refusal.problems)
    return entries, []


def _faults(books: Books, group: Group, rows: list[JournalRow]) -> Iterator[tuple[int | None, Message]]:
    readable = [row for row in rows if not row.is_broken]
    for row in readable:
        if fault := line_fault(scheme_named(IFRS), row.account.lower()):
            yield row.row, fault
        if row.date != readable[0].date:
            text = Message(
                "it is dated both {day} and {other}; an entry has one date",
                day=readable[0].date,
                other=row.date,
            )
            yield row.row, text
        if row.currency not in (None, "", group.currency) or row.functional_amount not in (None, row.amount):
            yield row.row, Message("a group's voucher is all in {currency}", currency=group.currency)
        if row.party or row.tax_id or row.cost_center:
            yield row.row, Message("a group's voucher names no party and no cost centre")
        try:
            money.minor(row.amount, books.minor_units[group.currency])
        except Invalid as error:
            yield row.row, error.message
    if readable == rows and (gap := sum(row.amount for row in rows)):
        text = Message("debits and credits differ by {gap} {currency}", gap=abs(gap), currency=group.currency)
        yield rows[0].row, text


def _submit(books: Books, preparer: Postgres, group: Group, rows: list[JournalRow]) -> int | None:
    lines = [
        VoucherLine(
            line=row.account.lower(),
            amount_minor=money.minor(row.amount, books.minor_units[group.currency]),
            description=" ".join(filter(None, (row.reference, row.description))),
        )
        for row in rows
    ]
    with preparer.transaction():  # a savepoint, so that the other entries are still tried
        number: int | None = preparer.value(
            "submit_group_voucher", group.group_id, rows[0].entry, rows[0].date, preparer.json(lines)
        )
    return number
