"""The wallets that applications post to: their daily check, and the expiry of holds."""

import dagster as dg

from finance_assets.core.books import Books
from finance_assets.core.entity_register import all_entities
from finance_assets.defs import tags
from finance_assets.defs.assets import transactions
from finance_assets.defs.backlog import run_for
from finance_assets.defs.watching import alerting
from finance_assets.posting.wallets import differences, expire_holds

wallets = dg.AssetSpec(
    "wallets",
    deps=[transactions],
    description="What each party can spend, cached in Postgres so that no payment overdraws it.",
    group_name="sources",
    kinds={"postgres"},
)


@dg.asset_check(asset=wallets.key, blocking=True)
def wallets_match_lines(books: dg.ResourceParam[Books]) -> dg.AssetCheckResult:
    """Each wallet's balance is the sum of its proved lines, and what it holds is that of its pending rows."""
    rows = [row for entity in all_entities(books) for row in differences(books, entity)]
    return alerting(
        books, "wallets_match_lines", rows, "Something wrote past the triggers. See docs/posting.md."
    )


check_wallets = dg.define_asset_job(
    "check_wallets",
    dg.AssetSelection.checks(wallets_match_lines),
    description="Compares the wallets with the lines.",
)
daily_wallets = dg.ScheduleDefinition(
    name="daily_wallets",
    job=check_wallets,
    cron_schedule="20 7 * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Compares the wallets with the lines, once a day.",
)


@dg.op
def give_funds_back(context: dg.OpExecutionContext, books: dg.ResourceParam[Books]) -> None:
    context.log.info(f"{expire_holds(books)} hold(s) expired.")


@dg.job(description="Gives back the funds of holds that have expired.", run_tags={tags.PRIORITY: "2"})
def release_holds() -> None:
    give_funds_back()


@dg.sensor(
    job=release_holds,
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Launches `release_holds` when a hold has expired.",
)
def watch_holds(context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]) -> dg.SensorResult:
    expired = books.pg.rows("posting/wallets/expired_holds")
    return run_for(context, release_holds, str(expired[0][0]) if expired else None, "No hold has expired.")
