"""Each private part of Dagster that is used, so that a new release cannot change one unnoticed.

`withdraw_unrun_checks` is held by `test_marks.py`.
"""

import dagster as dg
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.storage.tags import REPOSITORY_LABEL_TAG

from finance_assets.defs import private

STORED = [
    """SELECT dagster_event_type, step_key, asset_key, partition FROM event_logs
       WHERE run_id = %(run)s ORDER BY 1, 2, 3, 4""",
    """SELECT c.asset_key, check_name, c.partition, execution_status, m.asset_key, m.dagster_event_type,
              evaluation_event = e.event, evaluation_event_timestamp = e.timestamp
       FROM asset_check_executions c JOIN event_logs e ON e.id = evaluation_event_storage_id
       LEFT JOIN event_logs m ON m.id = materialization_event_storage_id WHERE c.run_id = %(run)s ORDER BY 1, 2""",
    """SELECT a.asset_key, e.asset_key, last_materialization_timestamp = e.timestamp FROM asset_keys a
       JOIN event_logs e ON e.id = (last_materialization::json ->> 'storage_id')::int
       WHERE last_run_id = %(run)s ORDER BY 1""",
    # Ids and data versions differ between runs, so it asks whether each names one that exists.
    """SELECT t.asset_key, key, value IN (SELECT id::text FROM event_logs WHERE run_id = %(run)s), value IN (
           SELECT encode(sha256(value::bytea), 'hex') FROM asset_event_tags WHERE key = 'dagster/data_version')
       FROM asset_event_tags t JOIN event_logs e ON e.id = event_id WHERE run_id = %(run)s ORDER BY 1, 2""",
]


def connections_made(ledger):
    ledger.sql("SELECT pg_stat_clear_snapshot()")
    return {pid for (pid,) in ledger.sql("SELECT pid FROM pg_stat_activity WHERE datname = 'dagster'")}


def test_a_second_instance_uses_the_connections_of_the_first(ledger, dagster):
    dagster.instance.get_runs(limit=1)
    before = connections_made(ledger)
    with dg.DagsterInstance.from_ref(dagster.instance.get_ref()) as again:
        for storage in (again.run_storage, again.event_log_storage, again.schedule_storage):
            with storage._engine.connect() as connection:
                assert connection.exec_driver_sql("SELECT pg_backend_pid()").scalar() in before
            assert "_engine" in type(storage).__init__.__code__.co_names


def test_the_schema_is_asked_about_once(dagster):
    events = dagster.instance.event_log_storage
    private.speed_up(dagster.instance)
    assert events.has_table("event_logs") and not events.has_table("no_such_table")
    assert all(name in vars(events) and hasattr(type(events), name) for name in private.SCHEMA_QUESTIONS)


def test_a_backfill_is_tagged_with_its_first_wait(dagster):
    dagster.instance.add_backfill(PartitionBackfill("abc", BulkActionStatus.COMPLETED_FAILED, False, {}, 0.0))
    for wait in ("for bea", "for January"):
        private.tag_backfill(dagster.instance, "abc", {"backfill_waiting": wait})
    assert dagster.instance.get_backfill("abc").tags == {"backfill_waiting": "for bea"}


def test_a_commands_run_names_the_code_that_can_execute_it_again(ledger, dagster):
    ledger.entity(first="2024-11").run("close", "2024-11")
    (run,) = dagster.instance.get_runs(
        dg.RunsFilter(tags={REPOSITORY_LABEL_TAG: "__repository__@finance_assets"})
    )
    assert run.remote_job_origin.location_name == "finance_assets" and run.job_name == "close"


def stored_by(dagster, run_id):
    with dagster.instance.event_log_storage.index_connection() as connection:
        return [connection.exec_driver_sql(query, {"run": run_id}).fetchall() for query in STORED]


def test_batched_events_leave_the_rows_that_dagster_would(ledger, dagster):
    ledger.entity(first="2024-10").close("2024-10")
    ledger.run("close", "2024-11")
    (batched,) = dagster.instance.get_runs(limit=1)
    by_batches = stored_by(dagster, batched.run_id)
    assert all(by_batches)

    ledger.run("period", "reopen", "2024-11", "--entity", "CO01", "--as", "bea")
    dagster.instance.event_log_storage.wipe()
    assert stored_by(dagster, dagster.run("close", "CO01|2024-11").run_id) == by_batches
