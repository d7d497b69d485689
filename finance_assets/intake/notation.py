"""Numbers and dates, which can be written in two ways that look alike: 1.000, 03/04/2024.

Each value has its possible readings, by convention. A value with a single reading shows which
convention its file follows, and that settles the values that have two.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from finance_assets import currencies
from finance_assets.errors import Invalid
from finance_assets.intake.cells import Cell, fold, show
from finance_assets.messages import Message, Remedy

T = TypeVar("T")


class Notation(Generic[T]):
    """The convention of one file: the one chosen by option, or else the first that a value proves."""

    def __init__(self, readings: Callable[[Cell], dict[str, T]], option: str, chosen: str | None) -> None:
        self.readings = readings
        self.option = option
        self.convention = chosen
        # What is said of a value that follows the other convention.
        self.mismatch = Message(
            "is not written in the way that the file is read",
            option=option,
            remedy=Remedy(
                "correct it, or say how with {option}",
                desk="correct it, or say how under “Where the file does not say”",
            ),
        )

    def learn(self, cells: Iterable[Cell]) -> None:
        if self.convention:
            return
        for cell in cells:
            with suppress(ValueError):
                if len(readings := self.readings(cell)) == 1:
                    [self.convention] = readings
                    self.mismatch = Message(
                        "is not written like {example} in the same file; write them all one way",
                        example=show(cell),
                    )
                    return

    def parse(self, cell: Cell) -> T:
        readings = self.readings(cell)
        if self.convention in readings:
            return readings[self.convention]
        if self.convention:
            raise Invalid(self.mismatch)
        first, *others = readings.values()
        if any(other != first for other in others):
            ways = " or ".join(f"{self.option} {name} for {value}" for name, value in readings.items())
            raise Invalid(
                "is ambiguous",
                ways=ways,
                remedy=Remedy(
                    "give {ways}", desk="say how it is written under “Where the file does not say”"
                ),
            )
        return first


# The typographic minus and apostrophe, no-break and thin spaces, and full-width forms.
_LOOK_ALIKES = str.maketrans("\u2212\u2019\u00a0\u2009\u202f", "-'   ") | {
    wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)
}
MAX_DIGITS = 28  # what Decimal's default context computes with exactly
PLAIN = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,2})?")
_SIGNED = re.compile(r"\((?P<a>.+)\)|-(?P<b>.+)|(?P<c>.+)-|\+?(?P<positive>.+)", re.DOTALL)
_MARKS = {"point": (".", ","), "comma": (",", ".")}
_NUMBER = {
    name: re.compile(
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|\d+|(?=[{mark}]))"
        rf"(?:[{mark}](?P<fraction>\d+))?(?P<power>[eE][-+]?\d{{1,2}})?",
        re.ASCII,
    )
    for name, (mark, thousands) in _MARKS.items()
}


def number_readings(cell: Cell) -> dict[str, Decimal]:
    if isinstance(cell, Decimal):
        return dict.fromkeys(_MARKS, cell)
    written = str(cell)
    if plain := PLAIN.fullmatch(written):  # nearly every amount, so worth a short way
        return {"point": Decimal(written)} if plain[1] else dict.fromkeys(_MARKS, Decimal(written))
    written = re.sub(r"^([-+(]?) ?\$|\$$", r"\1", written.translate(_LOOK_ALIKES)).strip()
    if written == "-":  # zero, in a spreadsheet's accounting format
        return dict.fromkeys(_MARKS, Decimal(0))
    readings = {}
    if signed := _SIGNED.fullmatch(written):
        sign = "" if signed["positive"] else "-"
        digits = signed[signed.lastindex or 0].strip()
        for name, pattern in _NUMBER.items():
            match = pattern.fullmatch(digits)
            if match and (not match["power"] or match["whole"].isdigit()):
                readings[name] = _number(sign, **match.groupdict(""))
    if not readings:
        raise Invalid("is not a number")
    return readings


def reads(readings: Callable[[Cell], object], cell: Cell) -> bool:
    try:
        return bool(readings(cell))
    except ValueError:
        return False


# `$` and `¥` each stand for several.
_SYMBOLS = {"€": "EUR", "£": "GBP", "R$": "BRL", "US$": "USD", "₹": "INR"}
_CURRENCY = "|".join(["[A-Z]{3}", *map(re.escape, _SYMBOLS)])
_MARKED = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<digits>[-+$ ]*[\d.,' ]*\d-?) ?(?P<after>{_CURRENCY})?"
    r"(?P<close>\)?) ?(?P<side>CR|DR|DB|C|D)?\.?"
)


@lru_cache(maxsize=1024)
def currency_named(written: str) -> str | None:
    """The currency of a symbol, or of a code in capitals."""
    is_code = len(written) == 3 and written.isalpha() and written in currencies.minor_units()
    return written if is_code else _SYMBOLS.get(written)


class Marked(NamedTuple):
    number: Cell
    currency: str | None = None
    # CR or DR.
    side: str | None = None


def without_marks(cell: Cell) -> Marked:
    """An amount such as `1.500,00 €` or `400.00 DR`, apart from what is written beside it."""
    if not isinstance(cell, str) or PLAIN.fullmatch(cell):
        return Marked(cell)
    found = _MARKED.fullmatch(cell[:100].translate(_LOOK_ALIKES).upper())
    if not found or (found["before"] and found["after"]):
        return Marked(cell)
    symbol, side = found["before"] or found["after"], found["side"]
    currency = symbol and currency_named(symbol)
    if not (currency if symbol else side):
        return Marked(cell)
    if side:
        side = "CR" if side.startswith("C") else "DR"
    return Marked(found["sign"] + found["digits"] + found["close"], currency, side)


def _number(sign: str, whole: str, fraction: str, power: str) -> Decimal:
    whole = re.sub(r"\D", "", whole)
    if len(whole + fraction) > MAX_DIGITS:
        raise Invalid("has more than {most} digits", most=MAX_DIGITS)
    if power and int(power[1:]) > len(fraction):  # a spreadsheet saves 123456789012 as 1.23457E+11
        raise Invalid("may have lost its last digits; write the number in full")
    return Decimal(f"{sign}{whole}.{fraction}{power}")


_MONTH_NAMES = (
    "january enero", "february febrero", "march marzo", "april abril", "may mayo", "june junio",
    "july julio", "august agosto", "september septiembre setiembre", "october octubre",
    "november noviembre", "december diciembre",
)  # fmt: skip
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
}
_TIME = re.compile(
    r"(?:T|,? +)(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?[ap]\.? ?m\.?)?"
    r"(?P<zone> ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?$",
    re.IGNORECASE,
)
_NOT_A_DATE = Message("is not a date such as 2024-12-31")


def date_readings(cell: Cell, as_written: bool = False) -> dict[str, date]:
    """With `as_written`, an instant is on the day that it shows, whatever its zone."""
    if isinstance(cell, date):
        return {"dmy": cell, "mdy": cell}
    written = str(cell).translate(_LOOK_ALIKES)
    if time := _TIME.search(written):
        if time["zone"] and time["clock"].strip("0:.,") and not as_written:
            raise Invalid("is an instant, whose day depends on the time zone; give the date alone")
        written = written[: time.start()]
    if re.fullmatch(r"\d{5}([.,]\d+)?", written):  # counted from 1900 or from 1904: the file does not say
        raise Invalid("looks like a spreadsheet's day number; format the column as dates")
    readings = {}
    for order, (year, month, day) in _date_parts(written).items():
        with suppress(ValueError, OverflowError):
            full_year = with_century(int(year)) if len(year) == 2 else int(year)
            if len(year) in (2, 4) and full_year >= 1900:
                readings[order] = date(full_year, int(month), int(day))
    if not readings:
        raise Invalid(_NOT_A_DATE)
    return readings


def with_century(year: int) -> int:
    return year + (2000 if year < 70 else 1900)


def _date_parts(written: str) -> dict[str, tuple[str, str, str]]:
    """Year, month and day under each order."""
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", written)
    words = compact.groups() if compact else re.split(r"[-/., ]+", written.lower())
    parts = [word for word in words if word not in ("", "de", "del")]
    if len(parts) != 3:
        raise Invalid(_NOT_A_DATE)
    first, second, third = (str(_MONTHS.get(fold(part), part)) for part in parts)
    if third != parts[2]:
        raise Invalid(_NOT_A_DATE)
    day_first, month_first = (third, second, first), (third, first, second)
    if len(first) == 4:
        day_first = month_first = (first, second, third)
    elif first != parts[0]:
        day_first = month_first
    elif second != parts[1]:
        month_first = day_first
    return {"dmy": day_first, "mdy": month_first}
