"""Reads of proved sections, each made once for as long as those sections stand."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar, cast

from finance_assets.core.books import Books
from finance_assets.core.entities import Month, Section
from finance_assets.proof.sections import SectionState
from finance_assets.proof.year_positions import YearPositions
from finance_assets.stores.sql import statement

T = TypeVar("T")
Arguments = ParamSpec("Arguments")
Answers = dict[object, object]
# What a statement reads in place of the two tables: their rows in the sections of its parameter `sections`.
TABLES = {"positions": "${proof/lines/positions}", "balances": "${proof/lines/balances}"}


def sections_param(sections: list[Section]) -> list[tuple[int, str]]:
    return [(section.period, section.source) for section in sections]


@dataclass(frozen=True)
class ProvedLines:
    """Some sections of an entity's books, as a month's close reads them.

    Nobody writes a key for an answer. It is made of the question, every argument, and the marks of these sections'
    parts, which any change in ClickHouse moves. So a stale answer cannot reach a voucher and its control alike.
    """

    books: Books
    month: Month
    states: list[SectionState]
    answers: Answers
    year_positions: YearPositions | None = None

    @property
    def filled(self) -> list[SectionState]:
        return [state for state in self.states if state.summary.line_count]

    @property
    def sections(self) -> list[Section]:
        return [state.section for state in self.filled]

    @property
    def fingerprint(self) -> str:
        """Names the lines that a control read."""
        named = [f"{state.section.name} {state.summary.digest}" for state in self.filled]
        return hashlib.sha256("\n".join(named).encode()).hexdigest()

    @property
    def _added_up(self) -> YearPositions | None:
        found = self.year_positions
        return found if found and found.sections <= set(self.sections) else None

    @property
    def tables(self) -> dict[str, str]:
        return {**TABLES, "positions": "${proof/lines/positions_added_up}"} if self._added_up else TABLES

    @property
    def params(self) -> dict[str, object]:
        params = {**self.month.params, "sections": sections_param(self.sections)}
        if added := self._added_up:
            others = [section for section in self.sections if section not in added.sections]
            params |= {"others": sections_param(others), "added_through": added.partition.period}
        return params

    def records(self, kind: Callable[..., T], name: str, /, **params: object) -> list[T]:
        """Of a statement that reads `${positions}` or `${balances}`, and no table by its name."""
        return list(self.once(_records, kind, name, params))

    def once(
        self,
        read: "Callable[Concatenate[ProvedLines, Arguments], T]",
        /,
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> T:
        """What a function makes of these lines and its arguments. It must read nothing else."""
        if read.__closure__:
            raise TypeError(f"{read.__qualname__} has inputs that are not among its arguments")
        marks = tuple((state.section, state.summary.digest, *state.parts) for state in self.filled)
        key = (read, repr((arguments, named)), self.month, marks, self._added_up)
        if key not in self.answers:
            self.answers[key] = read(self, *arguments, **named)
        return cast(T, self.answers[key])


def require_only_proved_tables(name: str) -> None:
    if "finance." in statement(name, "clickhouse", dict.fromkeys(TABLES, "")):
        raise TypeError(
            f"{name} names a table. Read ${{positions}} or ${{balances}}, which hold only proved sections."
        )


def _records(lines: ProvedLines, kind: Callable[..., T], name: str, params: dict[str, object]) -> list[T]:
    require_only_proved_tables(name)
    return lines.books.clickhouse.records(kind, name, lines.tables, **lines.params, **params)
