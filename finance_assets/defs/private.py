"""Every use of what Dagster does not make public. docs/performance.md has the gains, and `test_private.py` fails if
Dagster changes any of it.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import dagster as dg
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log.base import AssetEntry, AssetRecord
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as Checks
from dagster._core.storage.event_log.schema import AssetKeyTable as Assets
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as Events
from dagster_postgres import DagsterPostgresStorage, PostgresEventLogStorage
from dagster_postgres.utils import create_pg_engine, pg_url_from_config
from sqlalchemy import Connection, Engine, bindparam

LOCATION = "finance_assets"
# Asked of the database at nearly every event, though the answers change only when Dagster is upgraded.
SCHEMA_QUESTIONS = ("has_table", "has_asset_key_col", "_has_asset_key_col_on_connection")
_has_tables: set[str] = set()

Kind = dg.DagsterEventType
# Another event follows each of these at once, so they can be written with it.
CAN_WAIT = {
    *(Kind.ASSET_MATERIALIZATION_PLANNED, Kind.ASSET_CHECK_EVALUATION_PLANNED, Kind.ASSET_CHECK_EVALUATION),
    *(Kind.STEP_OUTPUT, Kind.HANDLED_OUTPUT, Kind.STEP_SUCCESS),
}
# Dagster builds and compiles each statement anew for every event.
ADD_EVENTS = Events.insert().returning(Events.c.id, sort_by_parameter_order=True)
ADD_CHECKS = Checks.insert()
UPDATE_ASSET = Assets.update().where(Assets.c.asset_key == bindparam("asset"))
UPDATE_CHECK = Checks.update().where(
    Checks.c.asset_key == bindparam("asset"),
    Checks.c.check_name == bindparam("name"),
    Checks.c.run_id == bindparam("run"),
    Checks.c.partition == bindparam("month"),
)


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


@contextmanager
def batching_events(instance: dg.DagsterInstance) -> Iterator[None]:
    """Around one run. It leaves the rows that Dagster would, in two transactions for each step."""
    events = instance.event_log_storage
    if not isinstance(events, PostgresEventLogStorage):
        yield
        return
    batch = _EventBatch(events)
    replacements = {
        "store_event": batch.store_event,
        "_connect": batch.connect,
        "fetch_materializations": batch.fetch_materializations,
        "get_asset_records": batch.get_asset_records,
        "get_latest_tags_by_partition": batch.get_latest_tags_by_partition,
        "has_dynamic_partition": cache(events.has_dynamic_partition),
        "get_dynamic_partitions": cache(events.get_dynamic_partitions),
    }
    vars(events).update(replacements)
    try:
        yield
    finally:
        for name in replacements:
            delattr(events, name)
        batch.write()


class _EventBatch:
    """Stands in for some methods of the event storage. What the run itself materialised is not read back."""

    def __init__(self, events: PostgresEventLogStorage) -> None:
        self.events, self.stock = events, type(events)
        self.waiting: list[dg.EventLogEntry] = []
        self.materialised: dict[dg.AssetKey, dg.EventLogRecord] = {}

    def store_event(self, event: dg.EventLogEntry) -> None:
        self.waiting.append(event)
        if event.dagster_event_type not in CAN_WAIT:
            self.write()

    def connect(self) -> Any:
        """So that every other statement finds the events before it."""
        self.write()
        return self.stock._connect(self.events)

    def write(self) -> None:
        entries, self.waiting = self.waiting, []
        if not entries:
            return
        with self.stock._connect(self.events) as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            with connection.begin():
                rows = list(map(self.events._event_to_row, entries))
                ids = connection.execute(ADD_EVENTS, rows).scalars().all()
                records = list(map(dg.EventLogRecord, ids, entries))
                self._index_assets(connection, records)
                others = self._index_checks(connection, records, rows)
        for record in others:
            self.events.store_asset_check_event(record.event_log_entry, record.storage_id)

    def _index_assets(self, connection: Connection, records: list[dg.EventLogRecord]) -> None:
        for event_id, entry in records:
            if not (entry.dagster_event and (key := entry.dagster_event.asset_key)):
                continue
            self.events._store_asset_event_tags(connection, [entry], [event_id])
            values = self.events._get_asset_entry_values(entry, event_id, True)
            if not (
                values and connection.execute(UPDATE_ASSET, {"asset": key.to_string(), **values}).rowcount
            ):
                self.events._store_asset_event(connection, entry, event_id)
            if entry.asset_materialization:
                self.materialised[key] = dg.EventLogRecord(event_id, entry)

    def _index_checks(
        self, connection: Connection, records: list[dg.EventLogRecord], rows: list[dict[str, Any]]
    ) -> list[dg.EventLogRecord]:
        """Returns those that it leaves to Dagster: of no partition, or not planned."""
        planned, others = [], []
        for record, row in zip(records, rows, strict=True):
            kind = record.event_log_entry.dagster_event_type
            if kind not in (Kind.ASSET_CHECK_EVALUATION_PLANNED, Kind.ASSET_CHECK_EVALUATION):
                continue
            check: Any = record.event_log_entry.get_dagster_event().event_specific_data
            asset, run_id = check.asset_key.to_string(), row["run_id"]
            event = {
                "evaluation_event": row["event"],
                "evaluation_event_timestamp": row["timestamp"],
                "evaluation_event_storage_id": record.storage_id,
            }
            if kind == Kind.ASSET_CHECK_EVALUATION:
                target = check.target_materialization_data
                event["execution_status"] = "SUCCEEDED" if check.passed else "FAILED"
                event["materialization_event_storage_id"] = target and target.storage_id
                which = {"asset": asset, "name": check.check_name, "run": run_id, "month": check.partition}
                if not connection.execute(UPDATE_CHECK, which | event).rowcount:
                    others.append(record)
            elif check.partitions_subset:
                event |= {"asset_key": asset, "check_name": check.check_name, "run_id": run_id}
                planned += [
                    {**event, "partition": key, "execution_status": "PLANNED"}
                    for key in check.partitions_subset.get_partition_keys()
                ]
            else:
                others.append(record)
        if planned:
            connection.execute(ADD_CHECKS, planned)
        return others

    def _own(self, key: dg.AssetKey, partitions: Sequence[str] | None) -> dg.EventLogRecord | None:
        record = self.materialised.get(key)
        return record if record and [record.partition_key] == partitions else None

    def fetch_materializations(
        self, wanted: Any, limit: int, cursor: Any = None, ascending: bool = False
    ) -> Any:
        own = isinstance(wanted, dg.AssetRecordsFilter) and self._own(
            wanted.asset_key, wanted.asset_partitions
        )
        is_latest = (limit, cursor, ascending) == (1, None, False)
        if own and is_latest and wanted == dg.AssetRecordsFilter(wanted.asset_key, wanted.asset_partitions):
            return dg.EventRecordsResult([own], cursor="", has_more=False)
        return self.stock.fetch_materializations(self.events, wanted, limit, cursor, ascending)

    def get_asset_records(self, keys: Sequence[dg.AssetKey] | None = None) -> Sequence[AssetRecord]:
        if keys is None:
            return self.stock.get_asset_records(self.events)
        own = [
            AssetRecord(
                storage_id=0, asset_entry=AssetEntry(asset_key=key, last_materialization_record=record)
            )
            for key, record in self.materialised.items()
            if key in keys
        ]
        rest = [key for key in keys if key not in self.materialised]
        return [*own, *(self.stock.get_asset_records(self.events, rest) if rest else [])]

    def get_latest_tags_by_partition(
        self,
        key: dg.AssetKey,
        kind: Kind,
        names: Sequence[str],
        asset_partitions: Sequence[str] | None = None,
    ) -> Mapping[str, Mapping[str, str]]:
        if kind == Kind.ASSET_MATERIALIZATION and (own := self._own(key, asset_partitions)):
            tags = self.events._tags_for_asset_event(own.event_log_entry)
            return {str(own.partition_key): {name: tags[name] for name in names}}
        return self.stock.get_latest_tags_by_partition(self.events, key, kind, names, asset_partitions)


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
    unrun = Checks.delete().where(Checks.c.run_id == run_id, Checks.c.execution_status == "PLANNED")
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
