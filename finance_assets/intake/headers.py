"""Which row names the columns, and which column each heading means."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import Cell, fold, show
from finance_assets.notices import notice

HEADER_WITHIN_ROWS = 100
_DATE_FORMAT = re.compile(r"\([dmay]{1,4}\W+[dmay]{1,4}\W+[dmay]{1,4}\)", re.IGNORECASE)


Row = tuple[int, Sequence[Cell]]  # its number in the file, and its cells


@dataclass(frozen=True)
class Layout:
    """The columns of a kind of file, each with its other spellings, separated by spaces.

    A spelling that ends in ? gives way to any other: beside `name`, `description` is something else.
    """

    required: Mapping[str, str]
    optional: Mapping[str, str]
    others: str | None = None  # headings that match this are columns too, named in capitals
    bare_row: str | None = None  # with no header, rows start where the first cell matches this
    personal: Sequence[str] = ()  # no message quotes the cells of these columns

    @cached_property
    def columns(self) -> dict[str, str]:
        return {**self.required, **self.optional}

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {fold(word): name for name, more in self.columns.items() for word in (name, *more.split())}

    def gives_way(self, heading: str) -> bool:
        words = " ".join(self.columns.values()).split()
        return any(word.endswith("?") and fold(word) == fold(heading) for word in words)

    def column(self, heading: Cell) -> str | None:
        key = fold(_DATE_FORMAT.sub("", str(heading)[:200]))
        other = key.upper() if self.others and re.fullmatch(self.others, key) else None
        return self.spellings.get(key, other)


class Header(NamedTuple):
    row: int  # the data starts below it
    headings: list[str]
    layout: Layout

    @property
    def fit(self) -> tuple[int, int]:
        """Orders the candidates for a header: by required columns, then by all known ones."""
        names = {self.layout.column(heading) for heading in self.headings}
        return len(names & self.layout.required.keys()), len(names - {None})

    @property
    def complete(self) -> bool:
        return self.fit[0] == len(self.layout.required)


def unreadable(path: Path, cause: str, row: int | None = None) -> BadFile:
    """A fault that stops the file from being read as a table at all."""
    return BadFile(path, [Problem(row, None, cause)])


def find_header(rows: Iterable[Row], layout: Layout) -> Header:
    """The first of these rows that names every required column; failing that, the nearest miss."""
    best = Header(0, [], layout)
    above: list[int] = []
    for number, cells in rows:
        header = Header(number, [str(cell) for cell in cells], layout)
        if header.complete and header.fit[1] > 1:
            return header
        filled = [index for index, cell in enumerate(header.headings) if cell]
        if layout.bare_row and len(filled) > 1 and re.fullmatch(layout.bare_row, header.headings[filled[0]]):
            # A row just above, filled in the same places, is more likely a damaged row than a title.
            start = number - 1 if above in (filled, filled[1:]) else number
            return Header(start - 1, [""] * filled[0] + list(layout.required), layout)
        above = filled
        best = max(best, header, key=lambda candidate: candidate.fit)
    return best


def locate_columns(path: Path, header: Header) -> dict[str, int]:
    """Each column's position. Raises unless the header leaves no doubt."""
    layout, headings = header.layout, header.headings
    named = [(index, layout.column(heading)) for index, heading in enumerate(headings) if heading]
    positions: dict[str, int] = {}
    causes = []
    for index, name in sorted(named, key=lambda pair: layout.gives_way(headings[pair[0]])):
        if name and positions.setdefault(name, index) != index and not layout.gives_way(headings[index]):
            both = f"{show(headings[positions[name]])} and {show(headings[index])}"
            causes.append(f"{both} both mean {name}; rename or remove one")
    unused = [headings[index] for index, _ in named if index not in positions.values()]
    # `tx_id`, `unit` and `Tax paid` are no misspellings of an optional tax id.
    settled = positions.keys() | ({"tax_id"} - set(layout.required))
    absent = {word: name for word, name in layout.spellings.items() if name not in settled}
    for heading in unused:
        if not layout.column(heading) and (name := _resembles(heading, absent)):
            causes.append(f"{show(heading)} looks like {name}; call it that, or remove the column")
    if missing := [name for name in layout.required if name not in positions]:
        expected = ",".join([*layout.required, *(f"[{name}]" for name in layout.optional)])
        if set(missing) <= set(layout.personal):  # the nearest miss may be a person's row
            causes.clear()
        causes.append(f"no column {', '.join(missing)}; the header should be {expected}")
    if causes:
        raise BadFile(path, [Problem(header.row or None, None, cause) for cause in causes])
    if unused:
        notice(path, f"columns not read: {', '.join(map(show, unused))}")
    return positions


def _resembles(heading: str, spellings: Mapping[str, str]) -> str | None:
    """The column that a heading misspells or embellishes: `curency`, `Line currency`."""
    key = fold(heading[:200])
    close = get_close_matches(key, spellings, n=1, cutoff=0.8)
    close += [word for word in spellings if len(word) > 4 and word in key]
    return spellings[close[0]] if close else None
