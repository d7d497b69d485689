"""Times the commands that read or close the books, and the pages, assets and sensors, on one year."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import dataset, rounds
from benchmarks.measure import finance
from benchmarks.pages import pages_round
from benchmarks.reports import reports_round
from benchmarks.rounds import Figures
from finance_assets.cli.session import opened_books
from finance_assets.reports.catalogue import REPORTS


def tour(folder: Path, payments: int, shape: dataset.Shape) -> Figures:
    figures = rounds.load(folder, payments, shape)
    bank, customers = (shape.leaf(account) for account in ("1110", "1305"))
    figures |= _timed(_closing(folder, shape, bank))
    figures |= rounds.december_steps(since=0)
    figures |= _timed(_reading(bank))
    figures |= reports_round(folder, "E01", bank, customers)
    figures |= pages_round("approver", "E01", bank, customers)
    figures |= rounds.hourly(shape) | _dagster()
    return figures | _timed(_correcting(folder, shape)) | rounds.audit_round(folder)


def _timed(commands: dict[str, str]) -> Figures:
    figures = {}
    for name, command in commands.items():
        done = finance(*command.split())
        figures[f"{name}, s"] = done.seconds
        if done.peak_mb > 300:
            figures[f"memory of {name}, MB"] = done.peak_mb
    return figures


def _closing(folder: Path, shape: dataset.Shape, bank: str) -> dict[str, str]:
    statement = folder / "statement.csv"
    statement.write_text("date,amount,reference,currency\n2025-12-30,-3500,fee,COP\n")
    return {
        "import chart": f"import chart {dataset.write_chart(folder / 'chart.csv', shape)}",
        "import rates": f"import rates {folder / 'rates.csv'}",
        "import statement": f"import statement {statement} --entity E01 --account {bank}",
        "close January to November": "close 2025-11 --approve-as approver",
        "close December and the year": "close 2025-12 --approve-as approver",
        "close with nothing changed": "close 2025-12 --approve-as approver",
    }


def _reading(bank: str) -> dict[str, str]:
    year = "--entity E01 --to 2025-12 --format csv"
    options = {"reconciliation": f"--account {bank}"}
    small = [
        name
        for name, kind in REPORTS.items()
        if name not in ("journal", "ledger", "ageing", "anomalies") and not kind.needs_mapping
    ]
    plain = ("--help", "env", "status", "user list", "entity list", "voucher list", "seal list", "migrate")
    voucher = json.loads(finance("voucher", "list", "--entity", "E01", "--format", "json").output)[-1]["id"]
    return {
        **{command: command for command in (*plain, "doctor", "metrics --once", "wallet check")},
        "voucher show": f"voucher show {voucher}",
        **{f"report {name}": f"report {name} {year} {options.get(name, '')}" for name in small},
        "report trial-balance as a workbook": "report trial-balance --entity E01 --to 2025-12 --format xlsx",
    }


def _correcting(folder: Path, shape: dataset.Shape) -> dict[str, str]:
    return {
        "import journal": f"import journal {dataset.write_late_entry(folder, shape)} --entity E01 --as preparer",
        "voucher approve": "voucher approve --all --as approver",
        "close again": "close 2025-12 --approve-as approver",
        "seal diff": "seal diff 2025-12 --entity E01",
        "rebuild a month": "rebuild --from 2025-12 --to 2025-12",
        "period finalize": "period finalize 2025-12 --entity E01 --as approver",
    }


def _dagster() -> Figures:
    """Each sensor's tick, and the jobs that no command above has run."""
    import dagster as dg

    from finance_assets.definitions import defs
    from finance_assets.defs.runner import QUIET

    def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
        started = time.perf_counter()
        assert getattr(work(*arguments, **options), "success", True)
        return time.perf_counter() - started

    figures = {}
    with opened_books() as books, dg.DagsterInstance.get() as instance:
        repository = defs.get_repository_def()
        for sensor in defs.sensors or ():
            cursor = None
            for _ in range(2):  # the first tick starts from nothing; the second is the usual one
                with dg.build_sensor_context(
                    instance_ref=instance.get_ref(),
                    repository_def=repository,
                    resources={"books": books},
                    cursor=cursor,
                ) as context:
                    figures[f"sensor {sensor.name}, s"] = seconds(sensor.evaluate_tick, context)
                    cursor = context.cursor
        for job in ("anomalies", "check_wallets", "purge_parties", "import_statements", "reconcile"):
            figures[f"job {job}, s"] = seconds(
                defs.resolve_job_def(job).execute_in_process,
                QUIET,
                instance,
                partition_key="E01|2025-12" if job == "reconcile" else None,
            )
    return figures
