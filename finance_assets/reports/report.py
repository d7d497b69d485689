"""What every report is asked with, and what it gives: the same for a terminal, a file and a page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from finance_assets.ledger import periods
from finance_assets.ledger.books import Table
from finance_assets.ledger.entities import Entity
from finance_assets.stores.clickhouse import EVERY

Row = dict[str, Any]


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


@dataclass(frozen=True)
class Report:
    title: str
    entity: Entity
    first: int
    last: int
    standing: Standing
    columns: list[str]
    # A row may hold more than the columns, such as its `level` and `depth`.
    rows: Callable[[], Iterator[Row]]
    subject: str = ""
    currency: str = ""
    summary: Table = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def span(self) -> str:
        return " \N{EN DASH} ".join(dict.fromkeys(map(periods.label, (self.first, self.last))))

    def heading(self, translated: Callable[[str], str] = str) -> list[str]:
        entity = self.entity
        return [
            f", {translated('tax id')} ".join(filter(None, (entity.name, entity.tax_id))),
            ", ".join(
                filter(
                    None, (translated(self.title), self.subject, self.span, self.currency or entity.currency)
                )
            ),
            translated(self.standing.sentence).format(self.standing.detail),
        ]
