"""OFX 1 and 2, for bank and card accounts. Banks mix SGML and XML, so both are read as a run of tags."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from finance_assets.intake import cells
from finance_assets.intake.notation import Notation, number_readings
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import values
from finance_assets.intake.statements.labels import Label, is_also_a_name, label_of
from finance_assets.intake.statements.reading import Entry, Lines, Reading, markup_bytes
from finance_assets.messages import Message
from finance_assets.notices import notice
from finance_assets.reconcile.records import Statement

MAX_FILE_MB = 20
MAX_VALUE_CHARS = 10_000
STATEMENTS = {"STMTRS", "CCSTMTRS"}
OTHER_STATEMENTS = {"INVSTMTRS", "LOANSTMTRS"}
ENDS_STATEMENT = {f"/{tag}" for tag in (*STATEMENTS, "STMTTRNRS", "CCSTMTTRNRS", "OFX")}
ENDS_ENTRY = {"STMTTRN", "/STMTTRN", "/BANKTRANLIST", "LEDGERBAL", "STMTTRNP", *STATEMENTS, *ENDS_STATEMENT}
# Aggregates that reuse the names of others' elements. The last is a pending entry.
GROUPS = {
    "LEDGERBAL",
    "AVAILBAL",
    "BALLIST",
    "CURRENCY",
    "ORIGCURRENCY",
    "BANKACCTTO",
    "CCACCTTO",
    "STMTTRNP",
}
GROUPED = {"BALAMT", "DTASOF", "CURSYM", "ACCTID"}
ENTRY_FIELDS = {
    "TRNTYPE", "DTPOSTED", "DTUSER", "DTAVAIL", "TRNAMT", "FITID", "CORRECTFITID", "CORRECTACTION",
    "CHECKNUM", "REFNUM", "NAME", "EXTDNAME", "MEMO", "CURRENCY/CURSYM",
}  # fmt: skip
STATEMENT_FIELDS = {"CURDEF", "ACCTID", "DTEND", "LEDGERBAL/BALAMT", "LEDGERBAL/DTASOF"}

# A comment or CDATA that is never closed runs to the end, so that no part of the file is searched twice.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<verbatim>.*?)(?:\]\]>|\Z)"
    r"|<(?P<slash>/?)(?:\w+:)?(?P<tag>[A-Z][\w.]*)(?:\s+[\w:]+\s*=[^<>]*)?\s*(?P<empty>/?)>",
    re.DOTALL | re.IGNORECASE | re.ASCII,
)
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_action = cells.one_of({"REPLACE": "", "DELETE": ""})


@dataclass
class _Aggregate:
    row: int
    fields: dict[str, str] = field(default_factory=dict)


def read_ofx(path: Path, options: ReadOptions) -> list[Statement]:
    reading = Reading(path)
    data, encoding = markup_bytes(path, options.encoding, MAX_FILE_MB)
    text = data.decode(encoding)
    del data
    marks = Notation(number_readings, "--decimal", options.decimal)
    marks.learn(value for _, tag, value in _tags(text) if tag in ("TRNAMT", "BALAMT"))
    draft: _Draft | None = None
    entry: _Aggregate | None = None
    group = ""
    for row, tag, value in _tags(text):
        if draft and entry and tag in ENDS_ENTRY:
            draft.add_entry(entry)
            entry = None
        if draft and (tag in ENDS_STATEMENT or tag in STATEMENTS):
            draft.close()
            draft = None
        if tag in GROUPS:
            is_of_a_pending_entry = group == "STMTTRNP" and "CURRENCY" in tag
            group = group if is_of_a_pending_entry else tag
        elif tag in ENDS_ENTRY or tag == f"/{group}":
            group = ""
        name = f"{group}/{tag}" if group and (tag in GROUPED or group == "STMTTRNP") else tag
        if tag in OTHER_STATEMENTS:
            raise reading.stop(
                row, Message("it has an investment or loan statement; download the bank account alone")
            )
        elif tag in STATEMENTS:
            draft = _Draft(reading, marks, _Aggregate(row))
        elif tag == "STMTTRN" and draft:
            entry = _Aggregate(row)
        elif tag == "SEVERITY" and value.upper() == "ERROR":
            reading.refuse(
                row, Message("the bank reports an error in place of a statement; download it again")
            )
        elif entry and name in ENTRY_FIELDS:
            _set(reading, entry, row, name, value)
        elif name == "TRNAMT":
            reading.refuse(row, Message("TRNAMT is outside an entry (STMTTRN) of a bank or card statement"))
        elif draft and name in STATEMENT_FIELDS:
            _set(reading, draft.head, row, name, value)
    if draft:
        reading.refuse(
            draft.head.row, Message("this statement does not end: the file is cut short; download it again")
        )
    return reading.finish(Message("it is OFX, but holds no bank or card statement"))


def _tags(text: str) -> Iterator[tuple[int, str, str]]:
    """Each tag's line, its name in capitals, after a slash if it closes, and the text that follows it."""
    line_break = "\n" if "\n" in text else "\r"
    row, counted, end, tag, value = 1, 0, 0, "", ""
    for found in _MARKUP.finditer(text):
        plain = _ENTITY.sub(
            lambda entity: html.unescape(entity[0]), text[end : found.start()][:MAX_VALUE_CHARS]
        )
        value, end = (value + plain + (found["verbatim"] or ""))[:MAX_VALUE_CHARS], found.end()
        if found["tag"]:
            yield row, tag, value.strip()
            row, counted = row + text.count(line_break, counted, end), end
            tag, value = ("/" if found["slash"] or found["empty"] else "") + found["tag"].upper(), ""
    yield row, tag, ""


