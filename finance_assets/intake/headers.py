"""Which row names the columns, and which column each heading means."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from finance_assets.errors import BadFile, Problem
from finance_assets.intake.cells import Cell, fold, show
from finance_assets.intake.layouts import THE_REST
from finance_assets.intake.notation import currency_named
from finance_assets.intake.options import ReadOptions, Seen
from finance_assets.messages import Message, Remedy
from finance_assets.notices import notice

HEADER_WITHIN_ROWS = 100
_DATE_FORMAT = re.compile(r"\([dmay]{1,4}\W+[dmay]{1,4}\W+[dmay]{1,4}\)", re.IGNORECASE)
_ENDS_IN_CURRENCY = re.compile(r"(?P<words>.+?)[ _(\[]+(?:(?:in|en|em) )?(?P<currency>[^ _()\[\]]+)[)\]]?")
# A second heading with one of these meanings adds nothing that could change a figure.
_WORDS_ONLY = ("reference", "description", "date")

NumberedRow = tuple[int, Sequence[Cell]]  # its number in the file, and its cells


@dataclass(frozen=True)
class FileKind:
    """The columns of a kind of file, each with its usual headings, separated by spaces.

    A heading that ends in ? gives way to any other: beside `name`, `description` is something else.
    """

    name: str
    required: Mapping[str, str]
    optional: Mapping[str, str]
    amounts: Sequence[str] = ()  # their headings may name a currency, and --invert turns their signs
    several: Sequence[str] = ()  # these may be made up of several of the file's columns
    harmless: str = ""  # usual headings that change no figure, whatever they hold
    has_currency_columns: bool = False  # a heading that is a currency's code is a column too, named by it
    bare_row: str | None = None  # with no header, rows start where the first cell matches this
    personal: Sequence[str] = ()  # no message quotes the cells of these columns

    @cached_property
    def columns(self) -> dict[str, str]:
        return {**self.required, **self.optional}

    @cached_property
    def _spellings(self) -> dict[str, "_Usual"]:
        return {
            fold(word): _Usual(name, word.endswith("?"))
            for name, more in self.columns.items()
            for word in (name, *more.split())
        }

    def usual(self, heading: str) -> "_Usual | None":
        heading = _DATE_FORMAT.sub("", heading[:200])
        if found := self._spellings.get(fold(heading)):
            return found
        if self.has_currency_columns and (code := currency_named(fold(heading).upper())):
            return _Usual(code, False)
        words, currency = split_currency(heading)
        found = self._spellings.get(fold(words))
        return found if found and currency and found.name in self.amounts else None


class _Usual(NamedTuple):
    name: str
    gives_way: bool


class Fit(NamedTuple):
    """How many of the required columns a row names, and how many in all. The better header is the greater."""

    required: int
    known: int


class Source(NamedTuple):
    """One of the file's columns."""

    position: int
    is_turned: bool = False
    # A plus or a minus sign stood before its heading.
    has_sign: bool = False


def split_currency(heading: str) -> tuple[str, str | None]:
    """`Amount (EUR)` as its words and its currency."""
    found = _ENDS_IN_CURRENCY.fullmatch(heading.strip()[:200])
    currency = found and currency_named(found["currency"].upper())
    return (found["words"], currency) if found and currency else (heading, None)


