"""One cell to one value. A parser raises `Invalid` with the words that follow the cell in a message."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from finance_assets import cards
from finance_assets.errors import Invalid
from finance_assets.messages import Message, verbatim
from finance_assets.parties import tax_ids

MAX_TEXT_CHARS = 10_000
CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
_CONTROL = re.compile(CONTROL)
_SPREADSHEET_ERROR = re.compile(r"#(N/[AD]|[¡¿]?[A-Z/0]+[!?])")


@dataclass(frozen=True)
class Unreadable:
    """A workbook's cell that is wrong whatever its column expects."""

    shown: str
    cause: Message

    def __str__(self) -> str:
        return self.shown


# Text is stripped, and empty when the cell is. Only workbooks hold the other types.
Cell = str | Decimal | date | Unreadable


def show(cell: object) -> str:
    """A value as a message quotes it: short, with control characters spelt out and card numbers masked."""
    written = cards.masked(str(cell))
    return repr(written if len(written) <= 60 else written[:57] + "...")


def fault_of(error: Exception) -> Message:
    """Ours in the reader's language, and a library's as it is."""
    return error.message if isinstance(error, Invalid) else verbatim(str(error)[:200])


def said_of(cell: object, fault: Message, is_personal: bool = False) -> Message:
    """The cell and what is wrong with it. One that may be about a person is not quoted."""
    if is_personal:
        return Message("it {fault}", fault=fault)
    return Message("{cell} {fault}", cell=show(cell), fault=fault)


def fold(words: object) -> str:
    """Words without their case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(words)).casefold()))


def text(cell: Cell) -> str:
    if not isinstance(cell, str):
        return str(cell)
    if len(cell) > MAX_TEXT_CHARS:
        raise Invalid("is longer than {most:,} characters", most=MAX_TEXT_CHARS)
    if cell.isascii() and cell.isprintable():
        return cell
    if _CONTROL.search(cell):
        raise Invalid("holds a control character")
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")


def code(cell: Cell) -> str:
    """An identifier. A spreadsheet that took 1.10 or 1-10 for a number or a date has changed it."""
    if isinstance(cell, date) or (isinstance(cell, Decimal) and cell != int(cell)):
        raise Invalid("is stored as a date or a fraction; format the column as text and type it again")
    written = text(cell)
    if _SPREADSHEET_ERROR.fullmatch(written):
        raise Invalid("is a spreadsheet error")
    if not written.isprintable():
        raise Invalid("holds a line break, a tab or an invisible character")
    return written


def _without_card(written: str) -> str:
    if cards.has_card_number(written):
        raise Invalid("holds a card number; keep only its last four digits")
    return written


def ledger_text(cell: Cell) -> str:
    """Text that will reach the locked archive."""
    return _without_card(text(cell))


def ledger_code(cell: Cell) -> str:
    return _without_card(code(cell))


def tax_id(cell: Cell) -> str:
    tax_ids.normalised(written := code(cell))
    return written


def pseudonym(cell: Cell) -> int:
    try:
        return whole_number(cell)
    except ValueError:
        raise Invalid(
            "is not a party's number, in plain digits; names stay out of the books, "
            "and a tax id goes under tax_id"
        ) from None


def currency(cell: Cell) -> str:
    if not re.fullmatch("[A-Za-z]{3}", str(cell)):
        raise Invalid("is not a three-letter currency code such as USD")
    return str(cell).upper()


def whole_number(cell: Cell) -> int:
    # 7.0 is how data frames write 7, but 7.000 may be seven thousand.
    match = re.fullmatch(r"([0-9]{1,19})(?:[.,]00?)?", str(cell))
    if not match or int(match[1]) >= 2**63:
        raise Invalid("is not a whole number from 0 to 2^63 - 1, in plain digits")
    return int(match[1])


def one_of(spellings: Mapping[str, str]) -> Callable[[Cell], str]:
    """A parser for keywords, given each one's other spellings, separated by spaces."""
    known = {fold(word): key for key, others in spellings.items() for word in (key, *others.split())}

    def parse(cell: Cell) -> str:
        if (key := known.get(fold(cell))) is None:
            raise Invalid("is not one of {choices}", choices=list(spellings))
        return key

    return parse


_answer = one_of({"yes": "y si s true verdadero 1 x", "no": "n false falso 0"})


def yes_no(cell: Cell) -> bool:
    return _answer(cell) == "yes"
