"""The hourly preliminary figures, the search for anomalies, and the monthly verification."""

import dagster as dg

from finance_assets.close import months
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.core.entity_register import all_entities
from finance_assets.defs import jobs, out_of_date, tags
from finance_assets.defs.each_entity import for_each_entity
from finance_assets.defs.partitions import shown_entities, too_early
from finance_assets.defs.watching import quarter_before
from finance_assets.reports.payments import days_recorded

RUNNING = dg.DefaultScheduleStatus.RUNNING


@dg.schedule(
    job=jobs.preliminary,
    cron_schedule="0 * * * *",
    default_status=RUNNING,
    description="Refreshes each month whose year-to-date figures have changed, also through an earlier month.",
)
def hourly_preliminary(
    context: dg.ScheduleEvaluationContext, books: dg.ResourceParam[Books]
) -> list[dg.RunRequest] | dg.SkipReason:
    def due(entity: Entity) -> list[Month]:
        open_months = periods.between(months.marks(books, entity).first_open, periods.current())
        damaged = [month for month in months.changed(books, entity, open_months) if not too_early(month)]
        found = {*damaged, *out_of_date.outdated_figures(context.instance, books, entity)}
        return sorted(found, key=lambda month: month.period)

    found = for_each_entity(context, shown_entities(books, context.instance), due)
    requests = [
        dg.RunRequest(run_key=month.key, partition_key=month.key) for some in found.values() for month in some
    ]
    return requests or dg.SkipReason("No month's figures have changed.")


@dg.schedule(
    job=jobs.anomalies,
    cron_schedule="*/15 * * * *",
    default_status=RUNNING,
    description="Looks for unusual payments in each quarter of an hour in which any were recorded.",
)
def quarter_hourly_anomalies(
    context: dg.ScheduleEvaluationContext, books: dg.ResourceParam[Books]
) -> dg.RunRequest | dg.SkipReason:
    instant = context.scheduled_execution_time
    if any(days_recorded(books, entity, *quarter_before(instant, books)) for entity in all_entities(books)):
        return dg.RunRequest(tags={tags.SCHEDULED_FOR: instant.isoformat()})
    return dg.SkipReason("No payment was recorded.")


monthly_verify = dg.ScheduleDefinition(
    name="monthly_verify",
    job=jobs.verify,
    cron_schedule="30 6 15 * *",
    default_status=RUNNING,
    description="Hashes every sealed line again, in the middle of each month, away from the close.",
)

SCHEDULES = [hourly_preliminary, quarter_hourly_anomalies, monthly_verify]
