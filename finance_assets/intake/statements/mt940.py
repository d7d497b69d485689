"""SWIFT MT940. Each page, with its own two balances, is a statement."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from finance_assets.errors import Invalid
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import LEGACY, all_bytes, decode, text_lines
from finance_assets.intake.statements import values
from finance_assets.intake.statements.mt940_details import read_details
from finance_assets.intake.statements.reading import Entry, Lines, Reading
from finance_assets.messages import Message
from finance_assets.reconcile.records import Statement

MAX_FILE_MB = 128
MAX_FIELD_LINES = 1_000
MAX_LINE_CHARS = 10_000
DOS_CODE_PAGE = "cp852"  # still written by Central European banks; it has the German letters too
THE_ENTRY = Message("the entry")
NO_CLOSING = Message(
    "this statement has no closing balance (:62F:): it is cut short, or an interim report (MT942)"
)

_TAG = re.compile(r"\s*:(\d\d[A-Z]?|NS):")
_ENVELOPE = re.compile(r"^.*\{4:|[\x00-\x08\x1a\ufeff]")
# Free text may wrap so that a line starts like a tag, as in 12:20:45. Only these can end it.
_ENDS_TEXT = re.compile(r"6[0-2][FM]?|86|NS")
_STRAY_ENTRY = re.compile(r"61:\s*\d{6}[\d ]*R?[CD]", re.IGNORECASE)
_AMOUNT = r"(?P<amount>\d*,\d+|\d+,|\d+\.\d\d?|\d+(?![A-EG-MO-RT-Z]))"
_BALANCE = re.compile(
    rf"(?P<mark>[CD]) ?(?P<day>\d{{6}}) ?(?P<currency>[A-Z]{{3}})? *{_AMOUNT}\s*(-\}}.*)?",
    re.ASCII | re.IGNORECASE,
)
_ENTRY = re.compile(
    r"(?P<value_day>\d{6})(?:(?:\d\d)?(?P<booking_day>\d{4}))?\s*(?P<mark>[RE]?[CD])[A-Z]?\s*"
    rf"{_AMOUNT}(?:\s?[A-Z][A-Z0-9 ]{{0,3}}|\Z)(?P<references>.*)(?P<supplement>(?s:.*))",
    re.ASCII | re.IGNORECASE,
)
# A reversed credit takes money out. EC and ED are expected, not booked.
_SIGNS = {"C": 1, "D": -1, "RC": -1, "RD": 1}


class Field(NamedTuple):
    row: int
    tag: str
    lines: list[str]


class Balance(NamedTuple):
    day: date
    currency: str | None
    amount: Decimal


@dataclass
class _Page:
    row: int
    lines: Lines
    account: str = ""
    names: dict[str, str] = field(default_factory=dict)
    opening: Balance | None = None
    started: bool = False


def read_mt940(path: Path, options: ReadOptions) -> list[Statement]:
    reading, data = Reading(path), all_bytes(path, MAX_FILE_MB)
    _, encoding = decode(path, data, options.encoding, [*LEGACY, DOS_CODE_PAGE])
    page, account = None, ""
    for (row, tag, lines), details in _with_details(
        reading, _fields(reading, text_lines(path, data, encoding))
    ):
        if tag not in ("20", "25", "28", "60", "61", "62"):
            continue
        if page and page.started and tag in ("20", "60"):
            reading.refuse(page.row, NO_CLOSING)
            page = None
        page = page or _Page(row, Lines(reading), "" if tag == "20" else account)
        page.started |= tag in ("60", "61")
        first = lines[0].strip()
        if tag == "25":
            page.account = account = values.bank_account(first)
        elif tag == "60":
            page.opening = reading.parse(row, values.THE_OPENING_BALANCE, first, _balance)
        elif tag == "61":
            _add_entry(reading, page.lines, row, "\n".join(lines).strip(), details)
        elif tag == "62":
            _close(reading, page, row, first)
            page = None
        else:
            page.names[tag] = first
    if page:
        reading.refuse(page.row, NO_CLOSING)
    return reading.finish(Message("it holds no MT940 statement"))


def _fields(reading: Reading, text: Iterable[str]) -> Iterator[Field]:
    """Tags lose their letter: 60F and 60M are both 60."""
    current, among_entries = Field(0, "", []), False
    for row, line in _lines(text):
        if len(line) > MAX_LINE_CHARS:
            raise reading.stop(row, Message("it is longer than {most:,} characters", most=MAX_LINE_CHARS))
        found = _TAG.match(line)
        if found and (not among_entries or _ENDS_TEXT.fullmatch(found[1])):
            yield current
            current, line = Field(row, found[1][:2], []), line[found.end() :]
            among_entries = current.tag == "61" or (among_entries and current.tag in ("86", "NS"))
        if _STRAY_ENTRY.search(line):
            reading.refuse(row, Message("an entry must start its line, with :61:"))
        if line.strip() or not current.lines:
            _extend(reading, current, current.lines, [line])
    yield current


def _lines(text: Iterable[str]) -> Iterator[tuple[int, str]]:
    wrapped = ""
    for row, written in enumerate(text, 1):
        for line in _ENVELOPE.sub("", written.rstrip("\r\n")).split("@@"):  # an old German line break
            if line == ":":  # a tag that was wrapped after its first character
                wrapped = line
            else:
                yield row, line if line.startswith(":") else wrapped + line
                wrapped = ""


def _with_details(reading: Reading, fields: Iterable[Field]) -> Iterator[tuple[Field, list[str]]]:
    """Each field, with the lines of free text that follow it."""
    last = Field(0, "", [])
    details: list[str] = []
    for current in fields:
        if current.tag == "86":
            _extend(reading, current, details, current.lines)
        elif current.tag == "NS":  # each line starts with a two-digit code
            _extend(reading, current, details, [line[2:] for line in current.lines])
        else:
            yield last, details
            last, details = current, []
    yield last, details


def _extend(reading: Reading, current: Field, lines: list[str], more: list[str]) -> None:
    lines += more
    if len(lines) > MAX_FIELD_LINES:
        raise reading.stop(
            current.row, Message("a field runs over more than {most:,} lines", most=MAX_FIELD_LINES)
        )


def _add_entry(reading: Reading, lines: Lines, row: int, written: str, details: list[str]) -> None:
    if entry := reading.parse(row, THE_ENTRY, written, lambda written: _entry(row, written, details)):
        lines.append(entry)


def _entry(row: int, written: str, details: list[str]) -> Entry | None:
    if not (found := _ENTRY.fullmatch(written)):
        raise Invalid("is not a date, C or D, an amount and a type, as in 241231C1234,56NTRF")
    if not (sign := _SIGNS.get(found["mark"].upper())):
        return None
    own, _, banks = found["references"].partition("//")
    own, _, name = own.strip().partition("  ")  # some pad the reference, and add the other party
    stated, words = read_details(details)
    return Entry(
        row,
        _booking_day(values.short_day(found["value_day"]), found["booking_day"]),
        sign * _amount(found),
        values.reference(*stated, own, banks),
        values.description(name, *words) or values.description(found["supplement"]),
    )


def _close(reading: Reading, page: _Page, row: int, written: str) -> None:
    if not (closing := reading.parse(row, values.THE_CLOSING_BALANCE, written, _balance)):
        return
    opening = page.opening
    currency = (opening.currency if opening else None) or closing.currency
    if closing.currency not in (currency, None):
        reading.refuse(
            row,
            Message(
                "the closing balance is in {closing}, and the opening one in {currency}",
                closing=closing.currency,
                currency=currency,
            ),
        )
    ends = opening.amount if opening else None, closing.amount
    name = values.description(" ".join(page.names.values()))
    reading.add(Statement(page.lines, currency, *ends, closing.day, page.account, name))


def _balance(written: str) -> Balance:
    if not (found := _BALANCE.fullmatch(written)):
        raise Invalid("is not C or D, a date, a currency and an amount, as in C241231EUR1234,56")
    currency = found["currency"].upper() if found["currency"] else None
    return Balance(values.short_day(found["day"]), currency, _SIGNS[found["mark"].upper()] * _amount(found))


def _amount(found: re.Match[str]) -> Decimal:
    return values.exact(Decimal(found["amount"].replace(",", ".")))


def _booking_day(value_day: date, digits: str | None) -> date:
    """It comes without its year, which is the one that brings it nearest to the value date."""
    if not digits or digits == "0000":
        return value_day
    years = (value_day.year + step for step in (0, -1, 1))
    days = (values.bank_day(year, int(digits[:2]), int(digits[2:])) for year in years)
    return min(days, key=lambda day: abs(day - value_day))
