"""Turns a step of the ledger into a partitioned asset whose checks are its controls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import dagster as dg

from finance_assets.close import steps
from finance_assets.close.months import busy_lock
from finance_assets.close.progress import record_run
from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Shown
from finance_assets.core.checks import Check, Control, ControlFailed
from finance_assets.core.controls import Waiting, stored_results
from finance_assets.core.entities import Month
from finance_assets.defs.metadata import as_metadata
from finance_assets.defs.partitions import entity_months, month_of
from finance_assets.messages import DAGSTER, Message
from finance_assets.stores.outages import explain

Step = Callable[[dg.AssetExecutionContext, CloseRun, Month], Shown]
Dependency = dg.AssetKey | dg.AssetDep | dg.AssetSpec | dg.AssetsDefinition
Event = dg.MaterializeResult | dg.AssetObservation | dg.AssetCheckResult
WAITING = "waiting"
BESIDE_THE_CLOSE = ("preliminary", "reconcile")


def step_asset(
    deps: Sequence[Dependency],
    controls: Sequence[Control] = (),
    group: str = "close",
    kinds: Sequence[str] = ("clickhouse",),
) -> Callable[[Step], dg.AssetsDefinition]:
    """The function gives the asset its name and, by its docstring, its description."""

    def define(step: Step) -> dg.AssetsDefinition:
        description = " ".join(str(step.__doc__).split())
        return _asset(_spec(step.__name__, description, deps, step, group, kinds), controls, step)

    return define


def voucher_asset(
    name: str, description: str, deps: Sequence[Dependency], step: steps.Step, rules: Callable[..., object]
) -> dg.AssetsDefinition:
    """Its source link leads to `rules`."""
    spec = _spec(name, description, deps, rules, "close", ["clickhouse"])
    return _asset(spec, step.controls, lambda context, run, month: step(run, month))


def _spec(
    name: str,
    description: str,
    deps: Sequence[Dependency],
    source: Callable[..., object],
    group: str,
    kinds: Sequence[str],
) -> dg.AssetSpec:
    link = dg.LocalFileCodeReference(
        file_path=source.__code__.co_filename, line_number=source.__code__.co_firstlineno
    )
    return dg.AssetSpec(
        name,
        deps=deps,
        description=description,
        group_name=group,
        kinds=set(kinds),
        partitions_def=entity_months,
        skippable=True,
        metadata={"dagster/code_references": dg.CodeReferencesMetadataValue(code_references=[link])},
    )


def _asset(spec: dg.AssetSpec, controls: Sequence[Control], step: Step) -> dg.AssetsDefinition:
    name = spec.key.to_user_string()
    check_specs = [
        dg.AssetCheckSpec(
            control.name,
            asset=name,
            description=control.proves,
            partitions_def=entity_months,
            blocking=control.blocks,
        )
        for control in controls
    ]

    # Subsettable, so that a control which a waiting step has not reached shows as not run.
    @dg.multi_asset(
        name=name,
        specs=[spec],
        check_specs=check_specs,
        can_subset=True,
        required_resource_keys={"close_run"},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Event]:
        if not context.selected_asset_keys:
            raise dg.Failure(f"A control runs with its step: materialise {name}.", allow_retries=False)
        yield from _run(context, step, spec.key)

    return asset


def _run(context: dg.AssetExecutionContext, step: Step, key: dg.AssetKey) -> Iterator[Event]:
    run: CloseRun = context.resources.close_run
    books = run.books
    run.checks.clear()
    try:
        month = month_of(books, context.partition_key)
        shown = Shown({"result": "The entity's books start later."})
        if month.period >= month.entity.first_period:
            with books.pg.lock(busy_lock(month.entity.entity_id), shared=True):
                shown = _recorded(context, step, run, month)
    except Waiting as waiting:
        yield from _check_results(context, run, key)
        said = DAGSTER.say(waiting.message)
        page = books.settings.desk_url and books.settings.desk_url + waiting.page
        context.log.warning(f"{said} On the desk: {page}" if page else said)
        context.instance.add_run_tags(context.run.run_id, {WAITING: said.partition(". ")[0]})
        link = {"on the desk": dg.MetadataValue.url(page)} if page else {}
        metadata = as_metadata({WAITING: said, **link, **waiting.tables})
        yield dg.AssetObservation(key, partition=context.partition_key, metadata=metadata, description=said)
        return
    except Exception as error:
        if not (cause := explain(error)):
            raise
        yield from _check_results(context, run, key)
        rows = as_metadata({"offending rows": error.check.rows}) if isinstance(error, ControlFailed) else {}
        raise dg.Failure(DAGSTER.say(cause), metadata=rows, allow_retries=False) from None
    # Every control that blocks has passed by now. Dagster ties a result to the materialisation before it.
    yield dg.MaterializeResult(asset_key=key, metadata=as_metadata(shown.facts | shown.tables))
    yield from _check_results(context, run, key)
    yield from _checks_not_run(context, run, month, key)


def _recorded(context: dg.AssetExecutionContext, step: Step, run: CloseRun, month: Month) -> Shown:
    """The desk's board learns here which run worked on a month, and why it stopped."""
    outcome, message = "done", None
    try:
        return step(context, run, month)
    except Exception as error:
        outcome = "waiting" if isinstance(error, Waiting) else "failed"
        message = explain(error) or Message("See the run in Dagster.")
        raise
    finally:
        with suppress(Exception):  # where Postgres is the fault, the step's own error says more
            if context.job_name not in BESIDE_THE_CLOSE:
                record_run(run.books, month, context.run.run_id, outcome, message)


def _checks_not_run(
    context: dg.AssetExecutionContext, run: CloseRun, month: Month, key: dg.AssetKey
) -> Iterator[dg.AssetCheckResult]:
    """A step that was done before, or is not due, runs no control; the next step needs a result all the same."""
    ran = {check.control.name for check in run.checks if check.month == month}
    if rest := sorted({check.name for check in context.selected_asset_check_keys} - ran):
        stored = stored_results(run.books, month)
        for name in rest:
            said = "Passed when the month was sealed." if name in stored else "Not due in this month."
            yield dg.AssetCheckResult(passed=True, asset_key=key, check_name=name, description=said)


def _check_results(
    context: dg.AssetExecutionContext, run: CloseRun, key: dg.AssetKey
) -> Iterator[dg.AssetCheckResult]:
    selected = {check.name for check in context.selected_asset_check_keys}
    results: dict[str, Check] = {}
    for check in run.checks:
        if check.is_repair:
            context.log.warning(str(check.repair_notice()))
        name = check.control.name
        if (
            check.month.key == context.partition_key
            and name in selected
            and (check.rows or name not in results)
        ):
            results[name] = check
    for name, check in results.items():
        shown = (
            {"found and mended": check.rows}
            if check.passed
            else {"offending rows": check.rows, "what to do": DAGSTER.say(check.advice)}
        )
        yield dg.AssetCheckResult(
            passed=check.passed,
            asset_key=key,
            check_name=name,
            severity=dg.AssetCheckSeverity.ERROR if check.control.blocks else dg.AssetCheckSeverity.WARN,
            description=None if check.passed else DAGSTER.say(check.advice),
            metadata=as_metadata(shown),
        )
