"""What the same work costs with none of ours in it."""

import io
import os
import time
from contextlib import nullcontext
from pathlib import Path

import duckdb
import pyarrow.csv
import pyarrow.parquet

from finance_assets.core.books import Books
from finance_assets.operations.migrations import connect_as_admin

TRIAL_BALANCE = """
SELECT account, sum(amount) FROM (
    SELECT debit_account AS account, sum(amount_lcy_minor) AS amount FROM {table} WHERE entity_id = 'E01' GROUP BY 1
    UNION ALL
    SELECT credit_account, -sum(amount_lcy_minor) FROM {table} WHERE entity_id = 'E01' GROUP BY 1
) AS sides GROUP BY account
"""


def trial_balance_in_postgres(books: Books) -> dict[str, int]:
    return dict(books.pg.execute(TRIAL_BALANCE.format(table="transactions")).fetchall())


def trial_balance_in_duckdb(files: list[Path]) -> dict[str, int]:
    table = f"read_parquet({list(map(str, files))})"
    return dict(duckdb.sql(TRIAL_BALANCE.format(table=table)).fetchall())


def bare_copy_s(books: Books, path: Path) -> float:
    """A COPY of ready-made CSV into `transactions` with the guard off. The rows stay."""
    table, text = pyarrow.parquet.read_table(path), io.BytesIO()
    pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False))
    with connect_as_admin(books.settings) as admin:
        admin.execute("SET session_replication_role = replica")
        started = time.perf_counter()
        admin.copy_in("transactions", table.column_names, text.getbuffer())
        return time.perf_counter() - started


def idle_assets_s(months: list[str], tuned: bool) -> float:
    """A month of eight assets that do nothing, with the close's partitions and checks."""
    import dagster as dg
    from dagster._core.instance.ref import InstanceRef

    from finance_assets.defs.assets import CLOSE
    from finance_assets.defs.private import batching_events, speed_up
    from finance_assets.defs.runner import QUIET

    def idle(real: dg.AssetsDefinition) -> dg.AssetsDefinition:
        @dg.multi_asset(
            name=f"idle_{real.op.name}", specs=list(real.specs), check_specs=list(real.check_specs)
        )
        def asset():  # type: ignore[no-untyped-def]
            yield from (dg.AssetCheckResult(passed=True, check_name=key.name) for key in real.check_keys)
            yield dg.MaterializeResult()

        return asset

    job = dg.Definitions(list(map(idle, CLOSE)), jobs=[dg.define_asset_job("idle")]).resolve_job_def("idle")
    stock = {"storage": {"postgres": {"postgres_url": {"env": "DAGSTER_POSTGRES_URL"}}}}
    with dg.DagsterInstance.from_ref(
        InstanceRef.from_dir(os.environ["DAGSTER_HOME"], overrides=stock)
    ) as instance:
        if tuned:
            speed_up(instance)
        started = time.perf_counter()
        for month in months:
            with batching_events(instance) if tuned else nullcontext():
                job.execute_in_process(QUIET, instance, partition_key=month)
        return (time.perf_counter() - started) / len(months)
