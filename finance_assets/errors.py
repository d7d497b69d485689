"""The errors that users are meant to read."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

PROBLEMS_SHOWN = 50


class Refused(Exception):
    """The message names the cause and what to do next."""


class Problem(NamedTuple):
    """What is wrong at one place in a file. Rows count from 1, as an editor shows them."""

    row: int | None
    column: str | None
    cause: str

    def __str__(self) -> str:
        place = [f"row {self.row}"] * bool(self.row) + [f"column {self.column}"] * bool(self.column)
        return f"{', '.join(place)}: {self.cause}" if place else self.cause


class BadFile(Refused):
    """A file is taken whole or not at all, so every problem is reported at once."""

    def __init__(self, path: Path | str, problems: Iterable[Problem]) -> None:
        self.problems = sorted(problems, key=lambda problem: problem.row or 0)
        lines = [f"  {problem}" for problem in self.problems[:PROBLEMS_SHOWN]]
        if hidden := len(self.problems) - len(lines):
            lines.append(f"  and {hidden:,} more")
        super().__init__("\n".join([f"{path} was not imported. Correct it and import it again:", *lines]))
