"""Purges the register of parties as their retention ends."""

import dagster as dg

from finance_assets.core.books import Books
from finance_assets.parties import register


@dg.op
def purge_expired(context: dg.OpExecutionContext, books: dg.ResourceParam[Books]) -> None:
    context.log.info(f"Parties purged: {register.purge(books):,}.")


@dg.job(description="Forgets who each party is once its retention has ended. The books keep the pseudonym.")
def purge_parties() -> None:
    purge_expired()


daily_purge = dg.ScheduleDefinition(
    name="daily_purge",
    job=purge_parties,
    cron_schedule="40 7 * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Purges, once a day, the erased parties whose retention has ended.",
)
