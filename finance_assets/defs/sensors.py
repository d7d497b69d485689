"""Finishes the closes that people asked for, and marks what is out of date. Like every sensor here, these only read
the books, and so wait for no lock.
"""

import json
import time
from collections.abc import Sequence

import dagster as dg

from finance_assets.close import months
from finance_assets.core.books import Books
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Entity
from finance_assets.defs import jobs, out_of_date, partitions, private, tags
from finance_assets.defs.backlog import UNFINISHED
from finance_assets.defs.each_entity import for_each_entity
from finance_assets.defs.execution import BESIDE_THE_CLOSE
from finance_assets.messages import DAGSTER

RUNNING = dg.DefaultSensorStatus.RUNNING
MOST_RUNS = 4
FIRST_RETRY_S = 10
# A run takes its lock only once its first step starts.
START_UP_S = 60
# A change may wait this many hourly ticks for its refresh.
TICKS_TOLERATED = 2


@dg.sensor(
    job=jobs.close,
    minimum_interval_seconds=3,
    default_status=RUNNING,
    description="Launches each entity's earliest requested month that can go on, and retries a failed run three times. "
    "It also gives each entity its partitions, and marks the seals that a late change has put out of date.",
)
def finish_close(context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]) -> dg.SensorResult:
    """The cursor holds the months that are marked, by entity."""
    instance, entities = context.instance, partitions.shown_entities(books, context.instance)
    unfinished = instance.get_run_records(dg.RunsFilter(statuses=UNFINISHED))
    outcomes = for_each_entity(
        context, entities, lambda entity: _next_run(books, instance, entity, unfinished)
    )
    requests = [outcome for outcome in outcomes.values() if isinstance(outcome, dg.RunRequest)]
    reasons = [outcome for outcome in outcomes.values() if isinstance(outcome, str)]

    marked: dict[str, list[str]] = json.loads(context.cursor or "{}")
    stale = for_each_entity(context, entities, lambda entity: _stale_keys(books, entity))
    marks = [mark for entity_id, keys in stale.items() for mark in _marks(marked.get(entity_id, []), keys)]

    added, removed = partitions.entity_changes(books, instance)
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else " ".join(reasons) or "No requested month can go on now.",
        cursor=json.dumps({entity_id: keys for entity_id, keys in (marked | stale).items() if keys}),
        asset_events=marks,
        dynamic_partitions_requests=[
            *([partitions.entities.build_add_request(added)] if added else []),
            *([partitions.entities.build_delete_request(removed)] if removed else []),
        ],
    )


def _stale_keys(books: Books, entity: Entity) -> list[str]:
    return [month.key for month in months.stale_seals(books, entity) if not partitions.too_early(month)]


def _marks(were_stale: list[str], are_stale: list[str]) -> list[dg.AssetCheckEvaluation]:
    return [
        out_of_date.evaluation(spec, key, out_of_date.SEAL_IS_STALE if key in are_stale else None)
        for key in sorted(set(were_stale) ^ set(are_stale))
        for spec in out_of_date.SEAL_IS_CURRENT
    ]


def _next_run(
    books: Books, instance: dg.DagsterInstance, entity: Entity, unfinished: Sequence[dg.RunRecord]
) -> dg.RunRequest | str | None:
    """The run to launch, or else why there is none, if a person should know."""
    if _is_busy(books, instance, entity, unfinished):
        return None
    try:
        found = months.resumable(books, entity)
    except Waiting as waiting:
        return DAGSTER.say(waiting.message)
    if not found:
        return None
    if obstacle := partitions.too_early(found.month):
        return obstacle
    earlier = instance.get_run_records(dg.RunsFilter(tags={tags.SITUATION: found.situation}))
    if len(earlier) >= MOST_RUNS:
        return f"{found.month} is still not sealed after {MOST_RUNS} runs: mend what they name and materialise it."
    if earlier and (wait := earlier[0].dagster_run.tags.get(tags.WAITING)):
        return f"{found.month} is waiting: {wait}"  # nothing has happened since that could end it
    if earlier and time.time() < earlier[0].update_timestamp.timestamp() + FIRST_RETRY_S * 4 ** (
        len(earlier) - 1
    ):
        return f"{found.month} will be tried again shortly."
    return dg.RunRequest(
        run_key=f"{found.situation}|{len(earlier)}",
        partition_key=found.month.key,
        tags={tags.SITUATION: found.situation},
    )


def _is_busy(
    books: Books, instance: dg.DagsterInstance, entity: Entity, unfinished: Sequence[dg.RunRecord]
) -> bool:
    if books.pg.is_locked(months.busy_lock(entity.entity_id)):
        return True
    for record in unfinished:
        run = record.dagster_run
        if run.tags.get(tags.ENTITY) != entity.entity_id or run.job_name in BESIDE_THE_CLOSE:
            continue
        if run.tags.get(tags.COMMAND) == run.run_id:  # a live command holds the lock throughout
            _end_killed(instance, run.run_id)
        elif (
            run.status == dg.DagsterRunStatus.QUEUED
            or time.time() < record.update_timestamp.timestamp() + START_UP_S
        ):
            return True
    return False


def _end_killed(instance: dg.DagsterInstance, run_id: str) -> None:
    """No job could do this: the dead run may hold the last place in the queue."""
    run = instance.get_run_by_id(run_id)
    if run and not run.is_finished:
        private.withdraw_unrun_checks(instance, run_id)
        instance.report_run_failed(run, "The command that ran this was killed.")


@dg.sensor(
    minimum_interval_seconds=3600,
    default_status=RUNNING,
    description="Marks the preliminary figures of a month whose change has waited two hours for its refresh.",
)
def watch_preliminary(context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]) -> dg.SensorResult:
    """The cursor counts, for each month and version shown, the ticks that have found it out of date."""
    waited: dict[str, int] = json.loads(context.cursor or "{}")
    found = for_each_entity(
        context,
        partitions.shown_entities(books, context.instance),
        lambda entity: out_of_date.outdated_figures(context.instance, books, entity),
    )
    waiting, marks = {}, []
    for outdated in found.values():
        for month, shown in outdated.items():
            name = f"{month.key} {shown}"
            waiting[name] = waited.get(name, 0) + 1
            if waiting[name] == TICKS_TOLERATED + 1:
                spec = out_of_date.FIGURES_ARE_CURRENT
                marks.append(out_of_date.evaluation(spec, month.key, out_of_date.FIGURES_ARE_BEHIND))
    skip_reason = f"{len(waiting)} month(s) wait for a refresh."
    return dg.SensorResult(asset_events=marks, cursor=json.dumps(waiting), skip_reason=skip_reason)
