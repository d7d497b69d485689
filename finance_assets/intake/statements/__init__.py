"""Bank statements and gateways' settlements, a module for each format.

The format is told by a file's content, since banks name their files as they please. Every reader gives the same
`Statement`, with money in positive, and keeps its entries on disk so that a large file takes little memory.
"""

import re
from datetime import date
from pathlib import Path

from finance_assets.intake.batches import PARQUET_SIGNATURE
from finance_assets.intake.headers import unreadable
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.sheets import WORKBOOK_SIGNATURES, first_bytes
from finance_assets.intake.statements.bai2 import read_bai2
from finance_assets.intake.statements.camt import read_camt
from finance_assets.intake.statements.masking import without_cards
from finance_assets.intake.statements.mt940 import read_mt940
from finance_assets.intake.statements.norma43 import read_norma43
from finance_assets.intake.statements.ofx import read_ofx
from finance_assets.intake.statements.parquet import read_parquet
from finance_assets.intake.statements.tables import read_table
from finance_assets.intake.statements.unsupported import unsupported_archive, unsupported_format
from finance_assets.reconcile.records import Statement

HEAD_BYTES = 2**16
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_SIGNS = (
    (re.compile(rb"\AOFXHEADER|<OFX[\s>]", re.IGNORECASE), read_ofx),
    (re.compile(rb"\A<[?!]|\A<[\w:]+(>\s*<|\s+[\w:]+=)"), read_camt),
    (re.compile(rb"\A01,[^,\r\n]*,[^,\r\n]*,\d{6},[^/]*(/|\n)\s*(02|88|99),"), read_bai2),
    (re.compile(rb"\A(00\d{4}.{0,76}\s*)?11[\d ]{18}\d{12}[012]\d{14}"), read_norma43),
    (re.compile(rb"(\A|[\r\n\x01]|\{4:|@@) *:(20|25|60[FM]|61):"), read_mt940),
)


def read_statements(path: Path, options: ReadOptions, undated: date | None = None) -> list[Statement]:
    """The file's statements, in its order. `undated` is the day of a Parquet file that has no dates."""
    return list(map(without_cards, _read(Path(path), options, undated)))


def _read(path: Path, options: ReadOptions, undated: date | None) -> list[Statement]:
    head = first_bytes(path, HEAD_BYTES)
    if head.startswith(PARQUET_SIGNATURE):
        return read_parquet(path, options, undated)
    if head.startswith(b"PK") and (cause := unsupported_archive(path)):
        raise unreadable(path, cause)
    if not head.startswith(WORKBOOK_SIGNATURES):
        # The signs are ASCII, which is also what UTF-16 is without its zeros.
        head = head.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS).lstrip()
        if cause := unsupported_format(head):
            raise unreadable(path, cause)
        for sign, read in _SIGNS:
            if sign.search(head):
                return read(path, options)
    return read_table(path, options)
