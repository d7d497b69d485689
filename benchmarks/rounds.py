"""Loads a year into a stack, and times one round of everything on it."""

import csv
import io
import shutil
import statistics
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

from benchmarks import dataset, floors
from benchmarks.measure import finance, peak_mb
from benchmarks.pages import pages_round
from benchmarks.plain_close import EARLIER_MONTHS, PlainClose
from finance_assets.cli.session import opened_books
from finance_assets.core.books import Books
from finance_assets.local.home import Home
from finance_assets.operations.migrations import connect_as_admin
from finance_assets.stores import replica

Figures = dict[str, float]
CLOSE_TABLES = (
    "archives seals sealed_documents voucher_lines journal_vouchers voucher_attachments bank_decisions "
    "control_results sections replica_scans day_files year_positions"
)
YEAR = ("--entity", "E01", "--to", "2025-12", "--format", "csv")
RATIOS = {
    "year-end, times the plain close's speed": ("plain close: year-end, s", "December and the year-end, s"),
    "whole year, times the plain close's speed": ("plain close: whole year, s", "whole year, s"),
    "closing again, share of the year-end": (
        "closing again after a late voucher, s",
        "December and the year-end, s",
    ),
    "import, share of a bare COPY's speed": ("bare COPY of a month, s", "import of a month, s"),
    "an empty month, times eight idle assets": ("an empty month, s", "eight idle assets, s"),
}


def year(folder: Path, payments: int, shape: dataset.Shape, repeats: int) -> Figures:
    """Medians and ratios. It stops if two ways of computing a figure disagree."""
    print(f"Loading {payments:,} payments", file=sys.stderr)
    found = [load(folder, payments, shape)]
    for number in range(1, repeats + 1):
        print(f"Round {number} of {repeats}", file=sys.stderr)
        ours, openings = close_round(folder, shape)
        ours["whole year, s"] = ours["January to November, s"] + ours["December and the year-end, s"]
        found += [ours, audit_round(folder) if number == repeats else {}, plain_round(openings)]
    found.append(empty_month_round())
    names = dict.fromkeys(name for figures in found for name in figures)
    medians = {name: statistics.median(some[name] for some in found if name in some) for name in names}
    return medians | {name: medians[above] / medians[below] for name, (above, below) in RATIOS.items()}


def set_up(folder: Path, shape: dataset.Shape) -> None:
    finance("import", "chart", dataset.write_chart(folder / "chart.csv", shape))
    finance("import", "rates", dataset.write_rates(folder / "rates.csv", shape))
    for entity in shape.entity_ids:
        options = "--currency COP --timezone UTC --first-period 2025-01 --revalue yearly"
        finance("entity", "add", entity, *options.split())


def opening_balances(shape: dataset.Shape) -> dict[tuple[str, str], int]:
    return {
        (entity, account): minor
        for entity in shape.entity_ids
        for account, minor in _balances(
            "opening", "--entity", entity, "--to", "2026-01", "--format", "csv"
        ).items()
    }


def load(folder: Path, payments: int, shape: dataset.Shape) -> Figures:
    set_up(folder, shape)
    with opened_books() as books:
        *earlier, november, december = dataset.write_payments(
            books.clickhouse.client, folder, payments, shape
        )
        imports = [finance("import", "transactions", path) for path in earlier]
        # Both are timed with CDC idle at the start, and on tables of nearly the same size.
        replica.drain(books.pg, 3600)
        bare_s = floors.bare_copy_s(books, november)
        replica.drain(books.pg, 3600)
        imports.append(finance("import", "transactions", december))
        drain_s = _timed(lambda: replica.drain(books.pg, 3600))[0]
        if shape.parts:
            _cut_into_parts(books, shape.parts)
        while books.clickhouse.client.command("SELECT count() FROM system.merges"):
            time.sleep(1)
    return {
        "import of a month, s": imports[-1].seconds,
        "bare COPY of a month, s": bare_s,
        "CDC of that month, s": drain_s,
        "memory of import, MB": max(run.peak_mb for run in imports),
        "memory of CDC, MB": peak_mb("cdc"),
    }


