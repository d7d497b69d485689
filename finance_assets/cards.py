"""Card numbers in free text. Postgres has the same rule, `has_card_number`, for every other client."""

import re

# True of any text that holds one, and simple enough for Arrow to try on a whole column.
SUSPECT = r"(^|[^0-9A-Za-z])(2[2-7]|[3-6][0-9])[0-9]{2}[0-9 -]{10}"
_SUSPECT = re.compile(SUSPECT)
_RUN = re.compile(
    r"(?<![0-9A-Za-z])(?<![0-9]\.)(?:[A-Z]{2}[0-9]{2}(?: [0-9A-Z]{4}){3,}"  # an IBAN, passed over
    r"|([0-9]{14,19}|[0-9]{4}(?:[ -][0-9]{4}){3,}|[0-9]{4}[ -][0-9]{6}[ -][0-9]{4,5}))(?![0-9A-Za-z])"
)
_ISSUED = re.compile(
    r"(?=4|62).{16}(?:...)?"  # Visa, UnionPay
    r"|(?=5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720).{16}"  # Mastercard
    r"|(?=6011|64[4-9]|65|352[89]|35[3-8]).{16}"  # Discover, JCB
    r"|(?=3[47]).{15}"  # American Express
    r"|(?=30[0-5]|3[68]).{14}"  # Diners Club
)
_DOUBLED = str.maketrans("0123456789", "0246813579")


def masked(text: str) -> str:
    """With all but the last four digits of each card number as asterisks."""
    return _RUN.sub(_mask, text) if _SUSPECT.search(text) else text


def has_card_number(text: str) -> bool:
    return masked(text) != text


def _mask(run: re.Match[str]) -> str:
    digits = re.sub("[ -]", "", run[1] or "")
    luhn = sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)))
    return digits[-4:].rjust(len(digits), "*") if _ISSUED.fullmatch(digits) and luhn % 10 == 0 else run[0]
