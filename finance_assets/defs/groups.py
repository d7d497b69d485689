"""A group's sealed statements by month, and the sensor that keeps them current."""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

import dagster as dg

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.controls import Waiting
from finance_assets.defs import out_of_date, partitions, private, tags
from finance_assets.defs.assets import fx_rates, legal_archive
from finance_assets.defs.backlog import UNFINISHED
from finance_assets.defs.execution import Event, tell, waiting_event
from finance_assets.defs.metadata import as_metadata
from finance_assets.defs.sensors import FIRST_RETRY_S, MOST_RUNS, START_UP_S
from finance_assets.group import checks, closing, intercompany
from finance_assets.group.register import Group, all_groups, group_named
from finance_assets.group.seals import GroupMonth, Survey
from finance_assets.messages import DAGSTER
from finance_assets.seal.seal_format import sha256
from finance_assets.stores.outages import explain

KEY = dg.AssetKey("group_statements")
groups = dg.DynamicPartitionsDefinition(name="group")
group_months = dg.MultiPartitionsDefinition({"group": groups, "month": partitions.months})
# Who the members are is data, so the graph can only say: any entity, in the same month.
same_month = dg.MultiPartitionMapping(
    {"month": dg.DimensionPartitionMapping("month", dg.IdentityPartitionMapping())}
)
SEAL_IS_CURRENT = dg.AssetCheckSpec(
    "seal_is_current",
    asset=KEY,
    description="Nothing that the month's latest seal rests on has changed since.",
    partitions_def=group_months,
)
SEAL_IS_STALE = (
    "Out of date: a member's seal, a rate, the mapping, the members or the group's vouchers have changed since "
    "this seal. The next close adds a revision."
)
STATEMENTS = dg.AssetSpec(
    KEY,
    deps=[dg.AssetDep(legal_archive, partition_mapping=same_month), fx_rates],
    description="Consolidates a group's month, seals its four statements over the members' seals, and archives them. "
    "It waits until every member's month is sealed and no voucher of the group waits.",
    group_name="groups",
    kinds={"postgres", "s3"},
    partitions_def=group_months,
    skippable=True,
)
CHECKS = [
    dg.AssetCheckSpec(
        each.name, asset=KEY, description=each.proves, partitions_def=group_months, blocking=True
    )
    for each in checks.CHECKS
]


@dg.multi_asset(
    name="group_statements", specs=[STATEMENTS], check_specs=[*CHECKS, SEAL_IS_CURRENT], can_subset=True
)
def group_statements(context: dg.AssetExecutionContext, books: dg.ResourceParam[Books]) -> Iterator[Event]:
    try:
        if context.selected_asset_keys:
            yield from _close(context, books)
        else:
            tell(context, {tags.SKIPPED: "These checks run when a group's month is materialised."})
    except Exception as error:
        private.withdraw_unrun_checks(context.instance, context.run.run_id)
        if not (cause := explain(error)):
            raise
        raise dg.Failure(DAGSTER.say(cause), allow_retries=False) from None


def _close(context: dg.AssetExecutionContext, books: Books) -> Iterator[Event]:
    group_id, label = context.partition_key.split("|")
    month = GroupMonth(group_named(books, group_id), periods.parse(label))
    if not month.has_subsidiary:
        tell(context, {tags.SKIPPED: f"{month} has no subsidiary."})
        return
    for warning in intercompany.blind_spots(month.group):
        context.log.warning(DAGSTER.say(warning))
    try:
        revision = closing.close_month(books, month)
    except Waiting as waiting:
        yield from _stale_seal(books, month)
        yield waiting_event(context, books, month, KEY, waiting)
        return
    except checks.ChecksFailed as failed:
        context.instance.add_run_tags(context.run.run_id, {tags.FAILED: failed.results[-1].control.name})
        yield from _stale_seal(books, month)
        yield from _results(context, failed.results)
        raise
    members = [{"entity": entity, "seal": seal} for entity, seal in revision.seal["members"].items()]
    yield dg.MaterializeResult(
        asset_key=KEY,
        metadata=as_metadata({"seal": revision.hash, "revision": revision.revision, "members": members}),
        data_version=dg.DataVersion(revision.hash),
    )
    yield from _results(context, checks.passed(month))
    if SEAL_IS_CURRENT.key in context.selected_asset_check_keys:
        yield dg.AssetCheckResult(passed=True, asset_key=KEY, check_name=SEAL_IS_CURRENT.name)


def _stale_seal(books: Books, month: GroupMonth) -> Iterator[dg.AssetCheckEvaluation]:
    """This run had planned that check, and would leave it as not run."""
    survey = Survey(books, month.group, month.period)
    if survey.latest(month.period) and not survey.current_hash(month.period):
        yield out_of_date.evaluation(SEAL_IS_CURRENT, month.key, SEAL_IS_STALE)


