"""The controls' results as Dagster's checks: red where that control failed, and green where it held."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Step
from finance_assets.core.checks import Check
from finance_assets.core.controls import stored_results
from finance_assets.core.entities import Month
from finance_assets.defs.metadata import as_metadata
from finance_assets.defs.partitions import too_early
from finance_assets.messages import DAGSTER

# The check of each control, by its name. An asset enters its own when it is defined.
KEYS: dict[str, dg.AssetCheckKey] = {}


def evaluated(
    context: dg.AssetExecutionContext, run: CloseRun, month: Month | None
) -> Iterator[dg.AssetCheckResult | dg.AssetCheckEvaluation]:
    """A step also meets controls of other steps and months, such as the replica's while it proves lines.

    Those are recorded under their own asset and month, unless they passed and this run has a step that reports them.
    """
    for check in _one_for_each(context, run.checks):
        key = KEYS[check.control.name]
        result: dict[str, Any] = {
            "asset_key": key.asset_key,
            "check_name": key.name,
            "passed": check.passed,
            "severity": dg.AssetCheckSeverity.ERROR if check.control.blocks else dg.AssetCheckSeverity.WARN,
            "description": None if check.passed else DAGSTER.say(check.advice),
            "metadata": as_metadata(_shown(check)),
        }
        if check.month == month and key in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(**result)
        elif not too_early(check.month) and not (
            check.passed and check.month == month and _is_planned(context, key)
        ):
            yield dg.AssetCheckEvaluation(**result, partition=check.month.key)


def last_failed(run: CloseRun, month: Month, step: Step) -> bool:
    """Whether a step that had nothing to do passed over a control which failed when it last ran."""
    skipped = {control.name for control in step.controls} - _ran(run, month)
    stored = stored_results(run.books, month) if skipped else {}
    return any(not stored[name].passed for name in skipped & stored.keys())


def _ran(run: CloseRun, month: Month) -> set[str]:
    return {check.control.name for check in run.checks if check.month == month}


def not_evaluated(
    context: dg.AssetExecutionContext, run: CloseRun, month: Month
) -> Iterator[dg.AssetCheckResult]:
    """A step that is done, or not due, runs no control. Dagster starts the next only on a result for each."""
    ran = _ran(run, month)
    rest = [
        key for key in sorted(context.selected_asset_check_keys) if key.name in KEYS and key.name not in ran
    ]
    stored = stored_results(run.books, month) if rest else {}
    for key in rest:
        said = "Not due in this month."
        if (result := stored.get(key.name)) and result.passed:
            said = f"Held on {result.checked_at:%Y-%m-%d at %H:%M} UTC, and this run changed nothing."
        yield dg.AssetCheckResult(passed=True, asset_key=key.asset_key, check_name=key.name, description=said)


def _one_for_each(context: dg.AssetExecutionContext, checks: list[Check]) -> list[Check]:
    """Of a control that ran several times, the result that has rows to show."""
    results: dict[tuple[Month, str], Check] = {}
    for check in checks:
        if check.is_repair:
            context.log.warning(str(check.repair_notice()))
        if check.rows or (check.month, check.control.name) not in results:
            results[check.month, check.control.name] = check
    return list(results.values())


def _shown(check: Check) -> dict[str, object]:
    if check.passed:
        return {"found and mended": check.rows}
    return {"offending rows": check.rows, "what to do": DAGSTER.say(check.advice)}


def _is_planned(context: dg.AssetExecutionContext, key: dg.AssetCheckKey) -> bool:
    return key in context.job_def.asset_layer.asset_graph.asset_check_keys
