"""Loads statements from `sql/`, which has a file for each module that runs any.

The statement `close/revaluation/fx_target` stands in `sql/close/revaluation.sql`, under the line
`-- name fx_target: clickhouse`. With `reader` at the end of that line, the readers' service may answer it.

`${folder/file/name}` in a statement stands for that statement, and `${name}` for a piece of SQL that the caller
supplies, such as a table's name. Values never go that way: they are bound as parameters.
"""

import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

Database = Literal["postgres", "clickhouse"]

SQL = files("finance_assets.sql")
HEADING = re.compile(r"^-- name (\w+): (postgres|clickhouse)( reader)?\n", re.MULTILINE)
PLACEHOLDER = re.compile(r"\$\{([\w/]+)\}")
COMMENT_LINE = re.compile(r"^\s*--.*\n", re.MULTILINE)


class Statement(NamedTuple):
    text: str
    is_for_readers: bool


@cache
def statements_in(file: str) -> dict[tuple[str, str], Statement]:
    """By name and database."""
    _, *parts = HEADING.split(SQL.joinpath(f"{file}.sql").read_text(encoding="utf-8"))
    return {
        (name, database): Statement(without_comments(text), bool(reader))
        for name, database, reader, text in zip(
            parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True
        )
    }


def find(name: str, database: Database) -> Statement:
    file, _, own_name = name.rpartition("/")
    return statements_in(file)[own_name, database]


def without_comments(text: str) -> str:
    return COMMENT_LINE.sub("", text).strip()


def expand(text: str, included: Callable[[str], str], pieces: dict[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        return expand(included(found[1]) if "/" in found[1] else pieces[found[1]], included, pieces)

    return PLACEHOLDER.sub(replacement, text)


def statement(name: str, database: Database, pieces: dict[str, str] | None = None) -> str:
    return expand(find(name, database).text, lambda other: find(other, database).text, pieces or {})
