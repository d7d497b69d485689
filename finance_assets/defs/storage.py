"""Takes the avoidable cost out of Dagster's event writes, which is most of a small month's time."""

from collections.abc import Callable
from typing import Any

import dagster as dg

# Asked of the database at nearly every event, though the answers change only when Dagster is upgraded.
SCHEMA_QUESTIONS = ("has_table", "has_asset_key_col", "_has_asset_key_col_on_connection")


def speed_up(instance: dg.DagsterInstance) -> None:
    """For a process that executes runs: keep connections open, and ask about the schema once."""
    instance.optimize_for_webserver(statement_timeout=600_000, pool_recycle=60, max_overflow=8)
    storage = instance.event_log_storage
    for name in SCHEMA_QUESTIONS:
        if ask := getattr(storage, name, None):
            setattr(storage, name, _asked_once(ask))


def _asked_once(ask: Callable[..., bool]) -> Callable[..., bool]:
    answers: dict[str, bool] = {}

    def answer(*arguments: Any) -> bool:
        name = arguments[-1]
        if name not in answers:
            answers[name] = ask(*arguments)
        return answers[name]

    return answer
