"""Turns a step of the ledger into a partitioned asset whose checks are its controls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import dagster as dg

from finance_assets.close.months import busy_lock
from finance_assets.close.progress import record_run
from finance_assets.close.steps import Shown
from finance_assets.core.books import Books
from finance_assets.core.checks import Check, Control, ControlFailed
from finance_assets.core.controls import Waiting, stored_results
from finance_assets.core.entities import Month
from finance_assets.defs.metadata import as_metadata
from finance_assets.defs.partitions import entity_months, month_of
from finance_assets.messages import DAGSTER
from finance_assets.stores.outages import explain

Step = Callable[[dg.AssetExecutionContext, Books, Month], Shown]
WAITING = "waiting"
BESIDE_THE_CLOSE = ("preliminary", "reconcile")


def step_asset(
    deps: Sequence[Any],
    controls: Sequence[Control] = (),
    group: str = "close",
    kinds: Sequence[str] = ("clickhouse",),
) -> Callable[[Step], dg.AssetsDefinition]:
    """The function gives the asset its name and, by its docstring, its description."""

    def define(step: Step) -> dg.AssetsDefinition:
        name, description = step.__name__, " ".join(str(step.__doc__).split())
        source = dg.LocalFileCodeReference(
            file_path=step.__code__.co_filename, line_number=step.__code__.co_firstlineno
        )
        spec = dg.AssetSpec(
            name,
            deps=deps,
            description=description,
            group_name=group,
            kinds=set(kinds),
            partitions_def=entity_months,
            skippable=True,
            metadata={"dagster/code_references": dg.CodeReferencesMetadataValue(code_references=[source])},
        )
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
            required_resource_keys={"books"},
        )
        def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
            if not context.selected_asset_keys:
                raise dg.Failure(f"A control runs with its step: materialise {name}.", allow_retries=False)
            yield from _run(context, step, spec.key)

        return asset

    return define


def _run(context: dg.AssetExecutionContext, step: Step, key: dg.AssetKey) -> Iterator[Any]:
    books: Books = context.resources.books
    books.checks.clear()
    try:
        month = month_of(books, context.partition_key)
        shown: Shown = {"result": "The entity's books start later."}
        if month.period >= month.entity.first_period:
            with books.pg.lock(busy_lock(month.entity.entity_id), shared=True):
                shown = _recorded(context, step, books, month)
    except Waiting as waiting:
        yield from _check_results(context, books, key)
        page = books.settings.desk_url and books.settings.desk_url + waiting.page
        context.log.warning(f"{waiting} On the desk: {page}" if page else str(waiting))
        context.instance.add_run_tags(context.run.run_id, {WAITING: str(waiting).partition(". ")[0]})
        link = {"on the desk": dg.MetadataValue.url(page)} if page else {}
        metadata = as_metadata({WAITING: str(waiting), **link, **waiting.shown})
        yield dg.AssetObservation(
            key, partition=context.partition_key, metadata=metadata, description=str(waiting)
        )
        return
    except Exception as error:
        if not (cause := explain(error)):
            raise
        yield from _check_results(context, books, key)
        rows = as_metadata({"offending rows": error.check.rows}) if isinstance(error, ControlFailed) else {}
        raise dg.Failure(DAGSTER.say(cause), metadata=rows, allow_retries=False) from None
    # Every control that blocks has passed by now. Dagster ties a result to the materialisation before it.
    yield dg.MaterializeResult(asset_key=key, metadata=as_metadata(shown))
    yield from _check_results(context, books, key)
    yield from _checks_not_run(context, books, month, key)


def _recorded(context: dg.AssetExecutionContext, step: Step, books: Books, month: Month) -> Shown:
    """The desk's board learns here which run worked on a month, and why it stopped."""
    outcome, message = "done", ""
    try:
        return step(context, books, month)
    except Exception as error:
        outcome = "waiting" if isinstance(error, Waiting) else "failed"
        message = str(explain(error) or "See the run in Dagster.")
        raise
    finally:
        with suppress(Exception):  # where Postgres is the fault, the step's own error says more
            if context.job_name not in BESIDE_THE_CLOSE:
                record_run(books, month, context.run.run_id, outcome, message)


def _checks_not_run(
    context: dg.AssetExecutionContext, books: Books, month: Month, key: dg.AssetKey
) -> Iterator[dg.AssetCheckResult]:
    """A step that was done before, or is not due, runs no control; the next step needs a result all the same."""
    ran = {check.control.name for check in books.checks if check.month == month}
    if rest := sorted({check.name for check in context.selected_asset_check_keys} - ran):
        stored = stored_results(books, month)
        for name in rest:
            said = "Passed when the month was sealed." if name in stored else "Not due in this month."
            yield dg.AssetCheckResult(passed=True, asset_key=key, check_name=name, description=said)


def _check_results(
    context: dg.AssetExecutionContext, books: Books, key: dg.AssetKey
) -> Iterator[dg.AssetCheckResult]:
    selected = {check.name for check in context.selected_asset_check_keys}
    results: dict[str, Check] = {}
    for check in books.checks:
        if check.passed and check.rows:
            context.log.warning(check.repair_notice())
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
            else {"offending rows": check.rows, "what to do": check.remedy}
        )
        yield dg.AssetCheckResult(
            passed=check.passed,
            asset_key=key,
            check_name=name,
            severity=dg.AssetCheckSeverity.ERROR if check.control.blocks else dg.AssetCheckSeverity.WARN,
            description=None if check.passed else check.remedy,
            metadata=as_metadata(shown),
        )
