"""What an amount, a reference and a description are, in every format."""

import re
import unicodedata
from calendar import isleap
from datetime import date
from decimal import Decimal

from finance_assets.errors import Invalid
from finance_assets.intake.cells import CONTROL, Cell, one_of
from finance_assets.intake.notation import with_century
from finance_assets.messages import Message, Remedy
from finance_assets.reconcile.records import LINES

AMOUNT = LINES.field("amount").type
MAX_BREAKS = 1_000
MAX_DESCRIPTION_CHARS = 500
MAX_REFERENCE_CHARS = 500
# What banks write where a reference is required and there is none. Matched without regard to case.
PLACEHOLDER = r"^(?:NOT ?PROVIDED|NON? ?REF|NOT ?AVAILABLE|NONE|NULL|N/A|N|[EKMP]REF\+?|MARF|0+|-+)$"
THE_AMOUNT, THE_ENTRYS_DATE = Message("the amount"), Message("the entry's date")
THE_OPENING_BALANCE, THE_CLOSING_BALANCE = Message("the opening balance"), Message("the closing balance")
UNSIGNED_TYPE = Message(
    "no amount is negative, and this may be money out",
    remedy=Remedy(
        "give --column direction=HEADING, or --ignore HEADING",
        desk="under “Its columns”, say that it is the direction, or that it does not matter",
    ),
)
NEGATIVE_CREDIT = Message("a negative amount is marked as a credit, so its direction is unknown")

_LIMIT, _STEP = 10 ** (AMOUNT.precision - AMOUNT.scale), Decimal(10) ** -AMOUNT.scale
_PLACEHOLDER, _CONTROL = re.compile(PLACEHOLDER, re.IGNORECASE), re.compile(CONTROL)


def exact(amount: Decimal) -> Decimal:
    if amount.copy_abs() >= _LIMIT:
        raise Invalid(
            "has more than {digits} digits before its decimals", digits=AMOUNT.precision - AMOUNT.scale
        )
    if (fitted := amount.quantize(_STEP)) != amount:
        raise Invalid("has more than {decimals} decimals", decimals=AMOUNT.scale)
    return fitted if amount.compare_total_mag(fitted) < 0 else amount  # whichever has fewer decimals


# Money in or out, as the bank sees it.
direction = one_of(
    {"CRDT": "c cr credit crédito abono haber in", "DBIT": "d dr db debit débito cargo debe out"}
)


def direction_if_any(kind: Cell) -> str | None:
    """For a kind of entry, which may be a direction or anything else."""
    try:
        return direction(kind)
    except ValueError:
        return None


def directed(amount: Decimal, is_credit: bool) -> Decimal:
    """An amount with a mark beside it. Some banks sign their debits as well."""
    if is_credit and amount < 0:
        raise Invalid(NEGATIVE_CREDIT)
    return amount if is_credit else -abs(amount)


def unmet_total(is_credit: bool, listed: Decimal, stated: Decimal) -> Message:
    return Message(
        "the credits add up to {listed:f}, but the bank's total is {stated:f}"
        if is_credit
        else "the debits add up to {listed:f}, but the bank's total is {stated:f}",
        listed=listed,
        stated=stated,
    )


def tidy(words: str) -> str:
    if not (words.isascii() and words.isprintable()):
        words = unicodedata.normalize("NFC", _CONTROL.sub(" ", words))
    return " ".join(words.split())


def reference(*candidates: str | None) -> str:
    """The first that is one."""
    for candidate in candidates:
        if candidate and (words := tidy(candidate)) and not _PLACEHOLDER.match(words):
            return words[:MAX_REFERENCE_CHARS]
    return ""


def description(*parts: str | None) -> str:
    """The parts in order, without those that another repeats."""
    if len(parts) == 1:
        return tidy(parts[0] or "")[:MAX_DESCRIPTION_CHARS].strip()
    tidied = list(dict.fromkeys(tidy(part) for part in parts if part))
    kept = [
        part for part in tidied if not any(part != other and f" {part}" in f" {other}" for other in tidied)
    ]
    return " ".join(kept)[:MAX_DESCRIPTION_CHARS].strip()


def bank_account(written: str) -> str:
    return tidy(written).replace(" ", "").upper()[:MAX_REFERENCE_CHARS]


def bank_day(year: int, month: int, day: int) -> date:
    """Banks that count 30 days to every month date interest on 30 February, which is that month's end."""
    if month == 2 and day in (29, 30):
        day = 29 if isleap(year) else 28
    if year >= 1900:
        try:
            return date(year, month, day)
        except ValueError:
            pass
    raise Invalid("has a date that does not exist")


def short_day(written: str) -> date:
    if not re.fullmatch(r"\d{6}", written, re.ASCII):
        raise Invalid("is not a date such as 241231")
    return bank_day(with_century(int(written[:2])), int(written[2:4]), int(written[4:]))


def written_day(written: str) -> date:
    """The day as the bank wrote it, whatever time and zone follow."""
    if not (found := re.fullmatch(r"(\d{4})-?(\d\d)-?(\d\d)([\d TZ.:\[+-].*)?", written, re.ASCII)):
        raise Invalid("is not a date such as 2024-12-31")
    return bank_day(*map(int, found.groups()[:3]))


class UnsignedDebits:
    """Notices a file that calls entries debits, yet signs no payment: its signs cannot be trusted."""

    def __init__(self) -> None:
        self._first: int | None = None
        self._signed = False

    def note(self, row: int, amount: Decimal, direction: str | None) -> None:
        if amount > 0 and direction == "DBIT":
            self._first = self._first or row
        self._signed |= amount < 0 and direction != "CRDT"

    @property
    def row(self) -> int | None:
        return None if self._signed else self._first
