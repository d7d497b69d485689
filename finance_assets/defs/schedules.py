"""The hourly preliminary figures, the search for anomalies, and the monthly verification."""

from collections.abc import Iterator

import dagster as dg

from finance_assets.close import months
from finance_assets.core import periods
from finance_assets.core.entities import Month
from finance_assets.core.entity_register import all_entities
from finance_assets.defs import jobs
from finance_assets.defs.assets import INPUTS_KEY, preliminary_trial_balance
from finance_assets.defs.partitions import follow_entities
from finance_assets.defs.watching import SCHEDULED_TAG, quarter_before
from finance_assets.reports.payments import days_recorded


@dg.schedule(
    job=jobs.preliminary,
    cron_schedule="0 * * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    required_resource_keys={"books"},
)
def hourly_preliminary(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
    """Refreshes each open month that has changed since its figures were last shown."""
    books = context.resources.books
    follow_entities(books, context.instance)
    for entity in all_entities(books):
        open_months = periods.between(months.marks(books, entity).first_open, periods.current())
        for month, (is_fresh, inputs) in months.changes(books, entity, open_months).items():
            if not is_fresh or (inputs and inputs != _last_shown(context.instance, month)):
                yield dg.RunRequest(run_key=month.key, partition_key=month.key)


def _last_shown(instance: dg.DagsterInstance, month: Month) -> object:
    found = dg.AssetRecordsFilter(preliminary_trial_balance.key, asset_partitions=[month.key])
    for record in instance.fetch_materializations(found, limit=1).records:
        if record.asset_materialization and (shown := record.asset_materialization.metadata.get(INPUTS_KEY)):
            return shown.value
    return None


@dg.schedule(
    job=jobs.anomalies,
    cron_schedule="*/15 * * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    required_resource_keys={"books"},
)
def quarter_hourly_anomalies(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Checks each quarter of an hour in which payments were recorded."""
    books, instant = context.resources.books, context.scheduled_execution_time
    if any(days_recorded(books, entity, *quarter_before(instant, books)) for entity in all_entities(books)):
        return dg.RunRequest(tags={SCHEDULED_TAG: instant.isoformat()})
    return dg.SkipReason("No payment was recorded.")


monthly_verify = dg.ScheduleDefinition(
    name="monthly_verify",
    job=jobs.verify,
    cron_schedule="30 6 15 * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Mid-month, away from the close.",
)

SCHEDULES = [hourly_preliminary, quarter_hourly_anomalies, monthly_verify]
