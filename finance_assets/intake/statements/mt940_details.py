"""The references and the words in an MT940 entry's free text (:86:), which banks structure in two ways."""

import re

LINE_CHARS = 65
SUBFIELD_CHARS = 27

# Numbered subfields, as in 166?00CREDIT?20EREF+A-1?32NAME, with SEPA keywords in the purpose.
_NUMBERED = re.compile(r"\s*(?:\d{3})?([?~<>^])\d\d")
_PURPOSE = {*map(str, range(20, 30)), *map(str, range(60, 66))}
_KEYWORD = re.compile(r"(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|COAM|OAMT|PURP|IBAN|BIC)\+")
# Codes between slashes, as in /EREF/A-1/NAME/Name/REMI/Text.
_CODE = re.compile(
    r"/(EREF|PREF|KREF|IREF|MARF|CSID|CNTP|REMI|NAME|ADDR|BENM|ORDP|ULTC|ULTD|ULTB|PURP|RTRN|TRTP|IBAN|BIC|ID"
    r"|ISDT|SVCL|NRTX|ACCW|OCMT|EXCH|CHGS|TRCD|SWOC|SWOD|CDTRREFTP|CDTRREF)(?=/)"
)


def read_details(lines: list[str]) -> tuple[list[str], list[str]]:
    """Candidates for the reference, best first, and the parts of the description."""
    lines = [line if _is_full(index, line) else line.rstrip() for index, line in enumerate(lines)]
    joined = "".join(lines)
    if numbered := _NUMBERED.match(joined):
        return _numbered(joined, numbered[1])
    if _CODE.match(joined.lstrip()):
        return _coded(joined)
    text = "".join(line if _is_full(index, line) else f"{line} " for index, line in enumerate(lines))
    return _by_keyword(text, [])[0], [text]


def _is_full(index: int, line: str) -> bool:
    """Such a line was cut wherever it ended, even within a word. The first may count its tag."""
    return len(line) == LINE_CHARS or (index == 0 and len(":86:" + line) == LINE_CHARS)


def _numbered(text: str, separator: str) -> tuple[list[str], list[str]]:
    _, subfields = _split(re.compile(rf"{re.escape(separator)}(\d\d)"), text)
    parts = [part for number, part in subfields.items() if number in _PURPOSE]
    purpose = "".join(part if len(part) >= SUBFIELD_CHARS else f"{part}\n" for part in parts)
    first, second = subfields.get("32", ""), subfields.get("33", "")
    references, words = _by_keyword(purpose, [subfields.get("00", "")])
    return references, [first + second if len(first) >= SUBFIELD_CHARS else f"{first} {second}", *words]


def _by_keyword(purpose: str, otherwise: list[str]) -> tuple[list[str], list[str]]:
    before, found = _split(_KEYWORD, purpose)
    references = [found.get(keyword, "").partition("\n")[0] for keyword in ("EREF", "KREF")]
    words = [before, found["SVWZ"]] if "SVWZ" in found else [*otherwise, purpose]
    return references, words


def _coded(text: str) -> tuple[list[str], list[str]]:
    found = {code: value[1:].rstrip("/ ") for code, value in _split(_CODE, text)[1].items()}
    remittance = found.get("REMI", "")
    structured = re.fullmatch(r"STRD/\w*/(.*)", remittance)
    references = [found.get(code, "") for code in ("CDTRREF", "EREF", "PREF", "KREF")]
    # CNTP is the other party's account, bank, name and town.
    party = found.get("CNTP", "").split("/")
    name = found.get("NAME") or (party[2] if len(party) > 2 else "")
    words = [name, structured[1] if structured else remittance.removeprefix("USTD//")]
    return [structured[1] if structured else "", *references], words if any(words) else [text]


def _split(marker: re.Pattern[str], text: str) -> tuple[str, dict[str, str]]:
    """What comes before the first marker, and what follows the first of each."""
    before, *pieces = marker.split(text)
    found: dict[str, str] = {}
    for key, value in zip(pieces[::2], pieces[1::2], strict=True):
        found.setdefault(key, value)
    return before, found
