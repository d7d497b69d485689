"""The close, as accountants see it. Each docstring is the asset's description in the UI."""

from datetime import timedelta

import dagster as dg
from dagster import AssetExecutionContext as Context

from finance_assets.close import months, steps
from finance_assets.close.steps import Shown
from finance_assets.core import controls
from finance_assets.core.books import Books
from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.defs.partitions import month_before
from finance_assets.defs.step import step_asset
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


@step_asset([transactions], [controls.NOTHING_PENDING, controls.REPLICA_COMPLETE], kinds=["postgres"])
def period_cutoff(context: Context, books: Books, month: Month) -> Shown:
    """Freezes the month, and any open month before it, so that they take no more payments, and proves that
    every payment has reached the ledger. Materialising it asks for the close: what has to wait goes on by itself.
    """
    if not context.run.tags.get(REQUESTED_TAG):
        months.request_close(books.pg, month)
    elif months.marks(books, month.entity).requested_through < month.period:
        raise Waiting(f"{month} waits: it was reopened after this run was launched.")
    return steps.cut_off(books, month)


@step_asset([period_cutoff], [controls.COPIES_AGREE, controls.LINES_MATCH, controls.VOUCHERS_APPROVED])
def journal_entries(context: Context, books: Books, month: Month) -> Shown:
    """The month's journal: two lines for each confirmed payment, and the lines of each posted voucher.
    A line that is missing or wrong is restored from Postgres, and the repair is logged.
    """
    try:
        return steps.prove_lines(books, month)
    except ControlFailed as failure:
        if not context.run.tags.get(REQUESTED_TAG):
            stale = {"stale": f"The last good figures stay, because {failure.check.control.name} failed."}
            context.instance.report_runless_asset_event(
                dg.AssetObservation("preliminary_trial_balance", partition=month.key, metadata=stale)
            )
        raise


@step_asset(
    [journal_entries, chart_of_accounts],
    [controls.BALANCES_MATCH, controls.DOUBLE_ENTRY, controls.ACCOUNTS_IN_CHART],
)
def daily_balances(context: Context, books: Books, month: Month) -> Shown:
    """The month's balances by day, account, cost centre and currency, and by party where the chart asks for it.
    Shows the month's trial balance as it stood then: the sealed one is on monthly_fingerprints.
    """
    steps.prove_balances(books, month)
    return _trial_balance(books, month, first=month.period)


@step_asset([daily_balances], [controls.SCHEDULES_BOOKED])
def scheduled_vouchers(context: Context, books: Books, month: Month) -> Shown:
    """Books the month's accruals, deferrals, depreciation and provisions, where the entity has schedules.
    The voucher waits for an approver.
    """
    return steps.book_schedules(books, month)


@step_asset(
    [daily_balances, scheduled_vouchers, fx_rates],
    [controls.MONETARY_DECLARED, controls.RATES_PRESENT, controls.REVALUED],
)
def fx_adjustment_voucher(context: Context, books: Books, month: Month) -> Shown:
    """Restates cash, receivables and payables in foreign currency at the official rate of the month's last day,
    against exchange gain or loss. The voucher waits for an approver.
    """
    return steps.revalue(books, month)


@step_asset([fx_adjustment_voucher], [controls.TAX_BOOKED, controls.CLEARING_ZERO, controls.RESULTS_CLOSED])
def closing_voucher(context: Context, books: Books, month: Month) -> Shown:
    """In the fiscal year's last month, books any income tax, closes income and expenses into the year's profit or
    loss, and moves earlier years' results to retained earnings. Each voucher waits for an approver.
    """
    return steps.close_results(books, month)


@step_asset([closing_voucher], [controls.OPENING_EQUALS_CLOSING])
def opening_balances(context: Context, books: Books, month: Month) -> Shown:
    """In the fiscal year's last month, opens the next year with every asset, liability, equity and memo balance.
    The voucher waits for an approver.
    """
    return steps.open_next_year(books, month)


@step_asset(
    [opening_balances, dg.AssetDep("monthly_fingerprints", partition_mapping=month_before)],
    [controls.ALL_LINES_PASS, controls.ROLLS_FORWARD],
    kinds=["postgres"],
)
def monthly_fingerprints(context: Context, books: Books, month: Month) -> Shown:
    """Seals the month: a SHA-256 over every line, the chart and the rates, chained to the month before.
    A late adjustment adds a revision; the earlier one stays.
    """
    return steps.seal(books, month)


@step_asset([monthly_fingerprints], [controls.READ_BACK], kinds=["s3"])
def legal_archive(context: Context, books: Books, month: Month) -> Shown:
    """Writes the month's audit pack, with the closing minutes, to the locked bucket, and reads it back.
    Nobody can alter or delete it during the retention period.
    """
    return steps.write_archive(books, month)


@step_asset([daily_balances], group="preliminary")
def preliminary_trial_balance(context: Context, books: Books, month: Month) -> Shown:
    """The year's trial balance up to an open month, refreshed hourly. It freezes and seals nothing."""
    as_of = months.changes(books, month.entity, [month.period])[month].inputs
    return {**_trial_balance(books, month, first=None), INPUTS_KEY: as_of}


def _trial_balance(books: Books, month: Month, first: int | None) -> Shown:
    report = trial_balance(books, Request(month.entity, month.period, first))
    rows = [{name: row[name] for name in report.columns} for row in report.rows()]
    return {"figures": ". ".join(report.heading()), "trial balance": rows}


CLOSE = [
    period_cutoff,
    journal_entries,
    daily_balances,
    scheduled_vouchers,
    fx_adjustment_voucher,
    closing_voucher,
    opening_balances,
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
