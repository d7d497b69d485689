"""Red means that this control failed, green that it held, and materialised that it is current."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

from finance_assets.core import periods
from finance_assets.definitions import defs
from finance_assets.defs import assets, partitions, sensors, tags
from finance_assets.local.home import BUCKET
from finance_assets.proof import cutoff
from finance_assets_tests.dagster_driver import QUIET, materialised

NOVEMBER, DECEMBER = "CO01|2024-11", "CO01|2024-12"
DOLLAR_SALE = "1,2024-12-10,customers,10,0,USD,40000,7\n1,2024-12-10,sales,0,10,USD,40000"


def run_tags(dagster, result):
    return dagster.instance.get_run_by_id(result.run_id).tags


def execute_all(dagster, asset):
    """As the button on its Checks tab does."""
    job = defs.resolve_implicit_global_asset_job_def()
    checks = job.get_subset(asset_selection=set(), asset_check_selection=set(asset.check_keys))
    return checks.execute_in_process(QUIET, dagster.instance, raise_on_error=False)


def test_a_missing_rate_turns_only_its_control_red_and_a_rejection_is_told(ledger, dagster):
    ledger.entity().post(DOLLAR_SALE)
    failed = dagster.run("close", DECEMBER, {tags.LAUNCHED_BY: "ana"})
    assert not failed.success and dagster.red_checks(DECEMBER) == {"rates_present"}
    assert [row["who"] for row in ledger.listing("log") if row["action"] == "close requested"] == ["ana"]

    ledger.rates("USD,COP,4200,2024-12-31")
    (waiting,) = dagster.resume()
    (voucher,) = ledger.vouchers(kind="FX")
    assert dagster.red_checks(DECEMBER) == set()
    assert "Who can approve: ana, bea" in run_tags(dagster, waiting)["waiting"]
    assert run_tags(dagster, waiting)["desk"].endswith(f"/vouchers/{voucher['id']}")

    ledger.run("voucher", "reject", voucher["id"], "--reason", "wrong rate", "--as", "bea")
    (told,) = dagster.resume()
    assert "bea rejected its FX voucher" in run_tags(dagster, told)["waiting"]
    assert dagster.resume() == [] and len(ledger.vouchers(kind="FX")) == 1


def test_a_month_before_its_cut_off_or_before_the_books_marks_nothing(ledger, dagster):
    ledger.entity()
    for partition, tag in ((f"CO01|{periods.label(periods.current())}", "refused"), (NOVEMBER, "skipped")):
        result = dagster.run("close", partition)
        assert result.success and tag in run_tags(dagster, result)
        assert materialised(result) == {} and set(dagster.shown_checks(partition).values()) == {"SKIPPED"}
    assert ledger.state() == ("OPEN", False)


def test_a_late_voucher_marks_the_seal_and_checks_alone_change_nothing(ledger, dagster):
    ledger.entity(first="2024-11").pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"})
    shown = materialised(dagster.run("close", NOVEMBER))
    assert [row.data for row in shown["monthly_fingerprints"]["trial balance"].records][:2] == [
        {"account": "Total", "closing (COP)": "0.00", "debit": "100.00", "credit": "100.00"},
        {"account": "bank Bank", "closing (COP)": "100.00", "debit": "100.00", "credit": "0.00"},
    ]
    assert not dagster.tick(sensors.finish_close).asset_events

    ledger.post("1,2024-11-30,services,30,0\n1,2024-11-30,accrued,0,30")
    tick = dagster.tick(sensors.finish_close)
    assert {(mark.asset_key.path[0], mark.partition, mark.passed) for mark in tick.asset_events} == {
        ("monthly_fingerprints", NOVEMBER, False),
        ("legal_archive", NOVEMBER, False),
    }
    assert not dagster.tick(sensors.finish_close, tick.cursor).asset_events

    for asset in (assets.journal_entries, assets.monthly_fingerprints, assets.legal_archive):
        checked = execute_all(dagster, asset)
        assert checked.success
        assert {(each.check_name, each.partition) for each in checked.get_asset_check_evaluations()} >= {
            (key.name, NOVEMBER) for key in asset.check_keys
        }
    assert materialised(checked) == {} and len(ledger.seals()) == 1
    assert dagster.red_checks(NOVEMBER) == {"seal_is_current"}

    dagster.resume()
    assert dagster.red_checks(NOVEMBER) == set() and len(ledger.seals()) == 2
    ledger.clickhouse("ALTER TABLE finance.journal_entries DELETE WHERE line_no = 1")
    assert not dagster.run("verify").success


def test_a_locked_entity_or_one_with_no_partition_holds_up_no_other(ledger, dagster, monkeypatch):
    ledger.entity(first="2024-11", name="EARLY").entity(name="BUSY").entity()
    for entity in ("EARLY", "BUSY", "CO01"):
        ledger.sql("SELECT request_close(%s, 202412)", entity)
    monkeypatch.setattr(partitions, "FIRST_PERIOD", "2024-12")
    with ThreadPoolExecutor() as pool, ledger.admin() as importer, importer.transaction():
        importer.execute("SELECT lock_entity('BUSY')")
        tick = pool.submit(dagster.tick, sensors.finish_close).result(timeout=30)
    assert [request.partition_key for request in tick.run_requests] == ["BUSY|2024-12", DECEMBER]


def test_an_interrupted_close_says_so_in_one_line_and_turns_nothing_red(ledger, dagster, monkeypatch):
    monkeypatch.setattr(cutoff, "compare", lambda *_: signal.raise_signal(signal.SIGINT))
    said = ledger.entity().run("close", "2024-12", status=130).said
    assert said.splitlines()[1].startswith("Interrupted.") and len(said.splitlines()) == 2
    assert dagster.red_checks(DECEMBER) == set()


def test_closing_again_does_not_turn_a_damaged_archive_green(ledger, dagster, shared_stack):
    ledger.entity(first="2024-11").close("2024-11")
    (minutes,) = (shared_stack / "bucket" / BUCKET).glob("CO01/2024-11/*/minutes.html")
    shutil.rmtree(minutes)
    partitions.follow_entities(ledger.books, dagster.instance)
    assert not execute_all(dagster, assets.legal_archive).success
    assert not dagster.run("close", NOVEMBER).success
    assert dagster.red_checks(NOVEMBER) == {"read_back_equals_seal"}