def _set(reading: Reading, aggregate: _Aggregate, row: int, name: str, value: str) -> None:
    if name in ("TRNAMT", "LEDGERBAL/BALAMT") and name in aggregate.fields:
        reading.refuse(row, Message("{name} is given twice; a tag above it is missing or damaged", name=name))
    if value:
        aggregate.fields.setdefault(name, value)


class _Draft:
    """One statement so far. Its entries are held to its end, since a later one may correct them."""

    def __init__(self, reading: Reading, marks: Notation[Decimal], head: _Aggregate) -> None:
        self.reading, self.marks, self.head = reading, marks, head
        self.entries: list[Entry | None] = []
        self.positions: dict[str, int | None] = {}  # by FITID; None for one that the bank used twice
        self.openings: list[tuple[date, Decimal]] = []
        self.labels: list[tuple[int, str]] = []  # the rows that have an amount and are no entries
        self.unsigned = values.UnsignedDebits()

    def add_entry(self, aggregate: _Aggregate) -> None:
        row, get = aggregate.row, aggregate.fields.get
        kind = get("TRNTYPE", "").upper()
        if kind == "HOLD" or (get("CORRECTFITID") and self._correct(aggregate) != "REPLACE"):
            return
        words = values.description(get("EXTDNAME") or get("NAME"), get("MEMO"))
        if (label := label_of(words)) and not is_also_a_name(get("NAME") or words):
            self._add_label(aggregate, label, words)
            return
        day = self.reading.parse(
            row, "DTPOSTED", get("DTPOSTED") or get("DTAVAIL") or get("DTUSER"), values.written_day
        )
        amount = self.reading.parse(row, "TRNAMT", get("TRNAMT"), self._amount)
        # Under ORIGCURRENCY the amount is already converted. Under CURRENCY it is not.
        if symbol := get("CURRENCY/CURSYM"):
            own = self.head.fields.setdefault("CURDEF", symbol)
            if own.upper() != symbol.upper():
                self.reading.refuse(
                    row,
                    Message(
                        "the amount is in {symbol}, and what the bank booked in {own} is not given; "
                        "download the statement in another format",
                        symbol=cells.show(symbol),
                        own=cells.show(own),
                    ),
                )
        if day and amount is not None:
            self.unsigned.note(row, amount, "DBIT" if kind == "CHECK" else values.direction_if_any(kind))
            if key := get("FITID"):
                self.positions[key] = None if key in self.positions else len(self.entries)
            reference = values.reference(get("CHECKNUM"), get("REFNUM"), key)
            self.entries.append(Entry(row, day, amount, reference, words))

    def _add_label(self, aggregate: _Aggregate, label: Label, words: str) -> None:
        """Such a row may have no real date, and a zero in place of its figure."""
        row, get = aggregate.row, aggregate.fields.get
        amount = self.reading.parse(row, "TRNAMT", get("TRNAMT") or "0", self._amount)
        if amount and label == "opening" and (day := _stated_day(get("DTPOSTED"))):
            self.openings.append((day, amount))
        if amount:
            self.labels.append((row, words))

    def _correct(self, aggregate: _Aggregate) -> str | None:
        """Takes out the entry that this one corrects, and says what becomes of this one."""
        row, fields, key = aggregate.row, aggregate.fields, aggregate.fields["CORRECTFITID"]
        action = self.reading.parse(row, "CORRECTACTION", fields.get("CORRECTACTION"), _action)
        if (position := self.positions.pop(key, None)) is not None:
            self.entries[position] = None
        else:
            cause = Message(
                "it corrects {key}, which is not the FITID of one entry above it; "
                "download a period that has both, or another format",
                key=cells.show(key),
            )
            self.reading.refuse(row, cause)
        return action

    def close(self) -> None:
        row, get = self.head.row, self.head.fields.get
        if self.unsigned.row:
            cause = Message(
                "a debit is positive and no payment is negative, so the signs cannot be trusted; "
                "download the statement in another format"
            )
            self.reading.refuse(self.unsigned.row, cause)
        currency = self.reading.parse(row, "CURDEF", get("CURDEF"), cells.currency) if get("CURDEF") else None
        balance = get("LEDGERBAL/BALAMT")
        closing = self.reading.parse(row, "BALAMT", balance, self._amount) if balance else None
        last_day = _stated_day(get("DTEND"))
        as_of = _stated_day(get("LEDGERBAL/DTASOF")) if balance else None
        if last_day and as_of and as_of - last_day > timedelta(days=1):
            notice(
                self.reading.path,
                Message(
                    "the balance is of {as_of}, but entries are listed to {last_day}",
                    as_of=as_of,
                    last_day=last_day,
                ),
            )
        lines = Lines(self.reading)
        entries = self._booked(closing)
        for entry in entries:
            lines.append(entry)
        if self.labels:
            first, words = min(self.labels)
            said = Message(
                "balances and totals among the entries, not read as entries: {count:,}, from {words} on row {row}",
                count=len(self.labels),
                words=cells.show(words),
                row=first,
            )
            notice(self.reading.path, said)
        account = values.bank_account(get("ACCTID", ""))
        self.reading.add(
            Statement(lines, currency, self._opening(entries), closing, as_of or last_day, account)
        )

    def _booked(self, closing: Decimal | None) -> list[Entry]:
        """A last row named Total or New Balance is a payment to that shop, unless its amount says otherwise."""
        entries = list(filter(None, self.entries))
        if len(entries) > 2 and is_also_a_name(entries[-1].description):
            *others, last = entries
            if last.amount in (closing, sum(entry.amount for entry in others)):
                self.labels.append((last.row, last.description))
                return others
        return entries

    def _opening(self, entries: list[Entry]) -> Decimal | None:
        """The earliest opening row, if no entry is earlier still."""
        if not self.openings:
            return None
        day, amount = min(self.openings, key=lambda opening: opening[0])
        return amount if all(entry.day >= day for entry in entries) else None

    def _amount(self, written: str) -> Decimal:
        """Either mark may be the decimal one, and some banks use one for entries and the other for balances."""
        readings = number_readings(written)
        if len(readings) == 1 or (not self.marks.convention and "," not in written):
            return values.exact(readings.get("point") or readings.get("comma") or Decimal(0))
        return values.exact(self.marks.parse(written))


def _stated_day(written: str | None) -> date | None:
    """Banks fill the dates that they do not know with zeros."""
    try:
        return values.written_day(written or "")
    except ValueError:
        return None
