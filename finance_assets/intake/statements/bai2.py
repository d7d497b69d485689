"""BAI2 cash management reports. Each account of each group, which covers one day, is a statement."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path

from finance_assets.currencies import minor_units
from finance_assets.errors import Invalid, Problem
from finance_assets.intake.cells import fault_of, show
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import all_bytes, decode, text_lines
from finance_assets.intake.statements import values
from finance_assets.intake.statements.reading import Entry, Lines, Reading
from finance_assets.messages import Message
from finance_assets.notices import notice
from finance_assets.reconcile.records import Statement

MAX_FILE_MB = 128
MAX_RECORD_LINES = 1_000
FILE, GROUP, ACCOUNT, ENTRY, ACCOUNT_END, GROUP_END, FILE_END = "01", "02", "03", "16", "49", "98", "99"
# The records that may follow each one.
FOLLOWERS = {
    FILE: (GROUP, FILE_END),
    GROUP: (ACCOUNT, GROUP_END),
    ACCOUNT: (ENTRY, ACCOUNT_END),
    ENTRY: (ENTRY, ACCOUNT_END),
    ACCOUNT_END: (ACCOUNT, GROUP_END),
    GROUP_END: (GROUP, FILE_END),
    FILE_END: (FILE,),
}
# Type codes. Those from 920 on are each bank's own.
OPENING, CLOSING, ALL_CREDITS, ALL_DEBITS, MESSAGE = 10, 15, 100, 400, 890
CREDITS, DEBITS = {*range(100, 400), *range(920, 960)}, {*range(400, 700), *range(960, 1000)}
DEFAULT_CURRENCY = "USD"
CORRECTION, INTERIM = "3", ("1", "3")
NOT_BOOKED = {
    "2": Message("this group deletes an earlier report (status 2); ask the bank for a statement"),
    "4": Message("this group is a test (status 4); ask the bank for a statement"),
}
# The fields that say when an amount is available, by its funds type. Type D gives their number itself.
FUNDS_FIELDS = {"": 0, "Z": 0, "0": 0, "1": 0, "2": 0, "V": 2, "S": 3}
THE_TYPE_CODE = Message("the type code")
THE_CONTROL_TOTAL = Message("the control total")

_START = re.compile(r"\s*(01|02|03|16|49|88|98|99),")
# Some banks put several records on a line. Free text has slashes too, as in 12/16,2025.
_NEXT_RECORD = re.compile(
    r"(?<=/)(?:\s+|(?<!\d/)|(?=\d\d,[^/]*,[^/]*/|49,[-+\d]*,\d+/))(?=(?:02|03|49|88|98|99),|16,\d{3},)"
)


class _Record:
    """A record with its continuations, whose fields are taken in order. Those left off its end are empty."""

    def __init__(self, row: int, code: str, parts: list[str]) -> None:
        self.row, self.code = row, code
        self.fields = deque(",\n".join(part.rstrip().removesuffix("/") for part in parts).split(","))

    def take(self) -> str:
        return self.fields.popleft().strip() if self.fields else ""

    def number(self, name: Message) -> int | None:
        if not re.fullmatch(r"([-+]?\d{1,30})?", written := self.take(), re.ASCII):
            raise Invalid("{name} {written} is not a whole number", name=name, written=show(written))
        return int(written) if written else None

    def skip_funds(self) -> None:
        """When the money is available, in as many fields as its funds type has."""
        kind = self.take().upper()
        if kind == "D":
            count = 2 * (self.number(Message("the number of days")) or 0)
        elif kind in FUNDS_FIELDS:
            count = FUNDS_FIELDS[kind]
        else:
            raise Invalid("the funds type {kind} is not Z, 0, 1, 2, V, S or D", kind=show(kind))
        for _ in range(min(count, len(self.fields))):
            self.take()

    def text(self) -> str:
        return ",".join(self.fields).replace(",\n", " ").strip(", ")


@dataclass
class _Group:
    row: int
    day: date
    currency: str
    is_interim: bool


@dataclass
class _Account:
    group: _Group
    number: str
    currency: str
    lines: Lines
    stated: dict[int, int] = field(default_factory=dict)  # balances and totals, by type code
    stated_sum: int = 0
    listed: Counter[int] = field(default_factory=Counter)  # the entries' sums, by ALL_CREDITS and the like

    def major(self, minor: int) -> Decimal:
        try:
            return values.exact(Decimal(minor).scaleb(-minor_units()[self.currency]))
        except ValueError as error:
            raise Invalid("the amount {minor} {reason}", minor=minor, reason=fault_of(error)) from None


def read_bai2(path: Path, options: ReadOptions) -> list[Statement]:
    reading, data = Reading(path), all_bytes(path, MAX_FILE_MB)
    _, encoding = decode(path, data, options.encoding)
    last = FILE_END
    totals: Counter[str] = Counter()  # of the trailers so far in the group and in the file
    for record in _records(reading, text_lines(path, data, encoding)):
        if record.code not in FOLLOWERS[last]:
            cause = Message(
                "record {code} cannot follow record {last}; one is missing, so download it again",
                code=record.code,
                last=last,
            )
            raise reading.stop(record.row, cause)
        last = record.code
        try:
            if last == GROUP:
                group = _group(path, record)
            elif last == ACCOUNT:
                account = _account(reading, group, record)
            elif last == ENTRY:
                _add_entry(account, record)
            elif last == ACCOUNT_END:
                total = record.number(THE_CONTROL_TOTAL)
                totals[GROUP_END] += total or 0
                reading.add(_statement(account, record.row, total))
            elif last in (GROUP_END, FILE_END):
                total, parts = record.number(THE_CONTROL_TOTAL), totals.pop(last, 0)
                if last == GROUP_END:
                    totals[FILE_END] += parts if total is None else total
                if total not in (None, parts):
                    raise Invalid(
                        "the control total is {total}, but those above it add up to {parts}",
                        total=total,
                        parts=parts,
                    )
        except ValueError as error:
            if last in (GROUP, ACCOUNT):  # what follows depends on it
                raise reading.stop(record.row, fault_of(error)) from None
            reading.refuse(record.row, fault_of(error))
    if last != FILE_END:
        reading.refuse(None, Message("it has no final record (99): the file is cut short; download it again"))
    return reading.finish(Message("it holds no BAI2 account"))


def _records(reading: Reading, lines: Iterable[str]) -> Iterator[_Record]:
    first_row, code = 0, ""
    parts: list[str] = []
    for row, line in enumerate(lines, 1):
        for piece in filter(str.strip, _NEXT_RECORD.split(line.strip("\r\n\x00\x1a\ufeff"))):
            start = _START.match(piece)
            if start and start[1] != "88":
                if parts:
                    yield _Record(first_row, code, parts)
                first_row, code, parts = row, start[1], []
            elif not start and code != ENTRY:  # an entry's text may have line breaks of its own
                raise reading.stop(row, Message("{written} is not a record of BAI2", written=show(piece)))
            parts.append(piece[start.end() :] if start else piece)
            if len(parts) > MAX_RECORD_LINES:
                raise reading.stop(
                    first_row, Message("a record runs over more than {most:,} lines", most=MAX_RECORD_LINES)
                )
    if parts:
        yield _Record(first_row, code, parts)


def _group(path: Path, record: _Record) -> _Group:
    _receiver, _bank, status, written, _time, currency, modifier = (record.take() for _ in range(7))
    if status in NOT_BOOKED:
        raise Invalid(NOT_BOOKED[status])
    if status == CORRECTION:
        notice(
            path, Message("row {row}: this group corrects an earlier report, and replaces it", row=record.row)
        )
    try:
        day = values.short_day(written)
    except ValueError as error:
        raise Invalid(
            "the group's date {written} {reason}", written=show(written), reason=fault_of(error)
        ) from None
    return _Group(record.row, day, currency or DEFAULT_CURRENCY, modifier in INTERIM)


def _account(reading: Reading, group: _Group, record: _Record) -> _Account:
    number, currency = values.bank_account(record.take()), (record.take() or group.currency).upper()
    if currency not in minor_units():
        raise Invalid("the currency {currency} is not one of ISO 4217", currency=show(currency))
    account = _Account(group, number, currency, Lines(reading))
    while record.fields:
        if (code := record.number(THE_TYPE_CODE)) is None:  # banks differ in how many commas end a line
            continue
        if (amount := record.number(values.THE_AMOUNT)) is not None:
            account.stated[code] = amount
            account.stated_sum += amount
        record.number(Message("the count of items"))
        record.skip_funds()
    return account


def _add_entry(account: _Account, record: _Record) -> None:
    code, amount = record.number(THE_TYPE_CODE), record.number(values.THE_AMOUNT)
    if code == MESSAGE:
        account.stated_sum += amount or 0
        return
    if code not in CREDITS and code not in DEBITS:
        raise Invalid("the type code {code} is neither a credit nor a debit of a bank account", code=code)
    if amount is None or amount < 0:
        raise Invalid("the amount is missing or negative; the type code alone gives an entry's direction")
    record.skip_funds()
    banks, own = record.take(), record.take()
    account.listed[ALL_CREDITS if code in CREDITS else ALL_DEBITS] += amount
    signed = values.directed(account.major(amount), code in CREDITS)
    words = values.reference(own, banks), values.description(record.text())
    account.lines.append(Entry(record.row, account.group.day, signed, *words))


def _statement(account: _Account, row: int, control_total: int | None) -> Statement:
    group, stated, listed = account.group, account.stated, account.listed
    opening, closing = stated.get(OPENING), stated.get(CLOSING)
    breaks = []
    # Banks differ in what their totals take in, so balances that the entries bear out come first.
    if opening is None or opening + listed[ALL_CREDITS] - listed[ALL_DEBITS] != closing:
        breaks = [Problem(row, None, cause) for cause in _unmet_totals(account, control_total)]
    if group.is_interim:
        breaks.append(
            Problem(group.row, None, Message("it is an interim report; ask the bank for the day's final one"))
        )
    ends = [None if minor is None else account.major(minor) for minor in (opening, closing)]
    return Statement(
        account.lines, account.currency, ends[0], ends[1], group.day, account.number, breaks=breaks
    )


def _unmet_totals(account: _Account, control_total: int | None) -> Iterator[Message]:
    found = account.stated_sum + account.listed.total()
    if control_total not in (None, found):
        yield Message(
            "the control total is {total}, but the account's amounts add up to {found}",
            total=control_total,
            found=found,
        )
    for code in ALL_CREDITS, ALL_DEBITS:
        if (stated := account.stated.get(code)) is not None and stated != account.listed[code]:
            yield values.unmet_total(
                code == ALL_CREDITS, account.major(account.listed[code]), account.major(stated)
            )