def _cut_into_parts(books: Books, parts: int) -> None:
    """As CDC leaves a month: the inserts in order of arrival, none merged yet."""
    run = books.clickhouse.client.command
    run(
        "CREATE TABLE finance.whole ENGINE = MergeTree ORDER BY event_ts AS SELECT * FROM finance.transactions"
    )
    for table in ("transactions", "journal_entries"):
        run(f"TRUNCATE TABLE finance.{table}")
        run(f"ALTER TABLE finance.{table} MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1")
    for part in range(parts):
        slot = f"intDiv((toDayOfMonth(event_ts) * 24 - 24 + toHour(event_ts)) * {parts}, 744)"
        run(f"INSERT INTO finance.transactions SELECT * FROM finance.whole WHERE {slot} = {part}")
    run("DROP TABLE finance.whole")


def undo_close() -> None:
    """Back to a loaded year with nothing sealed, on a restarted stack, so that peaks are this round's."""
    with opened_books() as books, connect_as_admin(books.settings) as admin:
        admin.execute("SET session_replication_role = replica")
        admin.execute(f"TRUNCATE {', '.join(CLOSE_TABLES.split())} CASCADE")
        admin.execute("UPDATE accounting_periods SET status = 'OPEN', frozen_at = NULL")
        admin.execute("DELETE FROM transactions WHERE accounting_date > '2025-12-31'")
        admin.execute("VACUUM ANALYZE transactions")  # as autovacuum would have, long before a close
        admin.execute("CHECKPOINT")
        for table, partition in books.clickhouse.parts():
            is_loaded = table in ("transactions", "journal_entries") and "2025" in partition
            if not (is_loaded and (table == "transactions" or "OPERATION" in partition)):
                books.clickhouse.client.command(f"ALTER TABLE finance.{table} DROP PARTITION {partition}")
    finance("down")
    shutil.rmtree(Home() / "bucket")
    finance("up", "--no-ui")


def close_round(folder: Path, shape: dataset.Shape) -> tuple[Figures, dict[tuple[str, str], int]]:
    """Our figures, and the opening balances that the close gave."""
    undo_close()
    close = ("--approve-as", "approver")
    runs = {"January to November": finance("close", "2025-11", *close)}
    december_started = time.time()
    runs["December and the year-end"] = finance("close", "2025-12", *close)
    figures = {
        "memory of ClickHouse in the close, MB": peak_mb("clickhouse"),
        **december_steps(december_started),
    }
    openings = opening_balances(shape)
    runs["close with nothing changed"] = finance("close", "2025-12", *close)
    runs["trial balance of the year"] = finance("report", "trial-balance", *YEAR)
    figures |= _other_trial_balances(folder) | pages_round("approver", "E01", "1110")

    late = dataset.write_late_entry(folder, shape)
    for entity in shape.entity_ids:
        finance("import", "journal", late, "--entity", entity, "--as", "preparer")
    finance("voucher", "approve", "--all", "--as", "approver")
    runs["closing again after a late voucher"] = finance("close", "2025-12", *close)
    figures |= hourly(shape)
    figures |= {f"{name}, s": run.seconds for name, run in runs.items()}
    figures["memory of Python in the close, MB"] = max(run.peak_mb for run in runs.values())
    return figures, openings


def audit_round(folder: Path) -> Figures:
    pack = folder / "pack"
    runs = {
        "verify": finance("verify"),
        "archive download": finance("archive", "download", pack),
        "verify --archive": finance("verify", "--archive", pack),
    }
    shutil.rmtree(pack)
    figures = {f"{name}, s": run.seconds for name, run in runs.items()}
    return figures | {f"memory of {name}, MB": run.peak_mb for name, run in runs.items()}


def empty_month_round() -> Figures:
    name = f"N{uuid.uuid4().hex[:6]}"
    finance("entity", "add", name, "--currency", "COP", "--timezone", "UTC", "--first-period", "2025-01")
    one, ten = (finance("close", last, "--entity", name).seconds for last in ("2025-01", "2025-11"))
    months = [f"{name}|2025-{month:02}" for month in range(2, 11)]
    return {
        "an empty month, s": (ten - one) / 9,
        "eight idle assets, s": floors.idle_assets_s(months, tuned=False),
        "eight idle assets with our storage tuning, s": floors.idle_assets_s(months, tuned=True),
    }


