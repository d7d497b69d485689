"""The assets, schedule and sensors, run by Dagster against the real stores."""

import os
import subprocess
import sys

import pytest

from finance_assets.close import steps
from finance_assets.definitions import defs
from finance_assets.defs import assets, sensors, tags, watching
from finance_assets_tests.dagster_driver import materialised
from finance_assets_tests.driver import amounts, tx


def test_the_definitions_load_with_no_server_and_describe_everything():
    code = "import dagster, finance_assets.definitions as d; dagster.Definitions.validate_loadable(d.defs)"
    done = subprocess.run(
        [sys.executable, "-c", code], env={"PATH": os.defpath}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    checks = [spec for asset in [*assets.CLOSE, *watching.CHECKS] for spec in asset.check_specs]
    assert all(spec.description for spec in [*defs.resolve_all_asset_specs(), *checks])
    assert all(each.description for each in [*defs.sensors, *defs.schedules, *defs.jobs])
    assert {f"control_{number}" for number in ("0b", "1a", "1b", "1c", "1d", "1e", "5_")} <= {
        c.name[:10] for c in checks
    }


def test_months_selected_at_once_end_sealed_in_order_with_only_approvals_to_give(ledger, dagster):
    ledger.entity(first="2024-11").pay({"tx_id": 1})
    january = dagster.run("close", "CO01|2025-01")
    assert january.success and "monthly_fingerprints" not in materialised(january)
    assert all(check.passed for check in january.get_asset_check_evaluations())
    assert ledger.state("2024-11") == ("CLOSING", False)

    assert dagster.resume()[0].dagster_run.tags["dagster/partition"] == "CO01|2024-11"
    for kind in ("CLOSING", "OPENING"):
        (waiting,) = dagster.resume()[0].get_asset_observation_events()
        metadata = waiting.asset_observation_data.asset_observation.metadata
        assert ledger.vouchers(kind=kind)[0]["id"] in metadata["waiting"].value
        assert dagster.resume() == []
        ledger.approve()
    (december,) = dagster.resume()
    assert len(december.get_asset_check_evaluations()) == sum(len(asset.check_keys) for asset in assets.CLOSE)
    shown = materialised(december)
    assert {"100.00"} == {row.data["debit (COP)"] for row in shown["closing_voucher"]["totals"].records} - {
        "0.00"
    }
    assert shown["monthly_fingerprints"]["seal"].value == ledger.seals(period="2024-12")[0]["seal"]
    dagster.resume()
    assert [seal["period"] for seal in ledger.seals(archived=True)] == ["2024-11", "2024-12", "2025-01"]
    assert dagster.resume() == []
    assert ledger.opening() == amounts(bank=100, profit=-100)


def test_the_sensor_closes_a_sealed_month_again_unasked(ledger, dagster):
    ledger.entity(first="2024-11").close("2024-11")
    ledger.post("1,2024-11-30,services,30,0\n1,2024-11-30,accrued,0,30")
    dagster.resume()
    assert [(seal["revision"], seal["current"]) for seal in ledger.seals()] == [(1, False), (2, True)]


@pytest.mark.slow
def test_a_failed_run_is_tried_again_a_bounded_number_of_times(ledger, dagster, monkeypatch):
    ledger.entity().pay({"tx_id": 1})
    dagster.run("close", "CO01|2024-12")
    ledger.approve()
    monkeypatch.setattr(sensors, "FIRST_RETRY_S", 0)
    with monkeypatch.context() as patch:
        patch.setattr(steps, "cut_off", lambda *_: 1 / 0)
        assert [[run.success for run in dagster.resume()] for _ in range(5)] == [[False]] * 4 + [[]]
        dagster.run("close", "CO01|2024-12")
        assert [run.success for run in dagster.resume()] == [False]
    assert [run.success for run in dagster.resume()] == [True]
    assert ledger.posted() == ["CLOSING"]


def test_a_failed_check_shows_its_rows_and_materialises_nothing(ledger, dagster):
    ledger.entity().pay({"tx_id": 1, "status": "PENDING"})
    result = dagster.run("close", "CO01|2024-12")
    (check,) = result.get_asset_check_evaluations()
    assert not result.success and not check.passed and materialised(result) == {}
    assert check.metadata["offending rows"].records[0].data["tx id"] == tx(1)
    assert "finance period carry 2024-12" in check.metadata["what to do"].value


@pytest.mark.slow
def test_a_reload_after_a_truncation_is_mended_by_resync_and_verify_notices_until_then(ledger, dagster):
    ledger.entity().pay({"tx_id": 1})
    ledger.close()
    ledger.clickhouse("CREATE TABLE finance.snapshot ENGINE = Log AS SELECT * FROM finance.transactions")
    ledger.clickhouse("TRUNCATE TABLE finance.journal_entries")
    ledger.clickhouse("TRUNCATE TABLE finance.transactions")
    assert not dagster.run("resync", "CO01|2024-12").success
    ledger.clickhouse(
        "INSERT INTO finance.transactions SELECT * REPLACE (0 AS _peerdb_version) FROM finance.snapshot"
    )
    ledger.clickhouse("DROP TABLE finance.snapshot")
    assert not dagster.run("verify").success
    assert dagster.run("resync", "CO01|2024-12").success
    assert dagster.run("verify").success


def test_a_run_launched_before_a_month_was_reopened_does_not_freeze_it_again(ledger, dagster):
    ledger.entity().pay({"tx_id": 1})
    dagster.run("close", "CO01|2024-12")
    ledger.run("period", "reopen", "2024-12", "--entity", "CO01", "--as", "bea")
    assert dagster.run("close", "CO01|2024-12", {tags.SITUATION: "as it was"}).success
    assert ledger.state() == ("OPEN", False)
