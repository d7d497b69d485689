"""Builds a section's balances and positions aside, swaps them in, and records what they were proved to hold.

Postgres is told last, so after a crash at any point the parts no longer match the record, and the section is
proved again.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from datetime import date, datetime
from typing import NamedTuple

from finance_assets.core import sources
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.entities import Month
from finance_assets.proof import digests
from finance_assets.proof.digests import LIVE_JOURNAL, DayTotals, Summary
from finance_assets.proof.origins import Origin, Overtaken
from finance_assets.proof.progress import Progress
from finance_assets.proof.sections import TABLES, SectionState, by_party_of, parts_of
from finance_assets.stores.clickhouse import Mark


class SwappedInPart(Exception):
    """A replica that is behind swaps in only the parts that it knows of, and says nothing."""


class Built(NamedTuple):
    lines: dict[str, str]
    balances: str
    days: list[DayTotals]

    @property
    def summary(self) -> Summary:
        return digests.summarise(self.days)


class Workshop:
    """For one section, under its month's lock."""

    def __init__(
        self, books: Books, month: Month, chart: Chart, state: SectionState, scratch_tables: ExitStack
    ) -> None:
        self.books, self.month, self.chart, self.state = books, month, chart, state
        self.clickhouse, self.section, self.scratch_tables = books.clickhouse, state.section, scratch_tables
        # The marks of the lines, and of the balances and the positions, as they were proved or last written here.
        self.lines_mark, *self.written = state.parts

    def scratch(self, like: str) -> str:
        return self.scratch_tables.enter_context(self.clickhouse.scratch(like, self.month.key))

    def build(self, origin: Origin, lines: dict[str, str], into: str = "", **params: object) -> Built:
        balances = into or self.scratch("daily_balances")
        for some_days in digests.passes(self.clickhouse, lines, self.section, **origin.params, **params):
            self.clickhouse.run("proof/building/build_balances", {**lines, "into": balances}, **some_days)
        days = digests.days_of_balances(self.clickhouse, balances, self.section, origin.salt)
        return Built(lines, balances, days)

    def publish(self, origin: Origin, built: Built, *, append: bool, **params: object) -> None:
        """The balances and positions, and the lines too unless they were read in place."""
        positions, summary = self.scratch("positions"), built.summary
        pieces = {**built.lines, "balances": built.balances, "into": positions}
        by_party = by_party_of(summary, self.chart)
        is_generated = sources.named(self.section.source).is_generated
        name = "proof/building/copy_positions" if is_generated else "proof/building/build_positions"
        self.clickhouse.run(name, pieces, **origin.params, **params, by_party=by_party)
        (made,) = self.clickhouse.rows("proof/building/built_totals", pieces)
        if (made.debit_minor, made.credit_minor) != (summary.debit_minor, summary.credit_minor):
            raise Overtaken
        tables = {
            "journal_entries": built.lines["table"],
            "daily_balances": built.balances,
            "positions": positions,
        }
        if tables["journal_entries"] == LIVE_JOURNAL:
            del tables["journal_entries"]
        append = append and bool(self.state.summary.line_count)
        before = self._untouched_rows() if append else [0, 0]
        for table, source in tables.items():
            if append and table == "positions":
                self.clickhouse.run("proof/building/append_positions", pieces)
            elif append:
                self.clickhouse.append(table, self.section, source)
            else:
                self.clickhouse.replace(table, self.section, source if summary.line_count else None)
        self._require_rows([before[0] + made.balance_rows, before[1] + made.position_rows])

    def rewrite(self, table: str, source: str) -> None:
        """Swap the balances or the positions for rows that were made from them."""
        expected = self._untouched_rows()
        (made,) = self.clickhouse.rows("stores/replica/count", {"table": source})
        expected[TABLES.index(table) - 1] = made.row_count
        self.clickhouse.replace(table, self.section, source)
        self._require_rows(expected)

    def _untouched_rows(self) -> list[int]:
        """A write would hide the mark of damage that came just before it."""
        if self.marks()[1:] != self.written:
            raise Overtaken
        return [Mark.parse(mark).row_count for mark in self.written]

    def _require_rows(self, expected: list[int]) -> None:
        self.lines_mark, *self.written = self.marks()
        if [Mark.parse(mark).row_count for mark in self.written] != expected:
            raise SwappedInPart

    def marks(self) -> list[str]:
        return parts_of(self.section, self.clickhouse.parts(self.section.entity))

    def record(
        self,
        origin: Origin,
        summary: Summary,
        lines_mark: str,
        progress: Progress | None = None,
        unhashed_days: Mapping[date, datetime] | None = None,
    ) -> None:
        latest, horizon, pg = self.state.latest_change, origin.horizon, self.books.pg
        is_partial = latest and horizon and latest >= horizon
        pg.run(
            "proof/building/save_section",
            **self.section._asdict(),
            **summary._asdict(),
            inputs=f"up to {horizon}" if is_partial else self.state.inputs,
            parts="|".join([lines_mark, *self.written]),
            by_party=by_party_of(summary, self.chart),
            salt=origin.salt,
            replica=self.state.replica,
            horizon=horizon,
            progress=progress and progress.stored(),
            pairs=origin.pairs and pg.json(origin.pairs),
            unhashed_days={str(day): instant.isoformat() for day, instant in (unhashed_days or {}).items()},
        )