def _results(
    context: dg.AssetExecutionContext, results: list[checks.Result]
) -> Iterator[dg.AssetCheckResult]:
    for result in results:
        if dg.AssetCheckKey(KEY, result.control.name) in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(
                passed=not result.offenders,
                asset_key=KEY,
                check_name=result.control.name,
                description=DAGSTER.say(result.advice) if result.offenders else None,
                metadata=as_metadata({"offending rows": result.offenders}),
            )


close_group = dg.define_asset_job(
    "close_group",
    [group_statements],
    description="Seals a group's month. It freezes nothing: each member's close is requested on its own.",
)


class _Look(NamedTuple):
    """What the sensor last found of a group."""

    # The count of changes at which nothing was left to do. Until that moves, the group is not read again.
    settled_at: int | None
    # The partitions whose seals are marked as stale.
    stale: list[str]


@dg.sensor(
    job=close_group,
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Launches each group's earliest month whose members are sealed and that has no current seal, and "
    "marks the seals that are out of date. It also gives each group its partitions.",
)
def finish_group_close(
    context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]
) -> dg.SensorResult:
    found = {group.group_id: group for group in all_groups(books)}
    before = {group_id: _Look(*look) for group_id, look in json.loads(context.cursor or "{}").items()}
    if not found and not before:
        return dg.SensorResult(skip_reason="There is no group.")
    changes, looks, requests, marks = books.pg.row("defs/groups/changes").count, {}, [], []
    for group_id, group in found.items():
        looks[group_id] = last = before.get(group_id, _Look(None, []))
        if last.settled_at == changes:
            continue
        try:
            stale, due = _survey(books, context.instance, group)
            request, is_settled = _next_run(context.instance, group, due)
        except Exception as error:  # one group's fault must not cost the others their tick
            context.log.error(f"{group_id} was passed over: {explain(error) or repr(error)}")
            continue
        looks[group_id] = _Look(changes if is_settled else None, stale)
        requests += [request] if request else []
        for key in sorted(set(stale) ^ set(last.stale)):
            marks.append(
                out_of_date.evaluation(SEAL_IS_CURRENT, key, SEAL_IS_STALE if key in stale else None)
            )
    known = set(context.instance.get_dynamic_partitions("group"))
    added, removed = sorted(found.keys() - known), sorted(known - found.keys())
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else "No group's month can be sealed now.",
        cursor=json.dumps(looks),
        asset_events=marks,
        dynamic_partitions_requests=[
            *([groups.build_add_request(added)] if added else []),
            *([groups.build_delete_request(removed)] if removed else []),
        ],
    )


def _survey(books: Books, instance: dg.DagsterInstance, group: Group) -> tuple[list[str], dict[str, str]]:
    """The partitions whose seals are stale; and those that a run could bring up to date, each with its situation."""
    survey, stale, due = Survey(books, group, periods.current()), [], {}
    first = periods.parse(partitions.FIRST_PERIOD)
    for period in periods.between(max(first, group.first_period), periods.current()):
        month, latest, current = GroupMonth(group, period), survey.latest(period), survey.current_hash(period)
        if latest and not current:
            stale.append(month.key)
        # A seal that the command made is not shown in Dagster yet.
        is_shown = current and current == out_of_date.materialised_version(instance, KEY, month.key)
        if month.has_subsidiary and not is_shown and not survey.wait(period):
            rates = books.pg.row("defs/groups/last_rates", through=periods.last_day(period)).import_id
            due[month.key] = sha256(repr([month.key, latest and latest.hash, survey.basis(period), rates]))
    return stale, due


def _next_run(
    instance: dg.DagsterInstance, group: Group, due: dict[str, str]
) -> tuple[dg.RunRequest | None, bool]:
    """One run at a time, so that months are chained in order. Also tells whether nothing is left to try."""
    unfinished = dg.RunsFilter(statuses=UNFINISHED, tags={tags.GROUP: group.group_id})
    for record in instance.get_run_records(unfinished):
        is_queued = record.dagster_run.status == dg.DagsterRunStatus.QUEUED
        if is_queued or time.time() < record.update_timestamp.timestamp() + START_UP_S:
            return None, False
    for key, situation in due.items():
        earlier = instance.get_run_records(dg.RunsFilter(tags={tags.SITUATION: situation}))
        if earlier and tags.FAILED in earlier[0].dagster_run.tags:
            continue  # a check would fail again, and a later month may be right
        if len(earlier) >= MOST_RUNS:
            break  # later months are made from the same books
        pause_s = FIRST_RETRY_S * 4 ** (len(earlier) - 1)
        if earlier and time.time() < earlier[0].update_timestamp.timestamp() + pause_s:
            return None, False
        run_key = f"{situation}|{len(earlier)}"
        return dg.RunRequest(run_key, partition_key=key, tags={tags.SITUATION: situation}), False
    return None, True
