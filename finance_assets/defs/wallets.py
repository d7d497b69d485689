"""The wallets that applications post to: their daily check, and the expiry of holds."""

import dagster as dg

from finance_assets.core.entity_register import all_entities
from finance_assets.defs.assets import transactions
from finance_assets.defs.watching import alerting
from finance_assets.posting.wallets import differences, expire_holds

wallets = dg.AssetSpec(
    "wallets",
    deps=[transactions],
    description="What each party can spend, cached in Postgres so that no payment overdraws it.",
    group_name="sources",
    kinds={"postgres"},
)


@dg.asset_check(asset=wallets.key, required_resource_keys={"books"})
def wallets_match_lines(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """Each wallet's balance is the sum of its proved lines, and what it holds is that of its pending rows."""
    books = context.resources.books
    rows = [row for entity in all_entities(books) for row in differences(books, entity)]
    return dg.AssetCheckResult(
        **alerting(
            books, "wallets_match_lines", rows, "Something wrote past the triggers. See docs/posting.md."
        )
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
)


@dg.sensor(
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"books"},
)
def watch_holds(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Gives back the funds of holds that have expired. It needs no run."""
    return dg.SkipReason(f"{expire_holds(context.resources.books)} hold(s) expired.")
