"""Reconciles a month's statement beside a plain full outer join in Postgres, then the same lines with fees."""

import csv
import io
import json
import shutil
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

from benchmarks.measure import cpu_seconds, finance
from finance_assets.cli.session import opened_books
from finance_assets.core.books import Books
from finance_assets.core.entity_register import entity_named
from finance_assets.operations.migrations import connect_as_admin
from finance_assets.reconcile.accounts import bank_account
from finance_assets.reconcile.reconciliation import reconcile
from finance_assets.stores import replica
from finance_assets.stores.postgres import Postgres

# One line in a thousand differs: the bank lacks it, the ledger lacks it, or their amounts differ.
LINES = """
SELECT number, concat('GW', hex(intHash64(number))) AS reference,
       toDate('2025-01-01') + intDiv(number * 31, {lines:UInt64}) AS day,
       intHash32(number) % 3000 AS fault,
       toInt64(200000 + intHash64(number + 1) % 20000000 * 2 + (fault = 1)) AS minor
FROM numbers({lines:UInt64})
"""
LEDGER = f"SELECT reference, minor AS amount_minor, day, number FROM ({LINES}) WHERE fault != 1"
BANK = f"SELECT reference, minor - if(fault = 2, 101, 0) AS amount_minor, day FROM ({LINES}) WHERE fault != 0"
PAYMENTS = f"""
SELECT toString(reinterpretAsUUID(MD5(reference))) AS tx_id, 'B01' AS entity_id,
       toDateTime64(day, 6, 'UTC') + toIntervalMicrosecond(number) AS event_ts, '1110' AS debit_account,
       '4135' AS credit_account, 'COP' AS currency, amount_minor, amount_minor AS amount_lcy_minor,
       'CONFIRMED' AS status, reference
FROM ({LEDGER})
"""
SETTLEMENTS = (
    f"SELECT toDate32(day) AS date, reference, toDecimal64(amount_minor, 2) / 100 AS amount FROM ({BANK})"
)
# The same lines as a gateway gives them: each has a fee, and each day is one payout.
FEE = "intDiv(amount_minor * 29, 1000) + 900"
WITH_FEES = f"""
SELECT toDate32(day) AS date, reference, 'charge' AS type, toDecimal64(amount_minor, 2) / 100 AS gross,
       toDecimal64({FEE}, 2) / 100 AS fee, gross - fee AS net, concat('PO-', toString(day)) AS payout
FROM ({BANK})
"""
JOIN = """
SELECT reference, l.amount_minor AS ledger, b.amount_minor AS bank
FROM plain_ledger l FULL JOIN plain_bank b USING (reference)
WHERE l.amount_minor IS DISTINCT FROM b.amount_minor
"""
ACCOUNT = ("--entity", "B01", "--account", "1110")
EXPENSE = "5135"
MONTH = (*ACCOUNT, "--to", "2025-01")
REPORT = ("report", "reconciliation", *MONTH, "--format", "csv")


