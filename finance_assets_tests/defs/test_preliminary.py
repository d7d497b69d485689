"""The hourly figures are those of the books, or are marked as out of date."""

from finance_assets.core import periods
from finance_assets.defs import sensors, watching
from finance_assets_tests.dagster_driver import materialised

FIRST, SECOND, THIS = (periods.label(periods.shift(periods.current(), months)) for months in (-2, -1, 0))


def sale(number, month, pesos):
    return {"tx_id": number, "event_ts": f"{month}-01T15:00:00Z", "amount_minor": 100 * pesos}


def refresh(dagster, month):
    table = materialised(dagster.run("preliminary", f"CO01|{month}"))["preliminary_trial_balance"][
        "trial balance"
    ]
    return {row.data["account"]: row.data["closing (COP)"] for row in table.records}


def test_a_payment_in_an_earlier_month_refreshes_the_later_ones(ledger, dagster):
    ledger.entity(first=FIRST).pay(sale(1, THIS, 100))
    assert dagster.hourly() == [f"CO01|{THIS}"]
    assert refresh(dagster, THIS) == {"Total": "0.00", "bank Bank": "100.00", "sales Sales": "-100.00"}
    assert dagster.hourly() == []

    ledger.pay(sale(2, FIRST, 7))
    assert dagster.hourly() == [f"CO01|{month}" for month in (FIRST, SECOND, THIS)]
    cursor, marks = None, []
    for _ in range(4):
        tick = dagster.tick(sensors.watch_preliminary, cursor)
        cursor = tick.cursor
        marks.append([(mark.partition, mark.passed) for mark in tick.asset_events])
    assert marks == [[], [], [(f"CO01|{month}", False) for month in (FIRST, SECOND, THIS)], []]
    assert refresh(dagster, THIS)["bank Bank"] == "107.00"
    assert ledger.state(FIRST) == ("OPEN", False)


def test_a_failed_refresh_names_its_control_and_marks_the_figures(ledger, dagster):
    ledger.entity(first=THIS).pay(sale(1, THIS, 100))
    refresh(dagster, THIS)
    quiet = dagster.tick(watching.watch_replica).cursor
    assert not dagster.tick(watching.watch_replica, quiet).run_requests

    ledger.clickhouse("TRUNCATE TABLE finance.transactions")
    assert dagster.hourly() == [f"CO01|{THIS}"]
    assert not dagster.run("preliminary", f"CO01|{THIS}").success
    assert dagster.red_checks(f"CO01|{THIS}") == {"postgres_equals_clickhouse", "figures_are_current"}
    (watched,) = dagster.launched_by(watching.watch_replica, quiet)
    assert not watched.success and dagster.red_checks(None) == {"replica_in_step"}

    ledger.run("rebuild")
    refresh(dagster, THIS)
    assert dagster.red_checks(f"CO01|{THIS}") == set()


def test_figures_that_were_shown_are_refreshed_once_more_after_sign_off(ledger, dagster):
    ledger.entity(first="2024-11").pay(sale(1, "2024-11", 100))
    refresh(dagster, "2024-11")
    ledger.post("1,2024-11-30,services,30,0\n1,2024-11-30,bank,0,30")
    ledger.close("2024-11")
    ledger.finalize("2024-11")
    assert "CO01|2024-11" in dagster.hourly()
    assert refresh(dagster, "2024-11")["bank Bank"] == "70.00"
    assert "CO01|2024-11" not in dagster.hourly()
