"""Each private part of Dagster that is used, so that a new release cannot change one unnoticed.

`withdraw_unrun_checks` is held by `test_marks.py`.
"""

import dagster as dg
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.storage.tags import REPOSITORY_LABEL_TAG

from finance_assets.defs import private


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
