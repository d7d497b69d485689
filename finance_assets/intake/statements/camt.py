"""ISO 20022 camt.053 and camt.054. Their versions differ in little that is read here, so one reader takes all."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from finance_assets.errors import Invalid, Problem
from finance_assets.intake import cells
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import open_text
from finance_assets.intake.statements import values
from finance_assets.intake.statements.reading import Entry, Lines, Reading, markup_bytes
from finance_assets.intake.statements.xml_records import Record, read_records
from finance_assets.messages import Message
from finance_assets.reconcile.records import Statement

MAX_FILE_MB = 128
MAX_BALANCES = 10_000
OPENING, CLOSING, INTERIM = ("OPBD", "PRCD"), ("CLBD",), ("ITBD",)
_status = cells.one_of({"BOOK": "booked", "PDNG": "pending", "INFO": "", "FUTR": ""})


class Balance(NamedTuple):
    row: int
    kind: str
    currency: str | None
    amount: Decimal
    day: date | None


def read_camt(path: Path, options: ReadOptions) -> list[Statement]:
    reading = Reading(path)
    text = open_text(*markup_bytes(path, options.encoding, MAX_FILE_MB))
    draft = _Draft(reading)
    for record in read_records(reading, text, ("Stmt", "Rpt", "Ntfctn", "Acct", "Bal", "Ntry", "TxDtls")):
        match record.parent, record.name:
            case "Ntry", "TxDtls":
                draft.add_details(record)
            case "Stmt" | "Ntfctn", "Ntry":
                draft.add_entry(record)
            case "Stmt" | "Ntfctn", "Acct":
                draft.set_account(record)
            case "Stmt", "Bal":
                draft.add_balance(record)
            case "", "Stmt" | "Ntfctn":
                draft.close(record)
                draft = _Draft(reading)
            case ("Rpt", _) | ("", "Rpt"):
                raise reading.stop(
                    record.row, Message("an interim report (camt.052) is not supported; ask for camt.053")
                )
            case _, "Ntry" | "Stmt" | "Ntfctn":
                reading.refuse(
                    record.row,
                    Message("{name} is out of place: entries go in a Stmt, side by side", name=record.name),
                )
    return reading.finish(
        Message("it is XML, but holds no camt.053, camt.054 or OFX statement; save a table as CSV or .xlsx")
    )


class _Draft:
    """One Stmt or Ntfctn element so far. An account in several currencies makes a statement of each."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.account = ""
        self.kept_in: dict[str, None] = {}  # the currencies of the account and of its opening balances
        self.breaks: list[Problem] = []
        self.lines: dict[str | None, Lines] = {}
        self.balances: list[Balance] = []
        self.details: dict[str, str] = {}
        self.payments = 0

    def set_account(self, record: Record) -> None:
        self.account = values.bank_account(_first(record.fields, "Id/IBAN", "Id/Othr/Id", "Id/BBAN", "Id"))
        if currency := self._currency(record.row, record.fields.get("Ccy")):
            self.kept_in[currency] = None

    def add_details(self, record: Record) -> None:
        """Of a batch's payments, only what they share describes the entry."""
        self.details = dict(self.details.items() & record.fields.items()) if self.payments else record.fields
        self.payments += 1

    def add_entry(self, record: Record) -> None:
        row, fields, details, payments = record.row, record.fields, self.details, self.payments
        self.details, self.payments = {}, 0
        status = _first(fields, "Sts", "Sts/Cd", "Sts/Prtry") or "BOOK"
        if self.reading.parse(row, "Sts", status, _status) != "BOOK":
            return
        written = _first(fields, "BookgDt/Dt", "BookgDt/DtTm", "BookgDt", "ValDt/Dt", "ValDt/DtTm", "ValDt")
        day = self.reading.parse(row, values.THE_ENTRYS_DATE, written, values.written_day)
        amount = self._amount(record)
        currency = self._currency(row, fields.get("Amt@Ccy"))
        if len(self.kept_in) == 1:
            [own] = self.kept_in
            if currency not in (own, None) and len(self.breaks) < values.MAX_BREAKS:
                # The label may be wrong or the figure, so the statement can be shown but not reconciled.
                cause = Message(
                    "the entry is in {currency}, and the statement in {own}", currency=currency, own=own
                )
                self.breaks.append(Problem(row, None, cause))
            currency = own
        if day and amount is not None:
            is_batch = payments > 1 or fields.get("NtryDtls/Btch/NbOfTxs", "1").lstrip("0") != "1"
            words = _reference(fields, details, is_batch), _description(fields, details, amount)
            self.lines.setdefault(currency, Lines(self.reading)).append(Entry(row, day, amount, *words))
            self.reading.check_currencies(len(self.lines))

    def add_balance(self, record: Record) -> None:
        row, fields = record.row, record.fields
        kind = _first(fields, "Tp/CdOrPrtry/Cd", "Tp/CdOrPrtry/Prtry", "Tp/Cd").upper()
        if kind in OPENING + CLOSING + INTERIM and (amount := self._amount(record)) is not None:
            day = self._stated_day(record, "Dt/Dt", "Dt/DtTm", "Dt")
            currency = self._currency(row, fields.get("Amt@Ccy"))
            self.balances.append(Balance(row, kind, currency, amount, day))
            if currency and kind in OPENING:
                self.kept_in[currency] = None
            if len(self.balances) > MAX_BALANCES:
                raise self.reading.stop(
                    row, Message("a statement has more than {most:,} balances", most=MAX_BALANCES)
                )

    def close(self, record: Record) -> None:
        currencies = list(dict.fromkeys(filter(None, [*self.kept_in, *self.lines])))
        currencies = currencies or list(dict.fromkeys(b.currency for b in self.balances if b.currency))
        if None in self.lines and (len(self.lines) > 1 or len(currencies) > 1):
            self.reading.refuse(record.row, Message("some of this statement's amounts name no currency"))
        last_day = self._stated_day(record, "FrToDt/ToDtTm", "FrToDt/ToDt")
        for currency in currencies or (None,):
            opening, closing = _ends([b for b in self.balances if b.currency in (currency, None)])
            if not closing and len(currencies) == 1:
                _, closing = _ends(self.balances)
                if closing:
                    cause = Message(
                        "the closing balance is in {currency}, and the statement in {own}",
                        currency=closing.currency,
                        own=currency,
                    )
                    self.breaks.append(Problem(closing.row, None, cause))
            self.reading.add(
                Statement(
                    self.lines.get(currency) or self.lines.get(None, ()),
                    currency,
                    opening.amount if opening else None,
                    closing.amount if closing else None,
                    (closing.day if closing else None) or last_day,
                    self.account,
                    values.description(record.fields.get("Id")),
                    self.breaks,
                    is_advice=record.name == "Ntfctn",
                )
            )

    def _amount(self, record: Record) -> Decimal | None:
        """CdtDbtInd is the direction of the entry itself, so RvslInd does not change the sign."""
        amount = self.reading.parse(record.row, "Amt", record.fields.get("Amt"), _number)
        direction = self.reading.parse(
            record.row, "CdtDbtInd", record.fields.get("CdtDbtInd"), values.direction
        )
        if amount is None or not direction:
            return None
        if amount < 0 and (direction == "CRDT" or _is_reversal(record.fields)):
            self.reading.refuse(
                record.row, Message("Amt {amount:f} is negative, so its direction is unknown", amount=amount)
            )
            return None
        return values.directed(amount, direction == "CRDT")

    def _currency(self, row: int, written: str | None) -> str | None:
        is_named = written and written != "XXX"  # the code for no currency, on an account that has several
        return self.reading.parse(row, "Ccy", written, cells.currency) if is_named else None

    def _stated_day(self, record: Record, *paths: str) -> date | None:
        written = _first(record.fields, *paths)
        return (
            self.reading.parse(record.row, Message("the date"), written, values.written_day)
            if written
            else None
        )


