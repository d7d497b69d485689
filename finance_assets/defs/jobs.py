"""Who runs what: accountants `close`, engineers `resync`, the clock the others."""

import dagster as dg

from finance_assets.defs import tags
from finance_assets.defs.assets import CLOSE, daily_balances, journal_entries, preliminary_trial_balance
from finance_assets.defs.watching import ledger_and_archive_match_seals, no_anomalies

close = dg.define_asset_job(
    "close",
    CLOSE,
    description="Closes an entity's month, and every earlier one that is not sealed. It freezes them all, so that they "
    "take no more payments, then proves, posts, seals and archives each in order. It waits for approvals, and goes on "
    "by itself.",
    run_tags={tags.PRIORITY: "1"},
)
resync = dg.define_asset_job(
    "resync",
    [journal_entries, daily_balances],
    description="Repairs a month's lines and balances after a CDC fault. It freezes nothing.",
)
preliminary = dg.define_asset_job(
    "preliminary",
    [journal_entries, daily_balances, preliminary_trial_balance],
    description="Refreshes an open month's figures. It freezes nothing.",
)
verify = dg.define_asset_job(
    "verify",
    dg.AssetSelection.checks(ledger_and_archive_match_seals),
    description="Hashes every sealed line again, in the live ledger and in the archive.",
)
anomalies = dg.define_asset_job(
    "anomalies",
    dg.AssetSelection.checks(no_anomalies),
    description="Looks for unusual payments among the latest.",
)

JOBS = [close, resync, preliminary, verify, anomalies]
