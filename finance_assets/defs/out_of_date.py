"""Whether what is materialised still stands. Dagster cannot take a materialisation back, so a check says it."""

import dagster as dg

from finance_assets.close import months
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.defs.partitions import entity_months, too_early
from finance_assets.seal import seals

PRELIMINARY = "preliminary_trial_balance"
SEAL_IS_CURRENT = [
    dg.AssetCheckSpec(
        "seal_is_current",
        asset=asset,
        description="Nothing that the month's latest seal rests on has changed since.",
        partitions_def=entity_months,
    )
    for asset in ("monthly_fingerprints", "legal_archive")
]
FIGURES_ARE_CURRENT = dg.AssetCheckSpec(
    "figures_are_current",
    asset=PRELIMINARY,
    description="The last refresh succeeded, and no change has waited two hours for the next.",
    partitions_def=entity_months,
)
OF_ASSET = {spec.asset_key: spec for spec in (*SEAL_IS_CURRENT, FIGURES_ARE_CURRENT)}
REFRESH_FAILED = (
    "Out of date: the last refresh failed, so these are the last good figures. Its run has the cause."
)
FIGURES_ARE_BEHIND = (
    "Out of date: the books have changed since. Launch the job `preliminary`, and look at its schedule."
)
SEAL_IS_STALE = (
    "Out of date: a voucher, a rate or the chart has changed since this seal, or the month was reopened. "
    "The next close adds a revision."
)


def evaluation(spec: dg.AssetCheckSpec, partition: str, fault: str | None) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(
        asset_key=spec.asset_key,
        check_name=spec.name,
        passed=not fault,
        severity=dg.AssetCheckSeverity.WARN,
        description=fault,
        partition=partition,
    )


def fault(instance: dg.DagsterInstance, books: Books, asset: dg.AssetKey, month: Month) -> str | None:
    """Why what an asset shows of a month is out of date at this moment, if it is."""
    if asset == FIGURES_ARE_CURRENT.asset_key:
        version = months.figure_versions(books, month.entity, month.period).get(month)
        return FIGURES_ARE_BEHIND if version and version != shown_version(instance, month) else None
    if asset not in OF_ASSET or seals.is_current(books, month):
        return None
    return SEAL_IS_STALE if seals.latest(books, month) else "The month has no seal yet."


def shown_version(instance: dg.DagsterInstance, month: Month) -> str | None:
    """Of the month's latest preliminary figures."""
    return materialised_version(instance, FIGURES_ARE_CURRENT.asset_key, month.key)


def materialised_version(instance: dg.DagsterInstance, asset: dg.AssetKey, partition: str) -> str | None:
    wanted = dg.AssetRecordsFilter(asset, asset_partitions=[partition])
    for record in instance.fetch_materializations(wanted, limit=1).records:
        if record.asset_materialization:
            return (record.asset_materialization.tags or {}).get("dagster/data_version")
    return None


def outdated_figures(instance: dg.DagsterInstance, books: Books, entity: Entity) -> dict[Month, str | None]:
    """The months whose preliminary figures are not those of the books, each with the version that it shows.

    A frozen month counts only if it has been shown.
    """
    first_open, found = months.marks(books, entity).first_open, {}
    for month, version in months.figure_versions(books, entity, periods.current()).items():
        if too_early(month):
            continue
        shown = shown_version(instance, month)
        if shown != version and (shown or month.period >= first_open):
            found[month] = shown
    return found
