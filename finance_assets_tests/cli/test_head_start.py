"""What a close does while Dagster is being imported shows in its run all the same."""

import subprocess

from finance_assets_tests.cli.test_commands import FINANCE
from finance_assets_tests.driver import REFUSED

NOVEMBER = {"event_ts": "2024-11-05T15:00:00Z"}


def test_a_repair_and_a_failure_of_the_first_steps_are_recorded_once_and_shown(ledger, dagster):
    ledger.entity(first="2024-11").entity(first="2024-11", name="CO02")
    ledger.pay({"tx_id": 1, **NOVEMBER}, {"tx_id": 2, "entity_id": "CO02", "status": "PENDING", **NOVEMBER})
    ledger.clickhouse("ALTER TABLE finance.journal_entries DELETE WHERE line_no = 1")

    done = subprocess.run(
        [*FINANCE, "close", "2024-11"], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == REFUSED and "CO01 2024-11 is sealed" in done.stdout
    assert done.stderr.count("were mended and logged") == done.stderr.count("nothing_pending failed") == 1
    assert [row["action"] for row in ledger.listing("log")].count("close requested") == 2
    assert ledger.sql("SELECT control FROM control_results WHERE NOT passed") == [("nothing_pending",)]

    assert dagster.red_checks("CO02|2024-11") == {"nothing_pending"}
    assert set(dagster.shown_checks("CO01|2024-11").values()) == {"SUCCEEDED"}
    runs = {run.tags["dagster/partition"]: run for run in dagster.instance.get_runs()}
    assert runs["CO02|2024-11"].tags["failed"] == "nothing_pending"
    warnings = [entry.user_message for entry in dagster.instance.all_logs(runs["CO01|2024-11"].run_id)]
    assert any("were mended and logged" in warning for warning in warnings)
