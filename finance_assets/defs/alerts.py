"""Sensors that tell people when to look."""

import time

import dagster as dg

from finance_assets.defs.assets import preliminary_trial_balance
from finance_assets.defs.schedules import hourly_preliminary
from finance_assets.operations import webhook

CONFIRM_AFTER_S = 3600


@dg.sensor(
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"books"},
)
def tell_webhook(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Posts each failed control and waiting approval to FINANCE_WEBHOOK_URL, if that is set."""
    books = context.resources.books
    if not books.settings.webhook_url:
        return dg.SkipReason("FINANCE_WEBHOOK_URL is not set.")
    return dg.SkipReason(f"Sent {webhook.deliver(books)} event(s).")


@dg.sensor(
    minimum_interval_seconds=900,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"books"},
)
def confirm_preliminary(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Keeps the preliminary balance fresh while there is nothing to refresh: Dagster's policy knows only its age."""
    key = preliminary_trial_balance.key
    last = context.instance.get_latest_materialization_event(key)
    if last and time.time() < last.timestamp + CONFIRM_AFTER_S:
        return dg.SensorResult(skip_reason="The figures were refreshed or confirmed within the hour.")
    if due := _awaiting_refresh(context):
        return dg.SensorResult(skip_reason=f"These wait for the hourly run: {', '.join(due)}.")
    # With no partition, so that each month keeps showing its own figures.
    confirmed = dg.AssetMaterialization(key, "No open month has changed since its figures were shown.")
    return dg.SensorResult(asset_events=[confirmed])


def _awaiting_refresh(context: dg.SensorEvaluationContext) -> list[str]:
    """The schedule itself is asked, so that the two cannot differ on what has changed."""
    with dg.build_schedule_context(
        instance_ref=context.instance_ref,
        repository_def=context.repository_def,
        resources={"books": context.resources.books},
    ) as now:
        return [str(run.partition_key) for run in hourly_preliminary.evaluate_tick(now).run_requests or []]


SENSORS = [tell_webhook, confirm_preliminary]