class Header:
    """A row taken as the header: each heading is what the layout says, or else what it usually means."""

    def __init__(self, row: int, headings: list[str], kind: FileKind, options: ReadOptions) -> None:
        self.row = row  # the data starts below it
        self.headings, self.kind, self.options = headings, kind, options
        self.layout = options.layout_for(kind.name, headings)
        self.sources: dict[str, list[Source]] = {}
        self._faults: list[Message] = []
        for name, wanted in self.layout.columns.items():
            # A column that is named again, as with a sign this time, counts once.
            named = {source.position: source for heading in wanted for source in self._find(heading)[:1]}
            if found := list(named.values()):
                self.sources[name] = found if name in kind.several else found[:1]
        # The columns that the layout or the person named.
        self.stated = set(self.sources)
        decided = {source.position for found in self.sources.values() for source in found}
        decided |= {source.position for heading in self.layout.ignore for source in self._find(heading)}
        rest = [position for position, heading in enumerate(headings) if heading and position not in decided]
        # The positions of the headings that nothing explains.
        self.unknown = [] if THE_REST in self.layout.ignore else self._take_usual(rest)

    def _find(self, wanted: str) -> list[Source]:
        if wanted in self.headings:
            return [Source(position) for position, heading in enumerate(self.headings) if heading == wanted]
        key, is_turned = fold(wanted), wanted.startswith("-")
        found = [position for position, heading in enumerate(self.headings) if key and fold(heading) == key]
        return [Source(position, is_turned, wanted.startswith(("+", "-"))) for position in found]

    def _take_usual(self, positions: list[int]) -> list[int]:
        meant = {position: self.kind.usual(self.headings[position]) for position in positions}
        known = [(position, usual) for position, usual in meant.items() if usual]
        harmless = set(map(fold, self.kind.harmless.split()))
        unknown = [at for at, usual in meant.items() if not usual and fold(self.headings[at]) not in harmless]
        for position, (name, gives_way) in sorted(known, key=lambda pair: pair[1].gives_way):
            if name not in self.sources:
                self.sources[name] = [Source(position)]
            elif not gives_way and name not in self.stated:
                self._faults.append(
                    Message(
                        "{first} and {second} both mean {name}",
                        first=show(self.heading(name)),
                        second=show(self.headings[position]),
                        name=name,
                        remedy=Remedy(
                            "give --ignore for the one that does not",
                            desk="under “Its columns”, say which of them does not matter",
                        ),
                    )
                )
            elif name in self.kind.amounts or not (gives_way or name in _WORDS_ONLY):
                unknown.append(position)
        return sorted(unknown)

    def heading(self, name: str) -> str:
        return self.headings[self.sources[name][0].position]

    def settles_signs(self, name: str) -> bool:
        """Whether a column's signs were vouched for. To name one that was not known says nothing of them."""
        if name not in self.stated:
            return False
        is_shipped = not (self.layout.is_saved or name in self.options.answers.columns)
        return is_shipped or self._is_usual(name) or any(source.has_sign for source in self.sources[name])

    def as_written(self, name: str) -> str:
        """The answer that a column's signs are to be taken as they stand."""
        return f"{name}={'' if self._is_usual(name) else '+'}{self.heading(name)}"

    def _is_usual(self, name: str) -> bool:
        usual = self.kind.usual(self.heading(name))
        return bool(usual and usual.name == name)

    @property
    def fit(self) -> Fit:
        return Fit(len(self.sources.keys() & self.kind.required.keys()), len(self.sources))

    @property
    def complete(self) -> bool:
        return self.fit.required == len(self.kind.required)

    @property
    def word_count(self) -> int:
        """Of a row in which nothing is known, it tells a header from a title and from a row of figures."""
        return sum(bool(heading) and not heading.lstrip("-+($")[:1].isdigit() for heading in self.headings)

    def accept(self, path: Path) -> Seen:
        """Raises unless the header leaves no doubt of the columns that must be there."""
        read_as = {source.position: name for name, found in self.sources.items() for source in found}
        meanings = [read_as.get(position, "") for position in range(len(self.headings))]
        seen = Seen(
            self.kind.name, self.headings, self.layout, meanings, list(self.kind.columns), self.kind.personal
        )
        self.options.seen.append(seen)
        if causes := [*self._wrong_answers(), *self._faults, *self._missing()]:
            raise BadFile(path, [Problem(self.row or None, None, cause) for cause in causes])
        if self.layout.is_saved or (self.layout.name and self.layout.invert):
            notice(path, Message("read with the layout {layout}", layout=self.layout.name))
        return seen

    def _wrong_answers(self) -> Iterator[Message]:
        answers, layout, kind = self.options.answers, self.layout, self.kind
        for name, wanted in answers.columns.items():
            if name not in kind.columns:
                yield Message(
                    "there is no column {name} to give; there are {choices}",
                    name=show(name),
                    choices=list(kind.columns),
                )
            elif len(set(map(fold, wanted))) > 1 and name not in kind.several:
                yield Message("{name} takes one heading", name=name)
            for heading in wanted:
                if len(self._find(heading)) > 1:
                    yield Message("several columns are headed {heading}; rename one", heading=show(heading))
        for heading in (*answers.ignore, *(each for some in answers.columns.values() for each in some)):
            if not self._find(heading):
                yield self._with_headings(Message("no column is headed {heading}", heading=show(heading)))
        if answers.invert and not kind.amounts:
            yield Message("it has no signs to invert")
        # A card's export may have just the headings of a bank's.
        is_anothers = self.options.account and layout.account not in ("", self.options.account)
        if layout.invert and is_anothers and not (self.options.layout or answers.invert):
            yield Message(
                "it has the headings of the layout {layout}, which turns the signs for {account}",
                layout=layout.name,
                account=layout.account,
                remedy=Remedy(
                    "give --layout {layout} to do so here too, or --layout none",
                    desk="under “Where the file does not say”, choose that layout to do so here too, or “No layout”",
                ),
            )

    def _missing(self) -> Iterator[Message]:
        if missing := [name for name in self.kind.required if name not in self.sources]:
            yield self.lacks(*missing)

    def lacks(self, *names: str) -> Message:
        options = " ".join(f"--column {name}=HEADING" for name in names)
        remedy = Remedy("say which it is with {options}", desk="say which it is under “Its columns”")
        return self._with_headings(Message("no column {names}", names=names, options=options, remedy=remedy))

    def _with_headings(self, cause: Message) -> Message:
        """A row with figures is no header, and any row may be a person's where the file is about people."""
        filled = list(filter(None, self.headings))
        if not filled or self.word_count < len(filled) or set(self.kind.required) <= set(self.kind.personal):
            return Message(
                "{cause}; the header is usually {usual},...", cause=cause, usual=",".join(self.kind.required)
            )
        return Message(
            "{cause}; its headings are {headings}", cause=cause, headings=list(map(show, filled[:30]))
        )


def unreadable(path: Path, cause: Message, row: int | None = None) -> BadFile:
    """A fault that stops the file from being read as a table at all."""
    return BadFile(path, [Problem(row, None, cause)])


def find_header(rows: Iterable[NumberedRow], kind: FileKind, options: ReadOptions) -> Header:
    """The first of these rows that names every required column; failing that, the nearest miss."""
    best = Header(0, [], kind, options)
    above: list[int] = []
    for number, cells in rows:
        header = Header(number, [str(cell) for cell in cells], kind, options)
        if header.complete and header.fit.known > 1:
            return header
        filled = [index for index, cell in enumerate(header.headings) if cell]
        if kind.bare_row and len(filled) > 1 and re.fullmatch(kind.bare_row, header.headings[filled[0]]):
            # A row just above, filled in the same places, is more likely a damaged row than a title.
            start = number - 1 if above in (filled, filled[1:]) else number
            return Header(start - 1, [""] * filled[0] + list(kind.required), kind, options)
        above = filled
        best = max(best, header, key=lambda each: (each.fit.required, each.fit.known > 1, each.word_count))
    return best
