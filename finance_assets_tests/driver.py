"""Drives the product in this process, so that a test reads as a tiny ledger."""

import csv
import io
import json
import shutil
import uuid
from contextlib import redirect_stderr, redirect_stdout
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import typer.main

from finance_assets.cli.main import main
from finance_assets.close import months, steps
from finance_assets.close.run import CloseRun
from finance_assets.core import periods
from finance_assets.core.entities import Month
from finance_assets.core.entity_register import entity_named
from finance_assets.local.home import BUCKET, Home
from finance_assets.operations.migrations import connect_as_admin, migrate_clickhouse
from finance_assets.stores import replica
from finance_assets.vouchers import vouchers

FIRST_PERIOD = "2024-01"
REFUSED, WAITING = 1, 3
CHART = """code,name,type,parent,monetary,by_party,role,currency
assets,Assets,asset,,,,,
bank,Bank,asset,assets,yes,no,,
pesos,Bank kept in pesos,asset,assets,yes,no,,COP
customers,Customers,asset,assets,yes,yes,,
machines,Machines,asset,assets,no,no,,
deposits,Deposits,asset,assets,,no,,
suppliers,Suppliers,liability,,yes,yes,,
accrued,Accrued expenses,liability,,yes,no,,
capital,Capital,equity,,,,,
profit,Profit,equity,,,,profit,
loss,Loss,equity,,,,loss,
retained,Retained earnings,equity,,,,retained_earnings,
sales,Sales,income,,,,,
fees,Fees,income,,,,,
fx_gain,Exchange gain,income,,,,fx_gain,
rounding,Rounding,income,,,,rounding,
services,Services,expense,,,,,
fx_loss,Exchange loss,expense,,,,fx_loss,
in_progress,Work in progress,clearing,,,,,
custody,Goods in custody,memo,,,,,
custody_contra,Goods in custody (contra),memo,,,,,
"""
JOURNAL = "entry,date,account,debit,credit,currency,functional_amount,party,cost_center,reference,description"
SCHEMA = """SELECT create_table_query, if(name = 'schema_migrations', total_rows, 0) FROM system.tables
    WHERE database = 'finance' ORDER BY name"""
KEPT_TABLES = ("schema_migrations", "schema_functions", "currencies", "people", "party_locks")


# Typer would build every command again for each call.
typer.main.get_command = cache(typer.main.get_command)


class Done(NamedTuple):
    stdout: str
    said: str


def run(*arguments, status=0):
    out, err = io.StringIO(), io.StringIO()
    code = 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stopped:
            code = stopped.code or 0
    said = out.getvalue() + err.getvalue()
    assert code in (status if isinstance(status, tuple) else [status]), f"{arguments} exited {code}:\n{said}"
    return Done(out.getvalue(), said)


def tx(number):
    return str(uuid.UUID(int=number))


def amounts(**by_account):
    return {account: Decimal(str(amount)) for account, amount in by_account.items()}


