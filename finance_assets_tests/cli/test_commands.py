"""What holds for every command: exit statuses, secrets, start-up, and text that stays text."""

import io
import os
import subprocess
import sys
import zipfile

import dagster as dg
import pytest

from finance_assets_tests.driver import REFUSED, WAITING, amounts

FINANCE = [sys.executable, "-c", "from finance_assets.cli.main import main; main()"]
DOLLAR_SALE = "1,2024-12-10,customers,100,0,USD,400000,7\n1,2024-12-10,sales,0,100,USD,400000,7"
SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000"


@pytest.mark.slow
def test_one_entitys_fault_does_not_hold_another_and_runs_show_in_dagster(ledger):
    ledger.entity().entity(name="MX01", currency="MXN")
    ledger.post(DOLLAR_SALE)
    ledger.post(SALE, entity="MX01")
    done = subprocess.run(
        [*FINANCE, "close", "2024-12", "--approve-as", "bea"],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == REFUSED and "USD" in done.stderr and "MX01 2024-12 is sealed" in done.stdout
    assert (ledger.posted(), ledger.posted("MX01")) == (["MANUAL"], ["MANUAL", "CLOSING", "OPENING"])
    with dg.DagsterInstance.get() as instance:
        runs = {run.tags["dagster/partition"]: run.status.value for run in instance.get_runs(limit=2)}
    assert runs == {"CO01|2024-12": "FAILURE", "MX01|2024-12": "SUCCESS"}


def test_close_waits_for_people_with_status_3(ledger):
    ledger.entity().submit(SALE)
    assert "people prepared" in ledger.run("close", "2024-12", "--approve-as", "bea", status=WAITING).said
    ledger.approve()
    assert "finance voucher approve" in ledger.run("close", "2024-12", status=WAITING).said
    assert "sealed and archived" in ledger.run("close", "2024-12", "--approve-as", "bea").stdout
    assert ledger.opening() == amounts(bank=1000, profit=-1000)


def test_wrong_usage_is_2_and_a_refusal_1(ledger):
    ledger.run("close", "December", status=2)
    ledger.run("voucher", "approve", "--as", "bea", status=2)
    assert (
        "entity add"
        in ledger.run("report", "trial-balance", "--entity", "X", "--to", "2024-12", status=1).said
    )
    ledger.entity()
    across_years = ("--entity", "CO01", "--from", "2024-12", "--to", "2025-01")
    assert "one fiscal year" in ledger.run("report", "trial-balance", *across_years, status=1).said
    assert "no voucher" in ledger.run("voucher", "show", "7", status=1).said
    assert "other books" in ledger.run("demo", "--no-ui", status=1).said


def test_a_server_that_is_down_is_a_message_without_secrets(ledger):
    url = os.environ["FINANCE_POSTGRES_URL"].replace("finance_app:", "finance_app:wrong-secret")
    for broken in (url, "postgresql//finance_app:wrong-secret@"):
        environment = os.environ | {"FINANCE_POSTGRES_URL": broken}
        done = subprocess.run([*FINANCE, "voucher", "list"], env=environment, capture_output=True, text=True)
        assert done.returncode == REFUSED and "Postgre" in done.stderr
        assert "wrong-secret" not in done.stderr and "Traceback" not in done.stderr


def test_a_command_that_runs_no_asset_does_not_import_dagster(ledger):
    ledger.entity().close()
    for command in (
        ["status"],
        ["close", "2024-12"],
        ["report", "trial-balance", "--entity", "CO01", "--to", "2024-12"],
    ):
        done = subprocess.run(
            [FINANCE[0], "-X", "importtime", *FINANCE[1:], *command], capture_output=True, text=True
        )
        assert done.returncode == 0 and "psycopg" in done.stderr and "dagster" not in done.stderr


def test_a_disabled_person_cannot_log_in_and_an_auditor_only_reads(ledger):
    ledger.entity().submit(SALE)
    ledger.run("user", "add", "eva", "--role", "auditor")
    assert (
        "roles do not allow" in ledger.run("voucher", "approve", "--all", "--as", "eva", status=REFUSED).said
    )
    first, second = (ledger.run("user", "password", "eva").stdout for _ in range(2))
    assert first != second
    with ledger.books.log_in("eva") as eva:
        assert eva.execute("SELECT count(*) FROM journal_vouchers").fetchone() == (1,)
    ledger.run("user", "disable", "eva")
    assert "no password" in ledger.run("voucher", "approve", "--all", "--as", "eva", status=REFUSED).said


def test_the_trial_balance_has_subtotals_and_keeps_text_as_text(ledger):
    ledger.chart("code,name,type\nsales,=1+1,income")
    ledger.entity(first="2024-11").post(
        SALE.replace("12-10", "11-10") + "\n2,2024-12-01,machines,5,0\n2,2024-12-01,bank,0,5"
    )
    assert [list(row.values()) for row in ledger.report("2024-12", "--from", "2024-12")] == [
        ["group", "assets", "Assets", "1000.00", "5.00", "5.00", "1000.00"],
        ["account", "bank", "Bank", "1000.00", "0.00", "5.00", "995.00"],
        ["account", "machines", "Machines", "0.00", "5.00", "0.00", "5.00"],
        ["account", "sales", "'=1+1", "-1000.00", "0.00", "0.00", "-1000.00"],
        ["total", "", "Total", "0.00", "5.00", "5.00", "0.00"],
    ]
    command = ["report", "trial-balance", "--entity", "CO01", "--to", "2024-12", "--format", "xlsx"]
    workbook = zipfile.ZipFile(io.BytesIO(subprocess.run([*FINANCE, *command], capture_output=True).stdout))
    sheet = workbook.read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet and "<v>995" in sheet and "<f>" not in sheet
