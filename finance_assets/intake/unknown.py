"""Columns that nothing explains. One that could change a figure needs a person's decision; free text needs none."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from finance_assets.errors import Problem
from finance_assets.intake.cells import Cell, fold
from finance_assets.intake.headers import Header
from finance_assets.intake.notation import (
    currency_named,
    date_readings,
    number_readings,
    reads,
    without_marks,
)
from finance_assets.intake.options import Seen
from finance_assets.messages import Message, Remedy, translatable
from finance_assets.notices import notice

# So many cells that say something show what a column holds.
SAMPLE_CELLS = 2_000
FEW_VALUES, SHORT_WORDS = 20, 4
_SAYS_NOTHING = re.compile(r"[-\s$€£.,0]*|n/?a", re.IGNORECASE)
_TIME = re.compile(r"\d\d?:\d\d.{0,20}|\d{4}-\d\d-\d\d[T ].*")


class Content(Enum):
    """What a column may hold that needs a decision, with the sentence that says so."""

    NUMBERS = translatable("it holds numbers, which could change a figure")
    CURRENCIES = translatable("it holds currency codes, which could change a figure")
    WORDS = translatable("it holds a few words, which could change a figure")


@dataclass
class UnknownColumn:
    heading: str
    counts: Counter[Cell] = field(default_factory=Counter)
    # The first that say something.
    rows: list[int] = field(default_factory=list)
    size: int = 0

    @property
    def is_sampled(self) -> bool:
        return self.size >= SAMPLE_CELLS

    def add(self, row: int, cell: Cell, times: int = 1) -> None:
        if not _SAYS_NOTHING.fullmatch(str(cell)):
            self.counts[cell] += times
            self.size += times
            if len(self.rows) < 3:
                self.rows.append(row)

    def holds(self, is_signed: bool = True) -> Content | None:
        """What in it could change a figure, if anything. Where no amount has a sign, any label may be the sign."""
        values = [
            cell for cell in self.counts if not (reads(date_readings, cell) or _TIME.fullmatch(str(cell)))
        ]
        if not values:
            return None
        if 2 * sum(reads(number_readings, without_marks(cell).number) for cell in values) >= len(values):
            return Content.NUMBERS
        if all(currency_named(str(cell).upper()) for cell in values):
            return Content.CURRENCIES
        phrases = [str(cell).casefold().split() for cell in values]
        if len(values) > FEW_VALUES or any(len(words) > SHORT_WORDS for words in phrases):
            return None
        if all(re.search(r"\d", str(cell)) for cell in values) and self.size == len(values):
            return None  # ids
        repeats = self.size > len(values) or set.intersection(*map(set, phrases))
        # A short file has had no room to repeat its words.
        return (
            Content.WORDS if repeats or not is_signed or all(len(words) == 1 for words in phrases) else None
        )


def questions(
    path: Path,
    header: Header,
    seen: Seen,
    columns: Iterable[UnknownColumn],
    holds: Callable[[UnknownColumn], Content | None] = UnknownColumn.holds,
) -> list[Problem]:
    """What must be decided. No cell is quoted, since nothing says that it is no person's name."""
    problems, unread = [], []
    for column in columns:
        if held := holds(column):
            seen.open_headings.append(column.heading)
            cause = Message(
                held.value,
                named=as_typed(f"NAME={column.heading}"),
                heading=as_typed(column.heading),
                remedy=Remedy(
                    "say what it is with --column {named}, or give --ignore {heading}",
                    desk="say what it is under “Its columns”",
                ),
            )
            problems.append(Problem(None, column.heading[:60], cause))
        elif column.size and fold(column.heading):
            unread.append(column.heading[:60])
    if problems:
        free = [name for name in header.kind.columns if name not in header.sources]
        choices = Message(
            "",
            names=free or list(header.kind.columns),
            remedy=Remedy("a column's NAME is one of {names}", desk="a column can be one of {names}"),
        )
        problems.append(Problem(None, None, choices))
    elif unread:
        notice(path, Message("not read, since it changes no figure: {headings}", headings=unread))
    return problems


def as_typed(text: str) -> str:
    """As a shell takes it."""
    printable = "".join(filter(str.isprintable, text[:120]))
    return printable if re.fullmatch(r"[\w=./+-]+", printable) else shlex.quote(printable)
