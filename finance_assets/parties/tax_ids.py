"""One form for the many ways of writing a tax id."""

import re
import unicodedata

from finance_assets.errors import Invalid

SHORTEST = 5
# The digits of a cédula, NIT, DNI, RUT, CPF or CNPJ. Generated pseudonyms are longer.
USUAL_LENGTHS = range(8, 15)
_NIT_WEIGHTS = (3, 7, 13, 17, 19, 23, 29, 37, 41, 43)


def normalised(written: str) -> str:
    """Without punctuation, or the check digit that a Colombian NIT may have after a hyphen."""
    text = re.sub(r"[.,]0$|[\s.,/]", "", unicodedata.normalize("NFKC", written).upper())
    text = re.sub("[\u2010-\u2015]", "-", text)
    if (nit := re.fullmatch(r"([0-9]{5,10})-([0-9])", text)) and int(nit[2]) == _check_digit(nit[1]):
        return nit[1]
    text = text.replace("-", "")
    if not re.fullmatch(rf"(?=.*[0-9])[0-9A-ZÑ&]{{{SHORTEST},30}}", text):
        raise Invalid(
            "is not a tax id: {shortest} to 30 digits and letters, with at least one digit", shortest=SHORTEST
        )
    return text


def readings(number: int) -> set[str]:
    """The tax ids that a plain number could be: itself, or a NIT with its check digit joined on."""
    if len(str(number)) < SHORTEST:
        return set()
    return {str(number), normalised(f"{number // 10}-{number % 10}")}


def stands_for(number: int, written: str) -> bool:
    return normalised(written) in readings(number)


def _check_digit(nit: str) -> int:
    rest = sum(int(digit) * weight for digit, weight in zip(reversed(nit), _NIT_WEIGHTS, strict=False)) % 11
    return rest if rest < 2 else 11 - rest
