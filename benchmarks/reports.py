"""Times the large reports of December 2025, with ClickHouse's own CSV and JSON of the same lines as the floor.

`tour` runs it. On a stack that is loaded already: python -m benchmarks.reports ENTITY BANK_ACCOUNT CUSTOMERS_ACCOUNT
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import FINANCE, LAUNCHER, cpu_seconds, finance
from finance_assets.cli.session import opened_books

LINES = """
SELECT accounting_date, source, tx_id, line_no, account, counterparty_id, cost_center, reference, description, currency,
       debit_minor - credit_minor AS amount_minor, debit_lcy_minor, credit_lcy_minor
FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = 202512 AND source NOT IN ('OPENING', 'CLOSING')
  AND ({account:String} = '' OR account = {account:String})
ORDER BY accounting_date, event_ts, tx_id, line_no
"""
FORMATS = {"csv": "CSV", "json": "JSONEachRow"}


def reports_round(folder: Path, entity: str, bank: str, customers: str) -> dict[str, float]:
    path, year = folder / "report", f"--entity {entity} --to 2025-12"
    finance("report", "trial-balance", *year.split())  # brings the months up to date
    figures = _command("trial balance", f"trial-balance {year} --format csv", path)
    for report, account, form in (("journal", "", "csv"), ("journal", "", "json"), ("ledger", bank, "csv")):
        name, options = f"a month's {report} as {form}", f"--account {account}" if account else ""
        figures |= _command(name, f"{report} {year} --from 2025-12 {options} --format {form}", path)
        figures |= _floor(f"{name}, by ClickHouse alone", entity, account, FORMATS[form], path)
        figures[f"{name}, times ClickHouse alone"] = (
            figures[f"{name}, s"] / figures[f"{name}, by ClickHouse alone, s"]
        )
    for name, command in {
        "ageing": f"ageing --account {customers}",
        "trial balance by party": "trial-balance --by party",
        "a month's anomalies": "anomalies --from 2025-12",
    }.items():
        figures |= _command(name, f"{command} {year} --format csv", path)
    path.unlink()
    return figures


def _command(name: str, arguments: str, path: Path) -> dict[str, float]:
    """The CPU is the command's and ClickHouse's together."""
    command = [sys.executable, "-S", "-c", LAUNCHER, str(FINANCE), "report", *arguments.split()]
    with path.open("wb") as file:
        before = cpu_seconds("clickhouse")
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"finance report {arguments} failed:\n{done.stderr[-3000:]}")
    seconds, peak_kb = done.stderr.split()[-2:]
    return {
        f"{name}, s": float(seconds),
        f"{name}, CPU s": cpu_seconds("clickhouse") - before,
        f"{name}, Python's MB": int(peak_kb) / 1024,
    }


def _floor(name: str, entity: str, account: str, form: str, path: Path) -> dict[str, float]:
    """From a client that is connected already, with amounts in minor units and no names or numbers."""
    with opened_books() as books, path.open("wb") as file:
        client = books.clickhouse.client
        started, before = time.perf_counter(), cpu_seconds("clickhouse") + time.process_time()
        with client.raw_stream(LINES, {"entity": entity, "account": account}, fmt=form) as reply:
            shutil.copyfileobj(reply, file, 1 << 18)
        return {
            f"{name}, s": time.perf_counter() - started,
            f"{name}, CPU s": cpu_seconds("clickhouse") + time.process_time() - before,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="finance-bench-") as scratch:
        for figure, value in reports_round(Path(scratch), *sys.argv[1:]).items():
            print(f"{figure:<60}{value:>10,.2f}")
