"""The files in `sql/schema`.

Numbered migrations make the tables, and never change once released. Postgres's functions and ClickHouse's
views are in files that are edited in place.
"""

import hashlib

from finance_assets.stores.sql import SQL, expand

DIALECTS = {"postgres": "pg", "clickhouse": "ch"}


def migrations(database: str) -> dict[str, str]:
    """By name, in order. What one includes comes from `schema/included`, where it is as frozen as they are."""
    return _statements(database, DIALECTS[database], "schema/included/")


def functions() -> list[str]:
    return list(_statements("functions", "pg").values())


def functions_sha256() -> str:
    return hashlib.sha256("".join(functions()).encode()).hexdigest()


def views() -> list[str]:
    return list(_statements("views", "ch").values())


def whole(database: str) -> str:
    """All that is run on a database, as one text."""
    return "\n".join([*migrations(database).values(), *(functions() if database == "postgres" else views())])


def _statements(folder: str, dialect: str, includes_in: str = "") -> dict[str, str]:
    files = sorted(SQL.joinpath(f"schema/{folder}").iterdir(), key=lambda file: file.name)
    return {file.name: expand(file.read_text(encoding="utf-8"), dialect, {}, includes_in) for file in files}