def bank_round(folder: Path, lines: int, repeats: int) -> dict[str, float]:
    finance("entity", "add", "B01", "--currency", "COP", "--timezone", "UTC", "--first-period", "2025-01")
    with opened_books() as books, connect_as_admin(books.settings) as admin:

        def written(name: str, statement: str, form: str) -> Path:
            source = books.clickhouse.client.raw_stream(statement, {"lines": lines}, fmt=form)
            with source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
            return folder / name

        finance("import", "transactions", written("payments.parquet", PAYMENTS, "Parquet"))
        for table, side in (("plain_ledger", LEDGER), ("plain_bank", BANK)):
            admin.execute(f"CREATE TABLE {table} (reference text, amount_minor bigint)")
            text = written("side.csv", f"SELECT reference, amount_minor FROM ({side})", "CSV").read_bytes()
            admin.copy_in(table, ["reference", "amount_minor"], text)
        admin.execute("VACUUM ANALYZE")
        replica.drain(books.pg, 3600)
        finance(
            "report", "trial-balance", "--entity", "B01", "--to", "2025-01"
        )  # as the hourly refresh would
        files = {
            "statement": written("bank.parquet", SETTLEMENTS, "Parquet"),
            "settlement": written("gateway.parquet", WITH_FEES, "Parquet"),
        }
        figures = _imported(books, "statement", files["statement"]) | _compared(books, admin, repeats)
        differences = _found(finance(*REPORT).output)
        (plain,) = json.loads(finance("statement", "list", *ACCOUNT, "--format", "json").output)
        finance(
            "statement", "withdraw", plain["id"], "--reason", "The settlement follows", "--as", "approver"
        )
        figures |= _imported(books, "settlement", files["settlement"])
        for unit in ("s", "CPU s"):
            plain_s, with_fees_s = (figures[f"import and reconcile the {name}, {unit}"] for name in files)
            figures[f"settlement, times the statement's {unit}"] = with_fees_s / plain_s
        booked = finance("reconcile", "book", "--fees", "--against", EXPENSE, *MONTH, "--as", "preparer")
        finance("voucher", "approve", "--all", "--as", "approver")
        fees = books.clickhouse.client.command(f"SELECT sum({FEE}) FROM ({BANK})", {"lines": lines})
        posted = admin.execute("SELECT total_minor FROM journal_vouchers").fetchall()
        assert posted == [(fees,)] and _found(finance(*REPORT).output) == differences, "the fees differ"
        return figures | {"book the fees, s": booked.seconds}


def _imported(books: Books, name: str, path: Path) -> dict[str, float]:
    def settle() -> None:
        while books.clickhouse.client.command("SELECT count() FROM system.merges"):
            time.sleep(1)

    settle()
    before = cpu_seconds("clickhouse")
    imported = finance("import", "statement", path, *ACCOUNT)
    settle()
    reported = finance(*REPORT)
    return {
        f"import the {name}, s": imported.seconds,
        f"import and reconcile the {name}, s": imported.seconds + reported.seconds,
        f"import and reconcile the {name}, CPU s": cpu_seconds("clickhouse") - before,
        f"memory for the {name}, MB": max(imported.peak_mb, reported.peak_mb),
    }


def _compared(books: Books, admin: Postgres, repeats: int) -> dict[str, float]:
    """The join and the function are timed on open connections. The command also starts Python."""
    bank = bank_account(books, entity_named(books, "B01"), "1110")
    ways: dict[str, Callable[[], object]] = {
        "full outer join in Postgres": lambda: admin.execute(JOIN).fetchall(),
        "reconciling": lambda: list(reconcile(books, bank, 202501).open_items()),
        "report reconciliation": lambda: finance(*REPORT).output,
    }
    seconds = defaultdict(list)
    for name, work in list(ways.items()) * repeats:
        admin.execute("DELETE FROM reconciliations")
        started = time.perf_counter()
        work()
        seconds[name].append(time.perf_counter() - started)
    differences, printed = admin.execute(JOIN).fetchall(), finance(*REPORT).output
    assert differences and _found(printed) == _planted(differences), "the two differ"
    plain_s, *ours = medians = [statistics.median(times) for times in seconds.values()]
    return {
        "differences, all found": len(differences),
        **{f"{name}, s": median for name, median in zip(ways, medians, strict=True)},
        "the same report again, s": finance(*REPORT).seconds,
        **{
            f"{name}, times the join's speed": plain_s / median
            for name, median in zip([*ways][1:], ours, strict=True)
        },
    }


def _found(report: str) -> list[tuple[str, str, Decimal]]:
    rows = csv.DictReader(io.StringIO(report))
    return sorted((row["side"], row["reference"], Decimal(row["amount"]) * 100) for row in rows)


def _planted(differences: list[tuple[str, int | None, int | None]]) -> list[tuple[str, str, int]]:
    return sorted(
        (side, reference, minor)
        for reference, *amounts in differences
        for side, minor in zip(("ledger", "bank"), amounts, strict=True)
        if minor is not None
    )
