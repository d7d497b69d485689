"""Finishes the closes that people asked for, and closes again after a late change."""

import time

import dagster as dg

from finance_assets.close import months
from finance_assets.core.books import Books
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import all_entities
from finance_assets.defs import jobs
from finance_assets.defs.assets import REQUESTED_TAG
from finance_assets.defs.partitions import follow_entities
from finance_assets.messages import DAGSTER

SITUATION_TAG = "finance/situation"
COMMAND_TAG = "finance/command"
MOST_RUNS = 4
FIRST_RETRY_S = 10
# A run takes its lock only once its first step starts.
START_UP_S = 60
ABOUT_TO_START = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING]


@dg.sensor(
    job=jobs.close,
    minimum_interval_seconds=3,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"books"},
)
def finish_close(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Launches each entity's earliest requested month that can go on, and retries a failed run three times."""
    books = context.resources.books
    follow_entities(books, context.instance)
    outcomes = [_next_run(books, context.instance, entity) for entity in all_entities(books)]
    if requests := [outcome for outcome in outcomes if isinstance(outcome, dg.RunRequest)]:
        return dg.SensorResult(run_requests=requests)
    reasons = [outcome for outcome in outcomes if isinstance(outcome, str)]
    return dg.SensorResult(skip_reason=" ".join(reasons) or "No requested month can go on now.")


def _next_run(books: Books, instance: dg.DagsterInstance, entity: Entity) -> dg.RunRequest | str | None:
    try:
        if _is_busy(books, instance, entity) or not (found := months.resumable(books, entity)):
            return None
    except Waiting as waiting:
        return DAGSTER.say(waiting.message)
    earlier = instance.get_run_records(dg.RunsFilter(tags={SITUATION_TAG: found.situation}))
    if len(earlier) >= MOST_RUNS:
        return f"{found.month} is still not sealed after {MOST_RUNS} runs: mend what they name and materialise it."
    if earlier and time.time() < earlier[0].update_timestamp.timestamp() + FIRST_RETRY_S * 4 ** (
        len(earlier) - 1
    ):
        return f"{found.month} will be tried again shortly."
    return dg.RunRequest(
        run_key=f"{found.situation}|{len(earlier)}",
        partition_key=found.month.key,
        tags={SITUATION_TAG: found.situation, REQUESTED_TAG: "true"},
    )


def _is_busy(books: Books, instance: dg.DagsterInstance, entity: Entity) -> bool:
    unfinished = dg.RunsFilter(
        statuses=[*ABOUT_TO_START, dg.DagsterRunStatus.STARTED],
        tags={"dagster/partition/entity": entity.entity_id},
    )
    records = instance.get_run_records(unfinished)
    if books.pg.is_locked(months.busy_lock(entity.entity_id)):
        return True
    for record in records:
        run = instance.get_run_by_id(record.dagster_run.run_id) or record.dagster_run
        if COMMAND_TAG in run.tags:
            # The command holds the lock throughout. Left as it is, its run would keep a place in the queue.
            if not run.is_finished:
                instance.report_run_failed(run, "The command that ran this was killed.")
        elif (
            run.status == dg.DagsterRunStatus.QUEUED
            or time.time() < record.update_timestamp.timestamp() + START_UP_S
        ):
            return True
    return False
