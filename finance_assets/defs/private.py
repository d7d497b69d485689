"""Every use of what Dagster does not make public. docs/performance.md has the gains, and `test_private.py` fails if
Dagster changes any of it.
"""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import dagster as dg
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster_postgres import DagsterPostgresStorage, PostgresEventLogStorage
from dagster_postgres.utils import create_pg_engine, pg_url_from_config
from sqlalchemy import Engine

LOCATION = "finance_assets"
# Asked of the database at nearly every event, though the answers change only when Dagster is upgraded.
SCHEMA_QUESTIONS = ("has_table", "has_asset_key_col", "_has_asset_key_col_on_connection")
_has_tables: set[str] = set()


class PooledStorage(DagsterPostgresStorage):
    """Dagster's own opens a connection for every query, and looks for its tables at every tick of a sensor."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> "PooledStorage":
        url = pg_url_from_config(config_value)
        storage = cls(url, should_autocreate_tables=url not in _has_tables, inst_data=inst_data)
        _has_tables.add(url)
        _share_connections(storage.run_storage, storage.event_log_storage, storage.schedule_storage)
        return storage


def speed_up(instance: dg.DagsterInstance) -> None:
    """For a process that executes runs, whichever Postgres storage it has: event writes are most of a small month."""
    events = instance.event_log_storage
    if isinstance(events, PostgresEventLogStorage) and not events._token_provider:
        _share_connections(instance.run_storage, events)
        for name in SCHEMA_QUESTIONS:
            setattr(events, name, _asked_once(getattr(events, name)))


def give_runs_an_origin(instance: dg.DagsterInstance) -> None:
    """A run that is executed in process has none, so the UI could neither list it under its job nor re-execute it."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    storage: Any = instance.run_storage
    add_run = storage.add_run
    storage.add_run = lambda run: add_run(
        run._replace(remote_job_origin=RemoteJobOrigin(repository, run.job_name))
    )


def withdraw_unrun_checks(instance: dg.DagsterInstance, run_id: str) -> None:
    """Dagster would show each check that a failed run had planned as failed too. They keep their last real result."""
    executions = AssetCheckExecutionsTable
    unrun = executions.delete().where(
        executions.c.run_id == run_id, executions.c.execution_status == "PLANNED"
    )
    events: Any = instance.event_log_storage
    with events.index_connection() as connection:
        connection.execute(unrun)


def tag_backfill(instance: dg.DagsterInstance, backfill_id: str, tags: Mapping[str, str]) -> None:
    """A backfill of assets counts a wait as a failure, so its row in the list of runs has to say what it was."""
    backfill = instance.get_backfill(backfill_id)
    if backfill and backfill.tags.keys().isdisjoint(tags):
        instance.update_backfill(backfill._replace(tags={**backfill.tags, **tags}))


def _share_connections(*storages: Any) -> None:
    for storage in storages:
        storage._engine = _engine(storage.postgres_url)


@cache
def _engine(url: str) -> Engine:
    engine = create_pg_engine(
        url, isolation_level="AUTOCOMMIT", pool_size=4, max_overflow=28, pool_recycle=300
    )
    os.register_at_fork(after_in_child=lambda: engine.dispose(close=False))
    return engine


def _asked_once(ask: Callable[..., bool]) -> Callable[..., bool]:
    answers: dict[str, bool] = {}

    def answer(*arguments: Any) -> bool:
        name = arguments[-1]
        if name not in answers:
            answers[name] = ask(*arguments)
        return answers[name]

    return answer
