"""What every report is asked with, and what it gives: the same for a terminal, a file and a page."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.entities import Entity
from finance_assets.core.tables import Row, Table
from finance_assets.group.register import Group
from finance_assets.messages import Message, verbatim
from finance_assets.reports.selection import Selection
from finance_assets.statements.history import Owner
from finance_assets.statements.the_set import Column
from finance_assets.stores.clickhouse import EVERY

# Writes a month or a day.
Dated = Callable[[int | date], str]


@dataclass(frozen=True)
class Request:
    # The parent, where a group is asked for.
    entity: Entity
    last: int
    first: int | None = None
    account: str = ""
    party: int | None = None
    day: date | None = None
    currency: str | None = None
    # One of the report's `ways`.
    by: str = ""
    after_closing: bool = False
    # Statements then show income, liabilities and equity as positive, not as credits.
    for_people: bool = False
    # A large open month is read as it was last proved, without waiting for the payments since.
    is_hurried: bool = False
    # No more rows than this will be read.
    limit: int = EVERY
    group: Group | None = None
    # Without one, a statement follows the chart.
    scheme: str = ""
    # The currency into which a statement is translated.
    presentation: str = ""
    # The empty text stands for the lines that have none.
    cost_center: str | None = None
    # The line of the scheme whose accounts are shown.
    line: str = ""

    @property
    def centres(self) -> list[str]:
        """As statements in `sql/` take it: none stands for all."""
        return [] if self.cost_center is None else [self.cost_center]

    @property
    def needs_centres(self) -> bool:
        return self.cost_center is not None or self.by == "cost-center"


class Standing(NamedTuple):
    """How far the figures can be relied on."""

    # sealed, current, preliminary, behind or stale.
    kind: str
    message: Message


class Bilingual(NamedTuple):
    """A name that comes with its own Spanish, as a scheme's do."""

    english: str
    spanish: str

    def __str__(self) -> str:
        return self.english


class Heading(str):
    """A column's name that is already in the reader's words."""


def centre_named(code: str) -> Message:
    return Message("cost centre {code}", code=code) if code else Message("no cost centre")


def in_digits(when: int | date) -> str:
    return when.isoformat() if isinstance(when, date) else periods.label(when)


class Span(NamedTuple):
    """Whole months, or a day."""

    first: int | date
    last: int | date

    @classmethod
    def on(cls, when: int | date) -> "Span":
        return cls(when, when)

    def written(self, dated: Dated = in_digits, between: str = " \N{EN DASH} ") -> str:
        if self.first == self.last:
            return dated(self.first)
        return f"{dated(self.first)}{between}{dated(self.last)}"

    def __str__(self) -> str:
        return self.written()


@dataclass(frozen=True)
class Report:
    title: str
    request: Request
    span: Span
    standing: Standing
    columns: list[str]
    # A row may hold more than the columns, such as its `level` and `depth`.
    parts: Callable[[], Iterator[Row | Selection]]
    subject: str = ""
    currency: str = ""
    # By column: the dates or the currency of its figures, where its name leaves that open.
    covers: Mapping[str, Span | str] = field(default_factory=dict)
    # What the figures rest on, where the span does not say it all.
    notes: list[Message] = field(default_factory=list)
    summary: Table = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    # Where the figures are not those of the request's entity alone.
    group: Owner | None = None
    # By column: what people read in place of its name.
    headings: Mapping[str, Message] = field(default_factory=dict)
    # By column of a statement: the months and the cost centre of its figures. A row's own `months` come first.
    months: Mapping[str, Column] = field(default_factory=dict)

    def rows(self) -> Generator[Row, None, None]:
        for part in self.parts():
            if isinstance(part, Selection):
                yield from part.rows()
            else:
                yield part

    @property
    def entity(self) -> Entity:
        return self.request.entity

    @property
    def owner(self) -> Message:
        if self.group:
            return Message("{name}, consolidated", name=self.group.name)
        if not self.entity.tax_id:
            return verbatim(self.entity.name)
        return Message("{name}, tax id {tax_id}", name=self.entity.name, tax_id=self.entity.tax_id)

    @property
    def coverage(self) -> list[Message]:
        """Everything that was asked for which changes the figures."""
        parts = []
        if self.request.party is not None:
            parts.append(Message("party {party}", party=self.request.party))
        if self.request.cost_center is not None:
            parts.append(centre_named(self.request.cost_center))
        parts.append(Message("{span}", span=self.span))
        if self.request.after_closing:
            parts.append(Message("after closing"))
        return [*parts, verbatim(self.currency or self.entity.currency)]

    def heading(self, word: Callable[[Message], str] = str) -> list[str]:
        """The lines above the rows: whose figures, of what, and how far they can be relied on."""
        subject = [verbatim(self.subject)] if self.subject else []
        title = Message("{parts}", parts=[Message(self.title), *subject, *self.coverage])
        return [word(line) for line in (self.owner, title, self.standing.message, *self.notes)]

    def captions(self, dated: Dated = in_digits) -> dict[str, str]:
        return {
            column: f"{column} ({covered.written(dated) if isinstance(covered, Span) else covered})"
            for column, covered in self.covers.items()
            if column in self.columns
        }

    def names_for_people(
        self, dated: Dated = in_digits, word: Callable[[Message], str] = str
    ) -> dict[str, str]:
        worded = {column: Heading(word(heading)) for column, heading in self.headings.items()}
        return {column: column for column in self.columns} | self.captions(dated) | worded

    def captioned(self, dated: Dated = in_digits, word: Callable[[Message], str] = str) -> "Report":
        """For people: each column is named with what it covers. Programs rely on the plain names."""
        captions = self.names_for_people(dated, word)

        def rows() -> Iterator[Row]:
            for row in self.rows():
                yield {captions.get(column, column): value for column, value in row.items()}

        return replace(self, columns=[captions[column] for column in self.columns], parts=rows)
