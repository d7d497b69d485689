"""Norma 43 (Cuaderno 43) of the Spanish banks: records of 80 characters, each field at a fixed place."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path

from iso4217 import Currency

from finance_assets.errors import Invalid, Problem
from finance_assets.intake.cells import show
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import LEGACY, all_bytes, decode, text_lines
from finance_assets.intake.statements import values
from finance_assets.intake.statements.reading import Entry, Lines, Reading
from finance_assets.messages import Message
from finance_assets.reconcile.records import Statement

MAX_FILE_MB = 128
WIDTH = 80
FILE_HEAD, FILE_END = "00", "88"
ACCOUNT, ACCOUNT_END = "11", "33"
ENTRY, TEXT, ORIGINAL_AMOUNT = "22", "23", "24"
DEBIT, CREDIT = "1", "2"
# The standard's code page. Most banks write Windows-1252, in which its Ñ would be a yen sign.
DOS_CODE_PAGE, DOS_ENYE = "cp850", b"\xa5"
NO_END = Message("this account has no final record (33): the file is cut short; download it again")


def read_norma43(path: Path, options: ReadOptions) -> list[Statement]:
    reading, data = Reading(path), all_bytes(path, MAX_FILE_MB)
    legacy = [DOS_CODE_PAGE] if DOS_ENYE in data else [*LEGACY, DOS_CODE_PAGE]
    _, encoding = decode(path, data, options.encoding, legacy)
    account: _Account | None = None
    for row, record in _records(text_lines(path, data, encoding)):
        code = record[:2]
        if code == ACCOUNT:
            if account:
                reading.refuse(account.row, NO_END)
            account = _Account(reading, row, record, Lines(reading))
        elif account and code == ENTRY:
            account.add_entry(row, record)
        elif account and code == TEXT:
            account.add_text(record)
        elif account and code == ACCOUNT_END:
            account.close(row, record)
            account = None
        elif code in (ENTRY, TEXT, ACCOUNT_END):
            reading.refuse(row, Message("record {code} has no account record (11) above it", code=code))
        elif code not in (FILE_HEAD, ORIGINAL_AMOUNT, FILE_END):
            reading.refuse(
                row, Message("{written} is not a record of Norma 43", written=show(record.strip()))
            )
    if account:
        reading.refuse(account.row, NO_END)
    return reading.finish(Message("it holds no Norma 43 account"))


def _records(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Editors trim the spaces that fill a record, and some banks send no line ends."""
    for row, written in enumerate(lines, 1):
        line = written.strip(" \t\r\n\x00\x1a\ufeff")
        step = WIDTH if len(line) > 2 * WIDTH else 2 * WIDTH
        for start in range(0, len(line), step):
            yield row, line[start : start + step].ljust(WIDTH)


@dataclass
class _Account:
    reading: Reading
    row: int
    head: str
    lines: Lines
    last: Entry | None = None  # held until its records of text have been read
    text: str = ""
    totals: dict[str, Decimal] = field(default_factory=lambda: {DEBIT: Decimal(0), CREDIT: Decimal(0)})

    def add_entry(self, row: int, record: str) -> None:
        self._finish_entry()
        if not record[10:42].strip("0"):  # some banks write one of zeros on a day with no entries
            return
        day = self.reading.parse(row, values.THE_ENTRYS_DATE, record[10:16], values.short_day)
        amount = self.reading.parse(row, values.THE_AMOUNT, record[27:42], _signed)
        if day and amount is not None:
            self.totals[record[27]] += abs(amount)
            document, first, second = record[42:52], record[52:64], record[64:WIDTH]
            # Banks that have no references to give write the kind of entry across both.
            is_text = bool(first.strip()) and not first.strip().isdigit()
            references = [first + second] if is_text else [first, second]
            reference = values.reference(document.lstrip("0"), *references)
            self.last = Entry(row, day, amount, reference, values.reference(references[-1]))

    def add_text(self, record: str) -> None:
        self.text = (self.text + record[4:WIDTH])[: 10 * WIDTH]

    def _finish_entry(self) -> None:
        if self.last:
            self.lines.append(
                self.last._replace(description=values.description(self.text, self.last.description))
            )
        self.last, self.text = None, ""

    def close(self, row: int, end: str) -> None:
        self._finish_entry()
        parse, head = self.reading.parse, self.head
        if end[2:20] != head[2:20]:
            self.reading.refuse(
                row, Message("this final record is of another account than row {row}", row=self.row)
            )
        breaks = []
        stated_totals = {
            DEBIT: parse(row, Message("the total of debits"), end[25:39], _amount),
            CREDIT: parse(row, Message("the total of credits"), end[44:58], _amount),
        }
        for side, stated in stated_totals.items():
            if stated is not None and stated != self.totals[side]:
                cause = values.unmet_total(side == CREDIT, self.totals[side], stated)
                breaks.append(Problem(row, None, cause))
        self.reading.add(
            Statement(
                self.lines,
                parse(
                    self.row, Message("the currency"), head[47:50].strip() or end[73:76].strip(), _currency
                ),
                parse(self.row, values.THE_OPENING_BALANCE, head[32:47], _balance),
                parse(row, values.THE_CLOSING_BALANCE, end[58:73], _balance),
                self._last_day(),
                values.bank_account(head[2:20]),
                breaks=breaks,
            )
        )

    def _last_day(self) -> date | None:
        return self.reading.parse(self.row, Message("the last day"), self.head[26:32], values.short_day)


def _amount(written: str) -> Decimal:
    """Two decimals, whatever the currency."""
    if not re.fullmatch(r"\d{14}", written, re.ASCII):
        raise Invalid("is not 14 digits; a character before it may be missing or added")
    return Decimal(written).scaleb(-2)


def _signed(written: str) -> Decimal:
    if written[0] not in (DEBIT, CREDIT):
        raise Invalid("does not start with 1 for a debit or 2 for a credit")
    return values.directed(_amount(written[1:]), written[0] == CREDIT)


def _balance(written: str) -> Decimal:
    """Some banks mark a balance that is not overdrawn with 0. The entries have to bear it out."""
    return _amount(written[1:]) if written[0] == "0" else _signed(written)


def _currency(written: str) -> str:
    for each in Currency:
        if written in (each.code, f"{each.number:03}"):
            return str(each.code)
    raise Invalid("is not an ISO 4217 number such as 978")