def _ends(balances: list[Balance]) -> tuple[Balance | None, Balance | None]:
    """The opening and the closing balance. Interim ones stand in for them between a statement's pages."""
    in_order = sorted(balances, key=lambda balance: balance.day or date.min)
    openings, closings, interim = (
        [balance for balance in in_order if balance.kind in kinds] for kinds in (OPENING, CLOSING, INTERIM)
    )
    openings = [balance for balance in openings if balance.kind == "OPBD"] or openings
    if not closings and interim:
        closings = [interim.pop()]
    closing = closings[-1] if closings else None
    return next(iter(openings + interim), None), closing


def _first(fields: dict[str, str], *paths: str) -> str:
    return next((fields[path] for path in paths if path in fields), "")


def _number(written: str) -> Decimal:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+|\d+,\d\d?)", written, re.ASCII):
        raise Invalid("is not a number such as 1234.56")
    return values.exact(Decimal(written.replace(",", ".")))


def _is_reversal(fields: dict[str, str]) -> bool:
    return fields.get("RvslInd", "").lower() in ("true", "1")


def _reference(entry: dict[str, str], details: dict[str, str], is_batch: bool) -> str:
    payment = [details.get(path) for path in ("RmtInf/Strd/CdtrRefInf/Ref", "Refs/EndToEndId", "Refs/ChqNb")]
    batch = [entry.get("NtryDtls/Btch/PmtInfId"), details.get("Refs/PmtInfId")]
    candidates = [
        *(batch + payment if is_batch else payment + batch),
        details.get("Refs/InstrId"),
        entry.get("NtryDtls/Btch/MsgId"),
        entry.get("AcctSvcrRef"),
        details.get("Refs/AcctSvcrRef"),
        details.get("Refs/TxId"),
        entry.get("NtryRef"),
    ]
    # One of several references, as when a payment settles several invoices, does not stand for the whole.
    return values.reference(*(found for found in candidates if found and "\n" not in found))


def _description(entry: dict[str, str], details: dict[str, str], amount: Decimal) -> str:
    # A payment that comes back keeps the parties that it went out with.
    is_back = _is_reversal(entry) or any(path.startswith("RtrInf/") for path in details)
    party = "Dbtr" if (amount > 0) != is_back else "Cdtr"
    name = _first(details, f"RltdPties/{party}/Nm", f"RltdPties/{party}/Pty/Nm")
    words = _first(details, "RmtInf/Ustrd", "RmtInf/Strd/AddtlRmtInf", "AddtlTxInf")
    return values.description(name, words or entry.get("AddtlNtryInf"))
