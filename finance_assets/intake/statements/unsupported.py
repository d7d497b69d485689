"""Formats that people take for a statement, known only so that a refusal can name them."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from finance_assets.messages import Message

_XML = rb"\A<.{0,4000}?"
_NAMES: dict[bytes, str | Message] = {
    rb"\A%PDF-": Message("a PDF"),
    rb"\A(\x89PNG|\xd8\xff|GIF8[79]a)": Message("a picture"),
    rb"\A(\x1f\x8b|7z\xbc\xaf|Rar!|BZh\d1AY)": Message("a packed archive"),
    rb"\A-----BEGIN PGP": Message("a PGP message"),
    rb"\A\{\\rtf": Message("a text document (RTF)"),
    rb'\A(\[\s*)?\{\s*"': "JSON",
    _XML + rb"<(\w+:)?Workbook\s": Message("an XML spreadsheet of Excel 2003"),
    rb"(?i)\A(?=<).{0,4000}?<(!doctype html|html|table)[\s>]|\AMIME-Version:": Message("a web page (HTML)"),
    _XML + rb"<(\w+:)?Cstmr(CdtTrfInitn|DrctDbtInitn|PmtStsRpt|PmtRvsl)[\s>]": Message(
        "a payment order or its status (pain)"
    ),
    _XML + rb"<(\w+:)?FIToFI": Message("a message between banks (pacs)"),
    rb"\A<OFC>": "OFC",
    rb"\A(?!.*:6[02][FM]?:)(?=.*:25:).*[\r\n]:(34F|90[CD]):": Message("an interim report (MT942)"),
    rb"(?i)\A!(Type:|Account\s|Option:)": "QIF",
    rb"\A!(TRNS|HDR|ACCNT)\t": "IIF",
    rb"\A#FLAGGA\s": "SIE",
    rb"\A00000\d{9}05[ D]": "CODA",
    rb"\A01\d{5}[ \w]{4}\d{5}[A-Z ]{3}[\d ]": "CFONB",
    rb"\A(\d{3}00000 {9}|02RETORNO|01REMESSA)": "CNAB",
    rb"\A101[ \d]\d{9}[ \w]{10}\d{6}": Message("a NACHA payment file"),
    rb"\A01BGMAX": "BgMax",
    rb"\A074\d{16}": "ABO (GPC)",
    rb"\AUN(A:\+|B\+)": "EDIFACT",
}


def unsupported_format(head: bytes) -> Message | None:
    """Why a file that starts so is not read, if its format is known."""
    for sign, name in _NAMES.items():
        if re.search(sign, head, re.DOTALL):
            return _unsupported(name)
    return None


def unsupported_archive(path: Path) -> Message | None:
    """A workbook is a zip archive too. One that is damaged is left to its reader."""
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, OSError, ValueError),
        zipfile.ZipFile(path) as archive,
    ):
        names = archive.namelist()
        if "word/document.xml" in names:
            return _unsupported(Message("a Word document"))
        if not any(name.lower().startswith(("xl/", "xl\\", "content.xml")) for name in names):
            return Message(
                "it is a zip archive, which is not supported; unpack it, and import the files in it"
            )
    return None


def _unsupported(name: str | Message) -> Message:
    return Message(
        "it is {name}, which is not supported; "
        "download the statement as camt.053, MT940, OFX, BAI2, Norma 43, CSV or .xlsx",
        name=name,
    )
