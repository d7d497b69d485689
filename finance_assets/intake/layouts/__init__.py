"""Layouts: what the columns of one program's export are.

The product ships some, as the files beside this one. A person's answers about a file are a layout too, and
can be saved. docs/layouts.md describes the fields.
"""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files

from finance_assets.intake.cells import fold

# As the only heading to ignore: all that the layout does not name.
THE_REST = "*"
# What a word in a column can say of its row.
MEANINGS = ("in", "out", "keep", "skip", "fee", "payout", "debit", "credit")


@dataclass(frozen=True)
class Layout:
    name: str = ""
    # The kind of file, such as statement or journal.
    kind: str = ""
    # They tell its files. A shipped layout allows others beside them, unless it inverts; a saved one does not.
    headings: Sequence[str] = ()
    # The headings of each column. A minus sign before one turns its signs.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    words: Mapping[str, str] = field(default_factory=dict)
    # Columns that the file lacks, because they are the same on every row.
    given: Mapping[str, str] = field(default_factory=dict)
    invert: bool = False
    # A journal's accounts are written as a code, a space and a name.
    names_accounts: bool = False
    # Used where the file's own values do not show them.
    decimal: str | None = None
    date_order: str | None = None
    is_saved: bool = False
    # The account whose statement it was saved from.
    account: str = ""

    @cached_property
    def signature(self) -> frozenset[str]:
        return signature_of(self.headings)

    def tells(self, signature: frozenset[str]) -> bool:
        return self.signature == signature if self.is_saved or self.invert else self.signature <= signature

    def amended(self, answers: "Layout") -> "Layout":
        """With a person's answers in place of whatever it says of the same columns, headings and words."""
        answered = signature_of(
            [*answers.ignore, *(each for some in answers.columns.values() for each in some)]
        )
        columns = {
            name: [heading for heading in headings if fold(heading) not in answered]
            for name, headings in self.columns.items()
        }
        return replace(
            self,
            columns={**columns, **answers.columns},
            ignore=[*(each for each in self.ignore if fold(each) not in answered), *answers.ignore],
            words={**self.words, **answers.words},
            invert=self.invert or answers.invert,
        )


def signature_of(headings: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, map(fold, headings)))


@cache
def shipped() -> list[Layout]:
    """The most exacting first, so that it wins where several tell a file."""
    found = [
        Layout(name, **fields)
        for file in files(__name__).iterdir()
        if file.name.endswith(".toml")
        for name, fields in tomllib.loads(file.read_text(encoding="utf-8")).items()
    ]
    return sorted(found, key=lambda layout: (-len(layout.headings), layout.name))
