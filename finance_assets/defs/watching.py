"""Checks that run by the clock, outside any close."""

import hashlib
import json
import time
from datetime import UTC, datetime, timedelta

import dagster as dg

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entity_register import all_entities
from finance_assets.core.tables import Table
from finance_assets.defs import tags
from finance_assets.defs.assets import sealed_books, transactions
from finance_assets.defs.metadata import as_metadata
from finance_assets.operations import watch
from finance_assets.reports.payments import recent_anomalies
from finance_assets.seal.verify import strays, verify, verify_groups

# A run that could not record what the sensor saw is asked for again this often.
RETRY_S = 600


def _result(rows: Table, remedy: str, severity: dg.AssetCheckSeverity) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not rows,
        severity=severity,
        description=remedy if rows else None,
        metadata=as_metadata({"offending rows": rows, "what to do": remedy} if rows else {}),
    )


def alerting(books: Books, name: str, rows: Table, remedy: str) -> dg.AssetCheckResult:
    """A check's result, which the metrics and the webhook learn too. It blocks, so its run fails with it."""
    books.pg.run("defs/watching/record_check", name=name, passed=not rows)
    return _result(rows, remedy, dg.AssetCheckSeverity.ERROR)


@dg.asset_check(asset=transactions.key, blocking=True)
def arrivals_balance(books: dg.ResourceParam[Books]) -> dg.AssetCheckResult:
    """Debits equal credits, by day and currency, on the payments that have arrived. It is watched every minute."""
    rows = watch.unbalanced_arrivals(books, {})
    return alerting(
        books, "arrivals_balance", rows, "Backfill the job `resync` on those entities and months."
    )


@dg.asset_check(asset=transactions.key, blocking=True)
def replica_in_step(books: dg.ResourceParam[Books]) -> dg.AssetCheckResult:
    """The copy in ClickHouse has not been swapped, emptied or left behind. It is watched every minute."""
    rows = watch.replica_faults(books)
    return alerting(books, "replica_in_step", rows, _replica_remedy(rows))


def _replica_remedy(rows: Table) -> str:
    partitions = ", ".join(str(row["partition"]) for row in rows if row["partition"])
    if not partitions:  # the fault is the table's or the slot's, and has its own remedy
        return " ".join(str(row["fault"]) for row in rows)
    return f"Once CDC has caught up, backfill the job `resync` on {partitions}."


@dg.asset_check(asset=transactions.key)
def no_anomalies(
    context: dg.AssetCheckExecutionContext, books: dg.ResourceParam[Books]
) -> dg.AssetCheckResult:
    """No payment of the last quarter of an hour is an outlier or a duplicate, or leaves as soon as it came."""
    scheduled = context.run.tags.get(tags.SCHEDULED_FOR)
    window = quarter_before(datetime.fromisoformat(scheduled) if scheduled else datetime.now(UTC), books)
    rows = [
        {"entity": entity.entity_id, **row}
        for entity in all_entities(books)
        for row in recent_anomalies(books, entity, *window)
    ]
    return _result(rows, "Look into each payment.", dg.AssetCheckSeverity.WARN)


def quarter_before(instant: datetime, books: Books) -> tuple[datetime, datetime]:
    """It ends early enough for CDC to have delivered it."""
    until = instant - timedelta(seconds=books.settings.replica_timeout_s)
    return until - timedelta(minutes=15), until


@dg.asset_check(asset=sealed_books.key, blocking=True)
def ledger_and_archive_match_seals(books: dg.ResourceParam[Books]) -> dg.AssetCheckResult:
    """Every sealed line, hashed again in the live ledger and in the archive, is as it was sealed. Runs monthly."""
    rows: Table = [
        {"partition": month.key, "fault": fault}
        for entity in all_entities(books)
        for month, faults in verify(books, entity)
        for fault in faults
    ]
    rows += [
        {"partition": f"{group_id}|{periods.label(period)}", "fault": fault}
        for group_id, period, faults in verify_groups(books)
        for fault in faults
    ]
    rows += [{"partition": "", "fault": fault} for fault in strays(books)]
    return alerting(
        books, "ledger_and_archive_match_seals", rows, "Do what each row says, then run the job `verify`."
    )


check_replica = dg.define_asset_job(
    "check_replica",
    dg.AssetSelection.checks(arrivals_balance, replica_in_step),
    description="Records whether the payments' copy in ClickHouse balances, and is in step with Postgres.",
)


@dg.sensor(
    job=check_replica,
    minimum_interval_seconds=60,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Looks at the payments' copy, and launches `check_replica` when what is wrong with it has changed.",
)
def watch_replica(context: dg.SensorEvaluationContext, books: dg.ResourceParam[Books]) -> dg.SensorResult:
    """The cursor holds the parts with which each month last balanced, and what was last asked to be recorded."""
    cursor = json.loads(context.cursor or "{}")
    balanced = cursor.get("balanced", {})
    unbalanced, faults = watch.unbalanced_arrivals(books, balanced), watch.replica_faults(books)
    failing = {name for name, rows in (("arrivals_balance", unbalanced), ("replica_in_step", faults)) if rows}
    recorded = {row.name for row in books.pg.rows("defs/watching/failing")} & {
        "arrivals_balance",
        "replica_in_step",
    }
    seen = hashlib.sha256(repr([sorted(failing), faults]).encode()).hexdigest()
    is_overdue = failing != recorded and time.time() > cursor.get("asked_at", 0) + RETRY_S
    if seen != cursor.get("seen") or is_overdue:
        asked = {"balanced": balanced, "seen": seen, "asked_at": time.time()}
        return dg.SensorResult(run_requests=[dg.RunRequest()], cursor=json.dumps(asked))
    said = f"Still failing: {', '.join(sorted(failing))}." if failing else "The replica is in step."
    return dg.SensorResult(skip_reason=said, cursor=json.dumps({**cursor, "balanced": balanced}))


CHECKS = [arrivals_balance, replica_in_step, no_anomalies, ledger_and_archive_match_seals]
