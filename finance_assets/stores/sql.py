"""Loads statements from `sql/`, one to a file.

`${folder/name}` in a statement stands for that file, and `${name}` for a piece of SQL that the caller
supplies, such as a table's name. Values never go that way: they are bound as parameters.
"""

import re
from functools import cache
from importlib.resources import files

SQL = files("finance_assets.sql")
PLACEHOLDER = re.compile(r"\$\{([\w/]+)\}")
COMMENT_LINE = re.compile(r"^\s*--.*\n", re.MULTILINE)


@cache
def _read(name: str, dialect: str) -> str:
    return COMMENT_LINE.sub("", SQL.joinpath(f"{name}.{dialect}.sql").read_text(encoding="utf-8")).strip()


def expand(text: str, dialect: str, pieces: dict[str, str], includes_in: str = "") -> str:
    def replacement(found: re.Match[str]) -> str:
        name = found[1]
        piece = _read(includes_in + name, dialect) if "/" in name else pieces[name]
        return expand(piece, dialect, pieces, includes_in)

    return PLACEHOLDER.sub(replacement, text)


def statement(name: str, dialect: str, pieces: dict[str, str] | None = None) -> str:
    return expand(_read(name, dialect), dialect, pieces or {})