class Ledger:
    run = staticmethod(run)
    migrated_schema = None

    def __init__(self, books, folder):
        self.books, self.folder = books, folder

    def reset(self):
        replica.drain(self.books.pg, 30)
        with self.admin() as admin:
            admin.execute("SET session_replication_role = replica")  # lifts the guards
            for (table,) in admin.execute(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
            ).fetchall():
                if table not in KEPT_TABLES:
                    # CDC ignores a TRUNCATE, but would deliver each DELETE.
                    admin.execute(f"{'TRUNCATE' if table == 'transactions' else 'DELETE FROM'} {table}")
        # Migrating is half of the work here, and few tests leave a table changed.
        if self.books.clickhouse.client.query(SCHEMA).result_rows != Ledger.migrated_schema:
            migrate_clickhouse(self.books.clickhouse)
            Ledger.migrated_schema = self.books.clickhouse.client.query(SCHEMA).result_rows
        for table in {table for table, _ in self.books.clickhouse.parts()}:
            self.clickhouse(f"TRUNCATE TABLE finance.{table}")
        # Locked seals of an earlier test would show that Postgres is behind the archive.
        for folder in (Home() / "bucket" / BUCKET).glob("*"):
            shutil.rmtree(folder)
        self.chart(CHART)

    def admin(self):
        return connect_as_admin(self.books.settings)

    def sql(self, statement, *values):
        """As the service."""
        cursor = self.books.pg.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None

    def clickhouse(self, statement):
        replica.drain(self.books.pg, 30)
        client = self.books.clickhouse.client
        if statement.startswith("SELECT"):
            return client.query(statement).result_rows
        return client.command(statement, settings={"mutations_sync": 2})

    def file(self, header, rows=""):
        lines = [line.strip() for line in rows.strip().splitlines()]
        path = self.folder / f"{uuid.uuid4().hex[:8]}.csv"
        padded = [line + "," * (header.count(",") - line.count(",")) for line in lines]
        path.write_text("\n".join([header, *padded, ""]), encoding="utf-8")
        return path

    def chart(self, text, status=0):
        return run("import", "chart", self.file(*text.split("\n", 1)), "--change", status=status)

    def entity(self, *options, name="CO01", currency="COP", first="2024-12"):
        zone = ("--timezone", "America/Bogota")
        run("entity", "add", name, "--currency", currency, "--first-period", first, *zone, *options)
        return self

    def month(self, period="2024-12", entity="CO01"):
        return Month(entity_named(self.books, entity), periods.parse(period))

    def rates(self, rows, status=0):
        return run(
            "import", "rates", self.file("currency,quote,rate,valid_from,valid_to", rows), status=status
        )

    def submit(self, rows, *options, entity="CO01", status=0):
        path = self.file(JOURNAL, rows)
        return run("import", "journal", path, "--entity", entity, "--as", "ana", *options, status=status)

    def approve(self):
        """All that waits, doubted or not."""
        if "needs a look" in run("voucher", "approve", "--all", "--as", "bea", status=(0, WAITING)).said:
            doubted = [each["id"] for each in self.listing("voucher", "list", "--waiting") if each["doubts"]]
            run("voucher", "approve", *doubted, "--as", "bea")

    def post(self, rows, *options, entity="CO01"):
        self.submit(rows, *options, entity=entity)
        self.approve()

    def pay(self, *payments, status=0):
        """Import payments, each given by what differs from a sale of 100 pesos on 5 December."""
        rows = []
        for payment in payments:
            row = {
                "entity_id": "CO01",
                "event_ts": "2024-12-05T15:00:00Z",
                "debit_account": "bank",
                "credit_account": "sales",
                "currency": "COP",
                "amount_minor": 10000,
                "status": "CONFIRMED",
                **payment,
                "tx_id": tx(payment["tx_id"]),
            }
            rows.append({"amount_lcy_minor": row["amount_minor"], **row})
        path = self.folder / f"{uuid.uuid4().hex[:8]}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        return run("import", "transactions", path, status=status)

    def close(self, period="2024-12", entity="CO01", approve=True):
        """The steps of the job `close`, without Dagster. Raises what a step raises."""
        last = self.month(period, entity)
        with self.books.log_in("bea") as bea:
            ask = (lambda voucher: vouchers.approve(bea, [voucher]) or True) if approve else None
            months.request_close(self.books.pg, last)
            while month := months.first_unsealed(self.books, last.entity, last.period):
                close_run = CloseRun(self.books, ask)
                for step in steps.STEPS:
                    step(close_run, month)

    def finalize(self, period="2024-12", status=0):
        return run("period", "finalize", period, "--entity", "CO01", "--as", "bea", status=status)

    def report(self, period, *options, entity="CO01"):
        done = run("report", "trial-balance", "--entity", entity, "--to", period, "--format", "csv", *options)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def balances(self, period="2024-12", *options, column="closing", entity="CO01"):
        """The accounts that are not zero, as `account`, or `account_party` with `--by party`."""
        return {
            "_".join(filter(None, (row["account"], row.get("party")))): Decimal(row[column])
            for row in self.report(period, *options, entity=entity)
            if row["level"] == "account" and Decimal(row[column])
        }

    def opening(self, period="2025-01", *options, entity="CO01"):
        return self.balances(period, *options, column="opening", entity=entity)

    def listing(self, *command):
        return json.loads(run(*command, "--format", "json").stdout)

    def vouchers(self, entity="CO01", **wanted):
        found = self.listing("voucher", "list", "--entity", entity)
        return [voucher for voucher in found if wanted.items() <= voucher.items()]

    def posted(self, entity="CO01"):
        return [v["kind"] for v in sorted(self.vouchers(entity, status="POSTED"), key=lambda v: v["number"])]

    def seals(self, **wanted):
        return [seal for seal in self.listing("seal", "list") if wanted.items() <= seal.items()]

    def state(self, period="2024-12", entity="CO01"):
        found = [
            row
            for row in self.listing("status")["periods"]
            if (row["entity"], row["period"]) == (entity, period)
        ]
        return found[0]["status"], found[0]["sealed"]
