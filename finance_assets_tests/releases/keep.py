"""Keeps a small ledger as this release writes it: python -m finance_assets_tests.releases.keep

It uses every kind of stored thing. December 2024 is sealed twice and signed off, January is sealed, and
February is open, with a voucher waiting.
"""

import hashlib
import json
import re
import subprocess
import tarfile
import tempfile
import uuid
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from finance_assets import client
from finance_assets.core.books import open_books
from finance_assets.local import stack
from finance_assets.local.home import BUCKET, LOGINS
from finance_assets.local.programs import program
from finance_assets.settings import load_settings
from finance_assets.stores import schema
from finance_assets_tests.driver import CHART, Ledger, run
from finance_assets_tests.local.conftest import at_home

HERE = Path(__file__).parent
OF_CO01 = ("--entity", "CO01")
# What these printed is kept too.
READINGS = (
    "seal list",
    "voucher list",
    "report trial-balance --entity CO01 --to 2024-12 --by party --after-closing",
    "report trial-balance --entity CO01 --to 2025-02 --by party --names --as ana",
    "report journal --entity CO01 --to 2025-02",
    "report reconciliation --entity CO01 --to 2025-01 --account pesos",
    "wallet show 7 --entity CO01",
    "rule list --entity CO01",
    "schedule list --entity CO01 --to 2025-02",
)


def migration_hashes():
    """With the files that they include."""
    return {
        f"{database}/{name}": hashlib.sha256(text.encode()).hexdigest()
        for database in schema.DIALECTS
        for name, text in schema.migrations(database).items()
    }


def set_up(ledger):
    run("user", "add", "ana", "--role", "preparer", "--role", "privacy")
    run("user", "add", "bea", "--role", "approver")
    ledger.chart(CHART)
    ledger.entity("--name", "Ejemplo S.A.S.", "--tax-id", "900000000-0")
    ledger.rates("USD,COP,4000,2024-12-01,2024-12-30\nUSD,COP,4100,2024-12-31\nUSD,COP,4200,2025-01-31")
    run("import", "parties", ledger.file("tax_id,name,party", "800000001,Cliente Ltda.,7"), "--as", "ana")
    schedules = "audit,accrual,services,accrued,2024-12,36,3\ntax,income_tax,services,accrued,2024-12,,,35"
    run(
        "import",
        "schedules",
        ledger.file("name,kind,debit,credit,start,amount,months,percent", schedules),
        *OF_CO01,
    )
    rule = ledger.file("rule,valid_from,part,kind,account,percent", "sale,2024-12-01,fee,deducted,fees,10")
    run("import", "rules", rule, *OF_CO01)
    ledger.post("start,2024-12-01,pesos,1000\nstart,2024-12-01,capital,,1000", "--opening")


def record(ledger):
    dollars = {"currency": "USD", "amount_minor": 100, "amount_lcy_minor": 400_000, "counterparty_id": 8}
    ledger.pay(
        {"tx_id": 1, "debit_account": "customers", **dollars},
        {"tx_id": 2, "debit_account": "pesos", "reference": "Nº 2", "cost_center": "Bogotá"},
        {"tx_id": 3, "debit_account": "pesos", "event_ts": "2025-01-10T15:00:00Z"},
        {"tx_id": 4, "debit_account": "pesos", "event_ts": "2025-02-10T15:00:00Z", "status": "PENDING"},
    )
    app = client.Ledger(ledger.books.pg.connection, "CO01")
    app.open_wallet("suppliers", 7, "COP")
    leg = {"debit": "bank", "credit": "suppliers", "currency": "COP", "amount_minor": 50_000, "party": 7}
    app.post(uuid.UUID(int=1), [{**leg, "rule": "sale", "event_ts": datetime(2025, 1, 5, tzinfo=UTC)}])
    statement = ledger.file(
        "date,amount,reference,balance", "2024-12-05,100,Nº 2,1100\n2025-01-31,-3,fee,1097"
    )
    account = (*OF_CO01, "--account", "pesos")
    run("import", "statement", statement, *account)
    fee = ledger.listing("report", "reconciliation", *account, "--to", "2025-01")[-1]["item"]
    run("reconcile", "explain", fee, *account, "--to", "2025-01", "--note", "Disputed", "--as", "ana")


def close(ledger):
    run("close", "2024-12", "--approve-as", "bea")
    ledger.submit("late,2024-12-31,fees,5\nlate,2024-12-31,accrued,,5")
    (document := ledger.folder / "invoice.txt").write_text("Invoice 1")
    run("voucher", "attach", ledger.vouchers(status="WAITING")[0]["id"], document, "--as", "ana")
    ledger.approve()
    run("close", "2025-01", "--approve-as", "bea")
    signed = ledger.finalize().stdout.strip()
    ledger.submit("rent,2025-02-28,services,20\nrent,2025-02-28,pesos,,20")
    return signed


def dump_postgres(settings, folder):
    def dump(name, *options):
        url = settings.postgres_admin_url.get_secret_value()
        return subprocess.check_output([program(name), "--dbname", url, *options], text=True)

    roles = dump("pg_dumpall", "--roles-only", "--no-role-passwords")
    # A new stack has its own logins, and older servers know neither of the last two.
    unwanted = rf"^((CREATE|ALTER) ROLE ({'|'.join(LOGINS)})\b|\\(un)?restrict|SET transaction_timeout).*\n"
    (folder / "postgres.sql").write_text(re.sub(unwanted, "", roles + dump("pg_dump"), flags=re.MULTILINE))


def dump_clickhouse(clickhouse, folder):
    tables = sorted(
        clickhouse.rows("operations/adoption/tables"), key=lambda table: table.engine == "MaterializedView"
    )
    folder.mkdir()
    (folder / "tables.json").write_text(json.dumps({table.name: table.definition for table in tables}))
    for table in tables:
        if table.engine != "MaterializedView":
            rows = clickhouse.client.raw_query(f"SELECT * FROM finance.{table.name}", fmt="Native")
            (folder / f"{table.name}.native").write_bytes(rows)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as name, at_home(Path(name, "home")) as home:
        (kept := Path(name, "kept")).mkdir()
        try:
            stack.up(ui=False)
            with open_books(load_settings()) as books:
                ledger = Ledger(books, Path(name))
                set_up(ledger)
                record(ledger)
                facts = {
                    "signed": close(ledger),
                    "readings": {command: ledger.listing(*command.split()) for command in READINGS},
                    "master_secret": home.state().master_secret,
                    "migrations": migration_hashes(),
                }
                run("archive", "download", kept / "pack")
                dump_postgres(books.settings, kept)
                dump_clickhouse(books.clickhouse, kept / "clickhouse")
        finally:
            stack.down()
        (kept / "facts.json").write_text(json.dumps(facts, indent=1))
        with tarfile.open(HERE / f"{version('finance-assets')}.tar.xz", "x:xz") as archive:
            archive.add(kept, ".", filter=anonymous)
            # As MinIO holds them, since an upload cannot choose its version id.
            archive.add(home / "bucket" / BUCKET, "bucket", filter=anonymous)


if __name__ == "__main__":
    main()
