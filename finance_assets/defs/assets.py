"""The close, as accountants see it. Each docstring is the asset's description in the UI."""

from datetime import timedelta

import dagster as dg
from dagster import AssetExecutionContext as Context

from finance_assets.close import months, steps
from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Shown
from finance_assets.core.books import Books
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.defs.partitions import month_before
from finance_assets.defs.step import step_asset, voucher_asset
from finance_assets.reports.report import Request
from finance_assets.reports.trial_balance import trial_balance

# On runs that carry out a request which is already on record.
REQUESTED_TAG = "finance/requested"
INPUTS_KEY = "as of"
# A change waits up to an hour for its run, and may come an hour after `confirm_preliminary` last spoke.
FRESHNESS = dg.FreshnessPolicy.time_window(fail_window=timedelta(hours=6), warn_window=timedelta(hours=3))


def _external(name: str, description: str) -> dg.AssetSpec:
    return dg.AssetSpec(name, description=description, group_name="sources", kinds={"postgres"})


transactions = _external(
    "transactions", "Payments, as applications record them in Postgres. CDC copies them to ClickHouse."
)
fx_rates = _external(
    "fx_rates", "Exchange rates, loaded with `finance import rates`. A correction keeps both on record."
)
chart_of_accounts = _external(
    "chart_of_accounts", "The accounts and their attributes, loaded with `finance import chart`."
)
sealed_books = dg.AssetSpec(
    "sealed_books",
    deps=["legal_archive"],
    description="Every sealed month of every entity: the live ledger, the seals and the archive together.",
    group_name="audit",
)


@step_asset([transactions], steps.cut_off.controls, kinds=["postgres"])
def period_cutoff(context: Context, run: CloseRun, month: Month) -> Shown:
    """Freezes the month, and any open month before it, so that they take no more payments, and proves that
    every payment has reached the ledger. Materialising it asks for the close: what has to wait goes on by itself.
    """
    if not context.run.tags.get(REQUESTED_TAG):
        months.request_close(run.books.pg, month)
    elif months.marks(run.books, month.entity).requested_through < month.period:
        raise Waiting(f"{month} waits: it was reopened after this run was launched.")
    return steps.cut_off(run, month)


@step_asset([period_cutoff], steps.prove_lines.controls)
def journal_entries(context: Context, run: CloseRun, month: Month) -> Shown:
    """The month's journal: two lines for each confirmed payment, and the lines of each posted voucher.
    A line that is missing or wrong is restored from Postgres, and the repair is logged.
    """
    try:
        return steps.prove_lines(run, month)
    except ControlFailed as failure:
        if not context.run.tags.get(REQUESTED_TAG):
            stale = {"stale": f"The last good figures stay, because {failure.check.control.name} failed."}
            context.instance.report_runless_asset_event(
                dg.AssetObservation("preliminary_trial_balance", partition=month.key, metadata=stale)
            )
        raise


@step_asset(
    [journal_entries, chart_of_accounts],
    steps.prove_balances.controls,
)
def daily_balances(context: Context, run: CloseRun, month: Month) -> Shown:
    """The month's balances by day, account, cost centre and currency, and by party where the chart asks for it.
    Shows the month's trial balance as it stood then: the sealed one is on monthly_fingerprints.
    """
    steps.prove_balances(run, month)
    return _trial_balance(run.books, month, first=month.period)


def _voucher_assets() -> list[dg.AssetsDefinition]:
    """One after another, in the order of `core/sources.py`."""
    assets: list[dg.AssetsDefinition] = []
    for name, kinds in steps.KINDS_BY_ASSET.items():
        before = assets[-1] if assets else daily_balances
        inputs = {before.key, *(dg.AssetKey(each) for kind in kinds for each in kind.inputs)}
        description = " ".join([*(kind.description for kind in kinds), "Each voucher waits for an approver."])
        assets.append(
            voucher_asset(name, description, sorted(inputs), steps.VOUCHER_STEPS[name], kinds[-1].prove)
        )
    return assets


VOUCHER_ASSETS = _voucher_assets()


@step_asset(
    [VOUCHER_ASSETS[-1], dg.AssetDep("monthly_fingerprints", partition_mapping=month_before)],
    steps.seal.controls,
    kinds=["postgres"],
)
def monthly_fingerprints(context: Context, run: CloseRun, month: Month) -> Shown:
    """Seals the month: a SHA-256 over every line, the chart and the rates, chained to the month before.
    A late adjustment adds a revision; the earlier one stays.
    """
    return steps.seal(run, month)


@step_asset([monthly_fingerprints], steps.write_archive.controls, kinds=["s3"])
def legal_archive(context: Context, run: CloseRun, month: Month) -> Shown:
    """Writes the month's audit pack, with the closing minutes, to the locked bucket, and reads it back.
    Nobody can alter or delete it during the retention period.
    """
    return steps.write_archive(run, month)


@step_asset([daily_balances], group="preliminary")
def preliminary_trial_balance(context: Context, run: CloseRun, month: Month) -> Shown:
    """The year's trial balance up to an open month, refreshed hourly. It freezes and seals nothing."""
    as_of = months.changes(run.books, month.entity, [month.period])[month].inputs
    shown = _trial_balance(run.books, month, first=None)
    return Shown({**shown.facts, INPUTS_KEY: as_of}, shown.tables)


def _trial_balance(books: Books, month: Month, first: int | None) -> Shown:
    report = trial_balance(books, Request(month.entity, month.period, first))
    rows = [{name: row[name] for name in report.columns} for row in report.rows()]
    return Shown({"figures": ". ".join(map(str, report.heading()))}, {"trial balance": rows})


CLOSE = [
    period_cutoff,
    journal_entries,
    daily_balances,
    *VOUCHER_ASSETS,
    monthly_fingerprints,
    legal_archive,
]
ASSETS: list[dg.AssetsDefinition | dg.AssetSpec] = [
    transactions,
    fx_rates,
    chart_of_accounts,
    *CLOSE,
    preliminary_trial_balance.map_asset_specs(
        lambda spec: spec.replace_attributes(freshness_policy=FRESHNESS)
    ),
    sealed_books,
]