def plain_round(openings: dict[tuple[str, str], int]) -> Figures:
    undo_close()
    with opened_books() as books:
        plain = PlainClose(books)
        plain.load()
        steps = plain.close()
        assert plain.openings() == openings, "the two closes open the next year differently"
        plain.drop()
    whole_s = sum(steps.values())
    return {
        **{f"plain close: {name}, s": seconds for name, seconds in steps.items()},
        "plain close: whole year, s": whole_s,
        "plain close: year-end, s": whole_s - steps[EARLIER_MONTHS],
        "plain close: memory of ClickHouse, MB": peak_mb("clickhouse"),
    }


T = TypeVar("T")


def _timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def _balances(column: str, *options: str) -> dict[str, int]:
    rows = csv.DictReader(io.StringIO(finance("report", "trial-balance", *options).output))
    found = {row["account"]: int(Decimal(row[column]) * 100) for row in rows if row["level"] == "account"}
    return {account: minor for account, minor in found.items() if minor}


def _other_trial_balances(folder: Path) -> Figures:
    with opened_books() as books:
        postgres_s, in_postgres = _timed(lambda: floors.trial_balance_in_postgres(books))
        revalued = dict(
            books.clickhouse.client.query(
                "SELECT account, sum(debit_lcy_minor - credit_lcy_minor) FROM finance.journal_entries "
                "WHERE entity_id = 'E01' AND source = 'FX' GROUP BY account"
            ).result_rows
        )
    duckdb_s, in_duckdb = _timed(
        lambda: floors.trial_balance_in_duckdb(sorted(folder.glob("2025-*.parquet")))
    )
    ours = {
        account: minor - revalued.get(account, 0) for account, minor in _balances("closing", *YEAR).items()
    }
    assert {account: minor for account, minor in ours.items() if minor} == in_postgres == in_duckdb
    return {"trial balance in PostgreSQL, s": postgres_s, "trial balance in DuckDB, s": duckdb_s}


def december_steps(since: float) -> Figures:
    """From Dagster's own record of the runs. Entities that close side by side each count in full."""
    import dagster as dg

    seconds: Counter[str] = Counter()
    with dg.DagsterInstance.get() as instance:
        for record in instance.get_run_records(dg.RunsFilter(tags={"dagster/partition/month": "2025-12"})):
            if (record.start_time or 0) >= since:
                for step in instance.get_run_step_stats(record.dagster_run.run_id):
                    seconds[f"December: {step.step_key}, s"] += step.end_time - step.start_time  # type: ignore
    return dict(seconds)


def hourly(shape: dataset.Shape) -> Figures:
    """The schedule's tick and its runs, after an hour's payments today, and then after none."""
    import dagster as dg

    from finance_assets.close.run import CloseRun
    from finance_assets.defs.partitions import month_of
    from finance_assets.defs.runner import Runner
    from finance_assets.defs.schedules import hourly_preliminary

    with opened_books() as books:
        runner = Runner()

        def refresh() -> int:
            with dg.build_schedule_context(
                runner.instance,
                repository_def=runner.definitions.get_repository_def(),
                resources={"books": books},
            ) as context:
                requests = hourly_preliminary.evaluate_tick(context).run_requests or []
            for request in requests:
                assert not runner.run(
                    "preliminary", CloseRun(books), month_of(books, str(request.partition_key))
                ).failure
            return len(requests)

        refresh()  # months that were never shown
        count = books.pg.execute(
            "INSERT INTO transactions (tx_id, entity_id, accounting_date, debit_account, credit_account, "
            "counterparty_id, currency, amount_minor, amount_lcy_minor, status) "
            "SELECT gen_random_uuid(), 'E01', current_date, %s, %s, party, 'COP', 5000, 5000, 'CONFIRMED' "
            "FROM generate_series(1, 4000) AS party",
            [shape.leaf("1110"), shape.leaf("2805")],
        ).rowcount
        (changed_s, runs), (unchanged_s, no_runs) = _timed(refresh), _timed(refresh)
    assert (runs, no_runs) == (1, 0)
    return {
        f"hourly refresh after {count:,} payments, s": changed_s,
        "hourly refresh with nothing changed, s": unchanged_s,
    }
