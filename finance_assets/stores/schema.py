"""The files in `sql/schema`.

Numbered migrations make the tables, and never change once released. Postgres's functions and ClickHouse's
views are in files that are edited in place.
"""

import hashlib
from collections.abc import Callable

from finance_assets.stores.sql import SQL, expand, find, without_comments

DIALECTS = {"postgres": "pg", "clickhouse": "ch"}


def migrations(database: str) -> dict[str, str]:
    """By name, in order. What one includes comes from `schema/included`, where it is as frozen as they are."""

    def included(name: str) -> str:
        return without_comments(
            SQL.joinpath(f"schema/included/{name}.{DIALECTS[database]}.sql").read_text("utf-8")
        )

    return _files(database, included)


def functions() -> list[str]:
    return list(_files("functions", lambda name: find(name, "postgres").text).values())


def functions_sha256() -> str:
    return hashlib.sha256("".join(functions()).encode()).hexdigest()


def views() -> list[str]:
    return list(_files("views", lambda name: find(name, "clickhouse").text).values())


def whole(database: str) -> str:
    """All that is run on a database, as one text."""
    return "\n".join([*migrations(database).values(), *(functions() if database == "postgres" else views())])


def _files(folder: str, included: Callable[[str], str]) -> dict[str, str]:
    files = sorted(SQL.joinpath(f"schema/{folder}").iterdir(), key=lambda file: file.name)
    return {file.name: expand(file.read_text(encoding="utf-8"), included, {}) for file in files}
