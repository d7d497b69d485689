"""Tells people when to look."""

import dagster as dg

from finance_assets.core.books import Books
from finance_assets.defs import tags
from finance_assets.defs.backlog import run_for
from finance_assets.errors import Refused
from finance_assets.operations import webhook


@dg.op
def post_events(context: dg.OpExecutionContext, books: dg.ResourceParam[Books]) -> None:
    try:
        context.log.info(f"Sent {webhook.deliver(books)} event(s).")
    except Refused as refusal:
        raise dg.Failure(str(refusal), allow_retries=False) from None


@dg.job(
    description="Posts failed controls and waiting approvals to FINANCE_WEBHOOK_URL.",
    run_tags={tags.PRIORITY: "2"},
)
def send_events() -> None:
    post_events()


@dg.sensor(
    job=send_events,
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Launches `send_events` when a control has failed or an approval waits, if FINANCE_WEBHOOK_URL is set.",
)
def tell_webhook(context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]) -> dg.SensorResult:
    if not books.settings.webhook_url:
        return dg.SensorResult(skip_reason="FINANCE_WEBHOOK_URL is not set.")
    return run_for(context, send_events, webhook.first_untold(books), "There is nothing to tell.")
