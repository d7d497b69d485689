"""What is gathered while one file is read: its statements, its problems, and its entries, kept on disk."""

import pickle
import re
import weakref
from codecs import lookup
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from io import SEEK_END
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, TypeVar

import pyarrow as pa

from finance_assets.core.records import stop_if_hopeless
from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import fault_of, said_of
from finance_assets.intake.headers import unreadable
from finance_assets.intake.sheets import LEGACY, all_bytes, decode
from finance_assets.messages import Message
from finance_assets.reconcile.records import LINES, Statement

T = TypeVar("T")

MAX_STATEMENTS = 20_000
MAX_CURRENCIES = 200
HELD_ENTRIES = 5_000
SPOOL_BYTES = 2**23
_DECLARED = re.compile(rb"""(?:encoding=["']|CHARSET: ?)([\w-]+)""")


class Entry(NamedTuple):
    row: int
    day: date
    amount: Decimal
    reference: str
    description: str
    fee: Decimal = Decimal(0)
    kind: str = ""
    payout: str = ""


class Reading:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self._statements: list[Statement] = []
        self._held: dict[Lines, list[Entry]] = {}
        self._count = 0
        self._spool = SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115 - it lasts as long as any Lines does
        weakref.finalize(self, self._spool.close)

    def refuse(self, row: int | None, cause: Message) -> None:
        self.problems.append(Problem(row, None, cause))
        stop_if_hopeless(self.path, self.problems)

    def stop(self, row: int | None, cause: Message) -> BadFile:
        """For a fault that nothing can be read past."""
        return BadFile(self.path, [*self.problems, Problem(row, None, cause)])

    def parse(
        self, row: int, name: str | Message, written: str | None, parse: Callable[[str], T]
    ) -> T | None:
        """A required value, or None once it is refused. `name` is the format's tag, or our words for the field."""
        if not written:
            self.refuse(row, Message("{name} is missing", name=name))
            return None
        try:
            return parse(written)
        except ValueError as error:
            self.refuse(row, Message("{name} {cause}", name=name, cause=said_of(written, fault_of(error))))
            return None

    def add(self, statement: Statement) -> None:
        self._statements.append(statement)
        if len(self._statements) > MAX_STATEMENTS:
            raise self.stop(
                None, Message("it has more than {most:,} statements; split it", most=MAX_STATEMENTS)
            )

    def check_currencies(self, count: int) -> None:
        if count > MAX_CURRENCIES:
            raise self.stop(None, Message("it has more than {most} currencies", most=MAX_CURRENCIES))

    def finish(self, if_none: Message) -> list[Statement]:
        if self.problems:
            raise BadFile(self.path, self.problems)
        if not self._statements:
            raise unreadable(self.path, if_none)
        self._write()
        statements, self._statements = self._statements, []
        return statements

    def hold(self, lines: "Lines", entry: Entry) -> None:
        self._held.setdefault(lines, []).append(entry)
        self._count += 1
        if self._count % HELD_ENTRIES == 0:
            self._write()

    def _write(self) -> None:
        for lines, entries in self._held.items():
            lines.offsets.append(self._spool.seek(0, SEEK_END))
            columns = list(zip(*entries, strict=True))
            pickle.dump(pa.record_batch(columns, schema=LINES), self._spool)
        self._held = {}

    def batch(self, offset: int) -> pa.RecordBatch:
        self._spool.seek(offset)
        return pickle.load(self._spool)


class Lines:
    """One statement's entries, as batches of LINES once the reading is finished."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.offsets: list[int] = []
        self.backwards = False

    def append(self, entry: Entry) -> None:
        self._reading.hold(self, entry)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self.backwards:
            return (self._reading.batch(offset)[::-1] for offset in reversed(self.offsets))
        return map(self._reading.batch, self.offsets)


def markup_bytes(path: Path, chosen: str | None, most_mb: int) -> tuple[bytes, str]:
    """XML or OFX, and its encoding. Unicode comes before what it declares, which saving again does not change."""
    data = all_bytes(path, most_mb)
    declared = []
    if found := _DECLARED.search(data[:1000]):
        with suppress(LookupError, UnicodeError):
            name = lookup(found[1].decode()).name
            # Text that claims Latin-1 is as a rule Windows-1252, which adds the euro sign to it.
            declared = [name] if name != "iso8859-1" and "<".encode(name) == b"<" else []
    return data, decode(path, data, chosen, [*declared, *LEGACY])[1]
