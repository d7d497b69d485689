"""Checks that run by the clock, outside any close."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

import dagster as dg

from finance_assets.core.books import Books
from finance_assets.core.entity_register import all_entities
from finance_assets.core.tables import Table
from finance_assets.defs.assets import sealed_books, transactions
from finance_assets.defs.metadata import as_metadata
from finance_assets.operations import watch
from finance_assets.reports.payments import recent_anomalies
from finance_assets.seal.verify import strays, verify

SCHEDULED_TAG = "finance/scheduled_for"


def check_result(rows: Table, remedy: str) -> dict[str, Any]:
    return {
        "passed": not rows,
        "description": remedy if rows else None,
        "metadata": as_metadata({"offending rows": rows, "what to do": remedy} if rows else {}),
    }


def alerting(books: Books, name: str, rows: Table, remedy: str) -> dict[str, Any]:
    """A check's result, which the metrics and the webhook learn too."""
    books.pg.run("defs/watching/record_check", name=name, passed=not rows)
    return check_result(rows, remedy)


def _arrivals(books: Books, balanced: dict[str, str]) -> dict[str, Any]:
    rows = watch.unbalanced_arrivals(books, balanced)
    return alerting(
        books, "arrivals_balance", rows, "Backfill the job `resync` on those entities and months."
    )


def _replica(books: Books) -> dict[str, Any]:
    rows = watch.replica_faults(books)
    partitions = ", ".join(str(row["partition"]) for row in rows if row["partition"]) or "the open months"
    return alerting(
        books, "replica_in_step", rows, f"Once CDC has caught up, backfill the job `resync` on {partitions}."
    )


@dg.asset_check(asset=transactions.key, required_resource_keys={"books"})
def arrivals_balance(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """Debits equal credits, by day and currency, on the payments that have arrived. Runs every minute."""
    return dg.AssetCheckResult(**_arrivals(context.resources.books, {}))


@dg.asset_check(asset=transactions.key, required_resource_keys={"books"})
def replica_in_step(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """The copy in ClickHouse has not been swapped, emptied or left behind. Runs every minute."""
    return dg.AssetCheckResult(**_replica(context.resources.books))


@dg.asset_check(asset=transactions.key, required_resource_keys={"books"})
def no_anomalies(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """No payment of the last quarter of an hour is an outlier or a duplicate, or leaves as soon as it came."""
    books, scheduled = context.resources.books, context.run.tags.get(SCHEDULED_TAG)
    window = quarter_before(datetime.fromisoformat(scheduled) if scheduled else datetime.now(UTC), books)
    rows = [
        {"entity": entity.entity_id, **row}
        for entity in all_entities(books)
        for row in recent_anomalies(books, entity, *window)
    ]
    return dg.AssetCheckResult(
        **check_result(rows, "Look into each payment."), severity=dg.AssetCheckSeverity.WARN
    )


def quarter_before(instant: datetime, books: Books) -> tuple[datetime, datetime]:
    """It ends early enough for CDC to have delivered it."""
    until = instant - timedelta(seconds=books.settings.replica_timeout_s)
    return until - timedelta(minutes=15), until


@dg.asset_check(asset=sealed_books.key, required_resource_keys={"books"})
def ledger_and_archive_match_seals(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
    """Every sealed line, hashed again in the live ledger and in the archive, is as it was sealed. Runs monthly."""
    books = context.resources.books
    rows: Table = [
        {"partition": month.key, "fault": fault}
        for entity in all_entities(books)
        for month, faults in verify(books, entity)
        for fault in faults
    ]
    rows += [{"partition": "", "fault": fault} for fault in strays(books)]
    remedy = "Do what each row says, then run the job `verify`."
    return dg.AssetCheckResult(**alerting(books, "ledger_and_archive_match_seals", rows, remedy))


@dg.sensor(
    minimum_interval_seconds=60,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"books"},
)
def watch_replica(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Evaluates the checks of `transactions`. It needs no run, so it does not crowd the list of runs."""
    books = context.resources.books
    balanced = json.loads(context.cursor or "{}")
    results = {
        arrivals_balance.check_key: _arrivals(books, balanced),
        replica_in_step.check_key: _replica(books),
    }
    remedies = [result["description"] for result in results.values() if not result["passed"]]
    return dg.SensorResult(
        asset_events=[
            dg.AssetCheckEvaluation(asset_key=key.asset_key, check_name=key.name, **result)
            for key, result in results.items()
        ],
        cursor=json.dumps(balanced),
        skip_reason=" ".join(remedies) or "The replica is in step.",
    )


CHECKS = [arrivals_balance, replica_in_step, no_anomalies, ledger_and_archive_match_seals]
