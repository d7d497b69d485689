"""Bank statements from the inbox, and each month's reconciliation."""

import hashlib
import time

import dagster as dg
from dagster import AssetExecutionContext as Context

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.close.steps import Shown
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.defs.assets import journal_entries
from finance_assets.defs.metadata import as_metadata
from finance_assets.defs.partitions import shown_entities, too_early
from finance_assets.defs.step import step_asset
from finance_assets.stores.inbox import REFUSED, Inbox

# Files that a failed run left in the inbox are tried again this often.
RETRY_S = 600


@dg.asset(group_name="bank", kinds={"s3"})
def bank_statements(books: dg.ResourceParam[Books]) -> dg.MaterializeResult:
    """Imports the statements dropped in the inbox bucket as ENTITY/ACCOUNT/FILE, and files each away."""
    from finance_assets.intake.dropped import import_dropped

    imported, refused = import_dropped(books)
    shown = as_metadata({"imported": imported, "refused": refused})
    if refused:
        causes = "\n".join(f"{row['file']}: {row['cause']}" for row in refused)
        raise dg.Failure(f"These are now under {REFUSED}:\n{causes}", metadata=shown, allow_retries=False)
    return dg.MaterializeResult(metadata=shown)


@step_asset([journal_entries, bank_statements], steps.reconcile_banks, group="bank")
def bank_reconciliation(context: Context, run: CloseRun, month: Month) -> Shown:
    """Matches each bank account's lines with its statements, and ties the two balances at the month's end.
    Open items do not stop the close: they go into its minutes.
    """
    return steps.reconcile_banks(run, month)


import_statements = dg.define_asset_job(
    "import_statements", [bank_statements], description="Imports what waits in the inbox bucket."
)
reconcile = dg.define_asset_job(
    "reconcile",
    [bank_reconciliation],
    description="Reconciles one month's bank accounts. It freezes nothing.",
)


@dg.sensor(
    jobs=[import_statements, reconcile],
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Imports the statements in the inbox, and reconciles months whose lines or decisions have changed.",
)
def watch_bank(context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]) -> dg.SensorResult:
    requests = []
    if waiting := Inbox(books.bucket).waiting():
        run_key = hashlib.sha256(repr([waiting, time.time() // RETRY_S]).encode()).hexdigest()
        requests.append(dg.RunRequest(run_key, job_name=import_statements.name))
    entities = {entity.entity_id: entity for entity in shown_entities(books, context.instance)}
    for entity_id, period, situation in books.pg.rows("defs/bank/situations"):
        month = Month(entities[entity_id], period) if entity_id in entities else None
        if month and not too_early(month):
            requests.append(
                dg.RunRequest(f"{month.key}|{situation}", job_name=reconcile.name, partition_key=month.key)
            )
    asked = set((context.cursor or "").split())
    new = [request for request in requests if request.run_key not in asked]
    return dg.SensorResult(
        run_requests=new,
        skip_reason=None if new else "No statement waits, and no reconciliation has changed.",
        cursor=" ".join(str(request.run_key) for request in requests),
    )
