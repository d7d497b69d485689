"""The close, as accountants see it. Each docstring is the asset's description in the UI."""

import dagster as dg
from dagster import AssetExecutionContext as Context

from finance_assets.close import months, preliminary, steps
from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Shown
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.defs import figures, tags
from finance_assets.defs.execution import VERSION, NotLaunched
from finance_assets.defs.partitions import month_before
from finance_assets.defs.step import step_asset, voucher_asset
from finance_assets.errors import Refused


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


@step_asset([transactions], steps.cut_off, kinds=["postgres"])
def period_cutoff(context: Context, run: CloseRun, month: Month) -> Shown:
    """Freezes the month, and any open month before it, so that they take no more payments, and proves that
    every payment has reached the ledger. Materialising it asks for the close: what has to wait goes on by itself.
    """
    if context.run.tags.keys().isdisjoint(tags.CARRYING_OUT):
        try:
            months.request_close(run.books.pg, month)
        except Refused as refusal:  # as before its cut-off
            raise NotLaunched(refusal.message) from None
    elif months.marks(run.books, month.entity).requested_through < month.period:
        raise Waiting(f"{month} waits: it was reopened after this run was launched.", page=month.page)
    return steps.cut_off(run, month)


@step_asset([period_cutoff], steps.prove_lines)
def journal_entries(context: Context, run: CloseRun, month: Month) -> Shown:
    """The month's journal: two lines for each confirmed payment, and the lines of each posted voucher.
    A line that is missing or wrong is restored from Postgres, and the repair is logged.
    """
    return steps.prove_lines(run, month)


@step_asset(
    [journal_entries, chart_of_accounts],
    steps.prove_balances,
)
def daily_balances(context: Context, run: CloseRun, month: Month) -> Shown:
    """The month's balances by day, account, cost centre and currency, and by party where the chart asks for it.
    Shows the month's trial balance as it stood then: the sealed one is on monthly_fingerprints.
    """
    steps.prove_balances(run, month)
    return figures.of_the_month(run.books, month)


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
    steps.seal,
    kinds=["postgres"],
)
def monthly_fingerprints(context: Context, run: CloseRun, month: Month) -> Shown:
    """Seals the month: a SHA-256 over every line, the chart and the rates, chained to the month before.
    A late adjustment adds a revision; the earlier one stays.
    """
    shown = steps.seal(run, month)
    return Shown(shown.facts, {**figures.sealed(run.books, month), **shown.tables})


@step_asset([monthly_fingerprints], steps.write_archive, kinds=["s3"])
def legal_archive(context: Context, run: CloseRun, month: Month) -> Shown:
    """Writes the month's audit pack, with the closing minutes, to the locked bucket, and reads it back.
    Nobody can alter or delete it during the retention period.
    """
    return steps.write_archive(run, month)


@step_asset([daily_balances], group="preliminary")
def preliminary_trial_balance(context: Context, run: CloseRun, month: Month) -> Shown:
    """The year's trial balance up to a month, refreshed hourly when that month or an earlier one has changed.
    It also writes finished days to the bucket, ahead of the close. It freezes and seals nothing.
    """
    # Taken first: a change that comes meanwhile then calls for another run.
    version = months.figure_versions(run.books, month.entity, month.period).get(month, "empty")
    shown = figures.year_to_date(run.books, month)
    return Shown({**shown.facts, **preliminary.write_ahead(run.books, month), VERSION: version}, shown.tables)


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
    preliminary_trial_balance,
    sealed_books,
]
