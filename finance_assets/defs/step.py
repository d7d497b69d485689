"""Turns a step of the ledger into a partitioned asset whose checks are its controls."""

from collections.abc import Callable, Iterator, Sequence

import dagster as dg

from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Step
from finance_assets.defs import check_results, out_of_date
from finance_assets.defs.execution import Event, Work, execute
from finance_assets.defs.partitions import entity_months

Dependency = dg.AssetKey | dg.AssetDep | dg.AssetSpec | dg.AssetsDefinition


def step_asset(
    deps: Sequence[Dependency],
    step: Step | None = None,
    group: str = "close",
    kinds: Sequence[str] = ("clickhouse",),
) -> Callable[[Work], dg.AssetsDefinition]:
    """The function gives the asset its name and, by its docstring, its description."""

    def define(work: Work) -> dg.AssetsDefinition:
        description = " ".join(str(work.__doc__).split())
        return _asset(_spec(work.__name__, description, deps, work, group, kinds), step, work)

    return define


def voucher_asset(
    name: str, description: str, deps: Sequence[Dependency], step: Step, rules: Callable[..., object]
) -> dg.AssetsDefinition:
    """Its source link leads to `rules`."""
    spec = _spec(name, description, deps, rules, "close", ["clickhouse"])
    return _asset(spec, step, lambda context, run, month: step(run, month))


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


def _asset(spec: dg.AssetSpec, step: Step | None, work: Work) -> dg.AssetsDefinition:
    check_specs = [
        dg.AssetCheckSpec(
            control.name,
            asset=spec.key,
            description=control.proves,
            partitions_def=entity_months,
            blocking=control.blocks,
        )
        for control in (step.controls if step else ())
    ]
    check_results.KEYS.update({check.name: check.key for check in check_specs})
    if spec.key in out_of_date.OF_ASSET:
        check_specs.append(out_of_date.OF_ASSET[spec.key])

    # Subsettable, so that a control which a waiting step has not reached shows as not run.
    @dg.multi_asset(name=spec.key.to_user_string(), specs=[spec], check_specs=check_specs, can_subset=True)
    def asset(context: dg.AssetExecutionContext, close_run: dg.ResourceParam[CloseRun]) -> Iterator[Event]:
        yield from execute(context, close_run, spec.key, step, work)

    return asset
