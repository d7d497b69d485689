"""The errors that users are meant to read."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from finance_assets.messages import Message, Remedy

PROBLEMS_SHOWN = 50


class Worded(Exception):
    """Takes a message, or what one is made of. As text, it reads as the command words it."""

    def __init__(self, text: str | Message, /, *, remedy: Remedy | None = None, **values: object) -> None:
        self.message = text if isinstance(text, Message) else Message(text, remedy=remedy, **values)
        super().__init__(self.message)


class Refused(Worded):
    """The work was not done. The message names the cause, and what to do next."""


class Invalid(Worded, ValueError):
    """One value cannot be taken. Whoever catches it says where the value stood."""


class Problem(NamedTuple):
    """What is wrong at one place in a file. Rows count from 1, as an editor shows them."""

    row: int | None
    column: str | None
    cause: Message

    @property
    def message(self) -> Message:
        if self.row and self.column:
            return Message("row {row}, column {column}: {cause}", **self._asdict())
        if self.row:
            return Message("row {row}: {cause}", row=self.row, cause=self.cause)
        if self.column:
            return Message("column {column}: {cause}", column=self.column, cause=self.cause)
        return self.cause

    def __str__(self) -> str:
        return str(self.message)


class BadFile(Refused):
    """A file is taken whole or not at all, so every problem is reported at once."""

    def __init__(self, path: Path | str, problems: Iterable[Problem]) -> None:
        self.problems = sorted(problems, key=lambda problem: problem.row or 0)
        shown = [problem.message for problem in self.problems[:PROBLEMS_SHOWN]]
        if hidden := len(self.problems) - len(shown):
            shown.append(Message("and {count:,} more", count=hidden))
        super().__init__(
            Message(
                "{path} was not imported. Correct it and import it again:\n{problems:lines}",
                path=path,
                problems=[Message("  {problem}", problem=problem) for problem in shown],
            )
        )
