"""Indicators, anomalies, and amounts against rates."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from finance_assets.defs.schedules import quarter_hourly_anomalies
from finance_assets.reports.payments import recent_anomalies
from finance_assets_tests.driver import run, tx
from finance_assets_tests.reports.reading import by, report


def test_an_outlier_and_money_that_leaves_at_once_are_found_and_a_replay_changes_nothing(ledger, dagster):
    usual = [{"tx_id": n, "amount_minor": 10000 + n, "counterparty_id": 7} for n in range(1, 31)]
    wallet = {
        "debit_account": "bank",
        "credit_account": "suppliers",
        "counterparty_id": 8,
        "amount_minor": 50000,
    }
    out = {**wallet, "debit_account": "suppliers", "credit_account": "bank", "amount_minor": 49000}
    ledger.entity().pay(
        *usual,
        {"tx_id": 31, "amount_minor": 10**14, "counterparty_id": 7},
        {"tx_id": 32, **wallet},
        {"tx_id": 33, **out, "event_ts": "2024-12-05T15:02:00Z"},
        {"tx_id": 34, **wallet, "event_ts": "2024-12-06T15:00:00Z"},
        {"tx_id": 35, **out, "event_ts": "2024-12-06T16:00:00Z"},
    )
    (kpis,) = report("kpis", "2024-12")
    assert (kpis["payments"], kpis["customers"], kpis["ticket_p50"]) == ("35", "2", "100.18")
    ledger.clickhouse("INSERT INTO finance.transactions SELECT * FROM finance.transactions")
    assert report("kpis", "2024-12") == [kpis]
    found = [("outlier", tx(31)), ("in and out", tx(33))]
    assert [(row["kind"], row["id"]) for row in report("anomalies", "2024-12")] == found
    (result,) = dagster.scheduled(quarter_hourly_anomalies, datetime.now(UTC) + timedelta(minutes=10))
    (check,) = result.get_asset_check_evaluations()
    assert not check.passed and check.severity == dg.AssetCheckSeverity.WARN
    assert [(row.data["kind"], row.data["id"]) for row in check.metadata["offending rows"].records] == found
    assert not dagster.scheduled(quarter_hourly_anomalies, datetime.now(UTC) + timedelta(minutes=25))


def test_an_outlier_is_held_against_the_months_before_and_its_own_month_so_far(ledger):
    def paid(party, day, *amounts):
        return [
            {"counterparty_id": party, "amount_minor": amount, "event_ts": f"2024-{day}T15:{minute:02}:00Z"}
            for minute, amount in enumerate(amounts)
        ]

    varied = [1000, 100_000] * 5
    payments = [
        *paid(1, "11-05", *varied), *paid(1, "12-05", 900_000_000),
        *paid(2, "11-05", *varied), *paid(2, "12-05", 1_100_000_000),
        # Steady payments narrow the spread that November had.
        *paid(3, "11-05", *varied), *paid(3, "12-05", *[10_000] * 50, 2_000_000),
        *paid(4, "11-05", *[5000] * 10), *paid(4, "12-05", 8300),
    ]  # fmt: skip
    ledger.entity(first="2024-11").pay(*({"tx_id": n, **each} for n, each in enumerate(payments, 1)))
    found = report("anomalies", "2024-12", "--from", "2024-12")
    assert by(found, "party", "amount", "compared_with") == {
        "2": [11_000_000, 100],
        "3": [20_000, 100],
        "4": [83, 50],
    }


def test_a_payment_equal_to_another_but_for_its_id_is_an_anomaly(ledger):
    differences = (
        {"event_ts": "2024-12-05T15:00:01Z"},
        {"credit_account": "fees"},
        {"debit_account": "pesos"},
        {"credit_counterparty_id": 7},
        {"reference": "F2"},
        {"cost_center": "north"},
        {"amount_minor": 10001},
        {"status": "REJECTED"},
    )
    ledger.entity().pay({"tx_id": 50}, *({"tx_id": n, **other} for n, other in enumerate(differences, 10)))
    ledger.clickhouse("INSERT INTO finance.transactions SELECT * FROM finance.transactions")
    assert report("anomalies", "2024-12") == []
    between = datetime.now(UTC)
    ledger.pay({"tx_id": 1}, {"tx_id": 2})
    repeats = [("duplicate", tx(1), tx(50)), ("duplicate", tx(2), tx(50))]
    assert [(row["kind"], row["id"], row["same_as"]) for row in report("anomalies", "2024-12")] == repeats
    quarter, entity = timedelta(minutes=15), ledger.month().entity
    assert not list(recent_anomalies(ledger.books, entity, between - quarter, between))
    recent = recent_anomalies(ledger.books, entity, between, between + quarter)
    assert [(row["kind"], row["id"], row["same_as"]) for row in recent] == repeats


def test_amounts_against_the_rate_of_their_instant(ledger):
    quotes = "USD,COP,4000,2024-12-05,official\nUSD,COP,4100,2024-12-05T11:00:00-05:00,desk"
    run("import", "rates", ledger.file("currency,quote,rate,valid_from,source", quotes))
    dollar = {"currency": "USD", "amount_minor": 100, "amount_lcy_minor": 400_000}
    ledger.entity().pay(
        {"tx_id": 1, **dollar},
        {"tx_id": 2, **dollar, "event_ts": "2024-12-05T16:00:00Z"},
        {"tx_id": 3, **dollar, "event_ts": "2024-12-25T16:00:00Z"},
    )
    rows = [(row["id"], row["rate_source"], row["difference"]) for row in report("fx-audit", "2024-12")]
    assert rows == [(tx(2), "desk", "-100.00"), (tx(3), "no rate", "")]


def test_a_payment_with_one_foreign_side_is_audited_once(ledger):
    ledger.entity().rates("USD,COP,4000,2024-12-05")
    dollar = {"currency": "USD", "amount_minor": 100, "amount_lcy_minor": 410_000, "counterparty_id": 7}
    collected = {**dollar, "debit_account": "pesos", "credit_account": "customers", "debit_currency": "COP"}
    paid = {**dollar, "debit_account": "suppliers", "credit_account": "pesos", "credit_currency": "COP"}
    ledger.pay({"tx_id": 1, **collected}, {"tx_id": 2, **collected, "amount_lcy_minor": 400_000})
    off_rate = [1, 4100, 100]
    columns = ("id", "foreign_amount", "recorded", "difference")
    assert by(report("fx-audit", "2024-12"), *columns) == {tx(1): off_rate}
    ledger.pay({"tx_id": 3, **paid}, {"tx_id": 4, **dollar})
    rows = report("fx-audit", "2024-12")
    assert len(rows) == 3 and by(rows, *columns) == {tx(n): off_rate for n in (1, 3, 4)}
    assert by(report("kpis", "2024-12"), "period", "payments", "volume") == {"2024-12": [4, 16300]}
