"""What every report is asked with, and what it gives: the same for a terminal, a file and a page."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from finance_assets.core import periods
from finance_assets.core.entities import Entity
from finance_assets.core.tables import Table
from finance_assets.stores.clickhouse import EVERY

Row = dict[str, Any]
# Writes a month or a day.
Dated = Callable[[int | date], str]


@dataclass(frozen=True)
class Request:
    entity: Entity
    last: int
    first: int | None = None
    account: str = ""
    party: int | None = None
    day: date | None = None
    currency: str | None = None
    # "party" or "day", where the report has such a form.
    by: str = ""
    after_closing: bool = False
    # Statements then show income, liabilities and equity as positive, not as credits.
    for_people: bool = False
    # A large open month is read as it was last proved, without waiting for the payments since.
    is_hurried: bool = False
    # No more rows than this will be read.
    limit: int = EVERY


class Standing(NamedTuple):
    """How far the figures can be relied on. The sentence is a template, so that it can be translated."""

    kind: str
    sentence: str
    detail: str = ""

    def __str__(self) -> str:
        return self.sentence.format(self.detail)


def in_digits(when: int | date) -> str:
    return when.isoformat() if isinstance(when, date) else periods.label(when)


class Span(NamedTuple):
    """Whole months, or a day."""

    first: int | date
    last: int | date

    @classmethod
    def on(cls, day: date) -> "Span":
        return cls(day, day)

    def written(self, dated: Dated = in_digits, between: str = " \N{EN DASH} ") -> str:
        return between.join(dict.fromkeys(map(dated, self)))


@dataclass(frozen=True)
class Report:
    title: str
    request: Request
    span: Span
    standing: Standing
    columns: list[str]
    # A row may hold more than the columns, such as its `level` and `depth`.
    rows: Callable[[], Iterator[Row]]
    subject: str = ""
    currency: str = ""
    # By column: the dates or the currency of its figures, where its name leaves that open.
    covers: Mapping[str, Span | str] = field(default_factory=dict)
    # What the figures rest on, where the span does not say it all.
    notes: list[str] = field(default_factory=list)
    summary: Table = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def entity(self) -> Entity:
        return self.request.entity

    def coverage(self, translated: Callable[[str], str] = str, dated: Dated = in_digits) -> list[str]:
        """Everything that was asked for which changes the figures."""
        party = self.request.party
        return [
            *([f"{translated('party')} {party}"] if party is not None else []),
            self.span.written(dated),
            *([translated("After closing").lower()] if self.request.after_closing else []),
            self.currency or self.entity.currency,
        ]

    def heading(self, translated: Callable[[str], str] = str, dated: Dated = in_digits) -> list[str]:
        return [
            f", {translated('tax id')} ".join(filter(None, (self.entity.name, self.entity.tax_id))),
            ", ".join(
                filter(None, (translated(self.title), self.subject, *self.coverage(translated, dated)))
            ),
            translated(self.standing.sentence).format(self.standing.detail),
            *map(translated, self.notes),
        ]

    def captions(self, dated: Dated = in_digits) -> dict[str, str]:
        return {
            column: f"{column} ({covered.written(dated) if isinstance(covered, Span) else covered})"
            for column, covered in self.covers.items()
            if column in self.columns
        }

    def captioned(self, dated: Dated = in_digits) -> "Report":
        """For people: each column is named with what it covers. Programs rely on the plain names."""
        captions = self.captions(dated)

        def rows() -> Iterator[Row]:
            for row in self.rows():
                yield {captions.get(column, column): value for column, value in row.items()}

        return replace(self, columns=[captions.get(column, column) for column in self.columns], rows=rows)
