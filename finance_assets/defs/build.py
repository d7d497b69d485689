"""Puts the definitions together, around whichever resources the caller has."""

from collections.abc import Mapping

import dagster as dg

from finance_assets.defs import (
    alerts,
    assets,
    bank,
    groups,
    jobs,
    parties,
    schedules,
    sensors,
    wallets,
    watching,
)


def build_definitions(resources: Mapping[str, object]) -> dg.Definitions:
    return dg.Definitions(
        assets=[
            *assets.ASSETS,
            bank.bank_statements,
            bank.bank_reconciliation,
            wallets.wallets,
            groups.group_statements,
        ],
        asset_checks=[*watching.CHECKS, wallets.wallets_match_lines],
        jobs=[
            *jobs.JOBS,
            groups.close_group,
            bank.import_statements,
            bank.reconcile,
            wallets.check_wallets,
            wallets.release_holds,
            watching.check_replica,
            alerts.send_events,
            parties.purge_parties,
        ],
        schedules=[*schedules.SCHEDULES, wallets.daily_wallets, parties.daily_purge],
        sensors=[
            sensors.finish_close,
            groups.finish_group_close,
            watching.watch_replica,
            bank.watch_bank,
            wallets.watch_holds,
            alerts.tell_webhook,
            sensors.watch_preliminary,
        ],
        resources=resources,
        # The steps are SQL on other servers; a process for each would cost more than most of them.
        executor=dg.in_process_executor,
    )
