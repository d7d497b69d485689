"""The replica against Postgres, and the ways in which CDC goes wrong."""

import threading

import pytest

from finance_assets.core.checks import ControlFailed
from finance_assets.core.controls import Waiting
from finance_assets.operations import watch
from finance_assets.proof import cutoff
from finance_assets.stores import replica
from finance_assets_tests.driver import REFUSED, amounts, tx

RIGHT = amounts(bank=200, sales=-200)
REPLAY = "INSERT INTO finance.transactions SELECT * FROM finance.transactions"
SNAPSHOT = "SELECT * REPLACE (0 AS _peerdb_version) FROM finance.transactions FINAL"
OTHER_VALUES = {
    "idempotency_key": "generateUUIDv4()",
    "entity_id": "'CO02'",
    "channel": "'x'",
    "tx_type": "'x'",
    "event_ts": "event_ts + toIntervalMicrosecond(1)",
    "accounting_date": "accounting_date + 1",
    "account_id": "1",
    "debit_account": "'pesos'",
    "credit_account": "'fees'",
    "cost_center": "'x'",
    "counterparty_id": "1",
    "credit_counterparty_id": "1",
    "currency": "'USD'",
    "amount_minor": "1",
    "amount_lcy_minor": "1",
    "status": "'PENDING'",
    "reference": "'x'",
    "reverses_tx_id": "generateUUIDv4()",
    "carried_from_tx_id": "generateUUIDv4()",
    "recorded_at": "recorded_at - 1",
    "_peerdb_is_deleted": "1",
}


@pytest.fixture
def paid(ledger):
    ledger.entity().pay({"tx_id": 1, "reference": 'ñ \\ "x",\n\\N'}, {"tx_id": 2})
    assert ledger.balances() == RIGHT
    return ledger


def lose(ledger, number):
    for table in ("transactions", "journal_entries"):
        ledger.clickhouse(f"ALTER TABLE finance.{table} DELETE WHERE tx_id = '{tx(number)}'")


def test_a_replay_doubles_nothing_at_any_moment(paid):
    paid.clickhouse(REPLAY)
    assert paid.balances() == RIGHT
    with pytest.raises(Waiting, match="waits for approval"):
        paid.close(approve=False)
    paid.clickhouse(REPLAY)
    paid.close()
    paid.clickhouse(REPLAY)
    assert paid.opening() == amounts(bank=200, profit=-200)
    assert paid.posted() == ["CLOSING", "OPENING"]
    paid.run("verify")


def test_a_difference_in_any_column_is_named(paid):
    cutoff.freeze(paid.books, paid.month())
    for column, value in OTHER_VALUES.items():
        paid.clickhouse(
            f"INSERT INTO finance.transactions SELECT * REPLACE ({value} AS {column}, 9e18 AS _peerdb_version) "
            f"FROM (SELECT * FROM finance.transactions FINAL WHERE tx_id = '{tx(1)}')"
        )
        with pytest.raises(ControlFailed, match=tx(1)) as failure:
            cutoff.compare(paid.books, paid.month())
        assert tx(2) not in str(failure.value), column
        replica.recopy(paid.books.pg, paid.books.clickhouse, 202412)
    assert cutoff.compare(paid.books, paid.month()).tx_count == 2


def test_a_month_with_no_rows_passes_only_if_postgres_has_none(paid):
    paid.entity(name="CO02")
    paid.clickhouse("TRUNCATE TABLE finance.transactions")
    paid.close(entity="CO02")
    with pytest.raises(ControlFailed, match=f"(?s)postgres_equals_clickhouse.*{tx(1)}.*{tx(2)}"):
        paid.close()


def test_a_row_that_postgres_never_had_is_named(ledger):
    ledger.entity().clickhouse(
        "INSERT INTO finance.transactions (tx_id, entity_id, accounting_date, status) "
        f"VALUES ('{tx(5)}', 'CO01', '2024-12-05', 'CONFIRMED')"
    )
    with pytest.raises(ControlFailed, match=f"{tx(5)}.*not in Postgres"):
        ledger.close()


def test_an_emptied_replica_leaves_the_lines_and_the_last_figures_marked_stale(paid):
    paid.clickhouse("TRUNCATE TABLE finance.transactions")
    done = paid.run("report", "trial-balance", "--entity", "CO01", "--to", "2024-12")
    assert "Stale: 2024-12" in done.stdout and "200.00" in done.stdout
    assert paid.clickhouse("SELECT count() FROM finance.journal_entries") == [(4,)]
    assert [row["partition"] for row in watch.replica_faults(paid.books)] == ["CO01|2024-12"]


def test_no_first_figure_is_published_from_an_incomplete_replica(ledger):
    ledger.entity().pay({"tx_id": 1}, {"tx_id": 2})
    lose(ledger, 2)
    assert (
        tx(2)
        in ledger.run("report", "trial-balance", "--entity", "CO01", "--to", "2024-12", status=REFUSED).said
    )


def test_a_resync_by_exchange_is_noticed_and_mended(paid):
    paid.pay({"tx_id": 3})
    paid.clickhouse("CREATE TABLE finance.transactions_resync AS finance.transactions")
    paid.clickhouse(f"INSERT INTO finance.transactions_resync {SNAPSHOT}")
    lose(paid, 3)
    paid.clickhouse("EXCHANGE TABLES finance.transactions AND finance.transactions_resync")
    paid.clickhouse("DROP TABLE finance.transactions_resync")
    assert [row["partition"] for row in watch.replica_faults(paid.books)] == ["CO01|2024-12"]
    assert paid.balances() == amounts(bank=300, sales=-300)
    assert watch.replica_faults(paid.books) == []


def test_a_replica_left_behind_is_noticed(paid):
    paid.pay({"tx_id": 3})
    lose(paid, 3)
    assert watch.replica_faults(paid.books) == []
    paid.books.settings = paid.books.settings.model_copy(update={"replica_timeout_s": 0.001})
    assert "lacks rows" in watch.replica_faults(paid.books)[0]["fault"]


def test_the_minutely_check_finds_half_a_payment_but_not_a_repeated_line(paid):
    balanced = {}
    paid.clickhouse(
        "INSERT INTO finance.journal_entries SELECT * FROM finance.journal_entries WHERE line_no = 1"
    )
    assert watch.unbalanced_arrivals(paid.books, balanced) == []
    paid.clickhouse(f"ALTER TABLE finance.journal_entries DELETE WHERE line_no = 1 AND tx_id = '{tx(1)}'")
    assert [row["gap"] for row in watch.unbalanced_arrivals(paid.books, balanced)] == [-100]


@pytest.mark.slow
def test_rebuilds_while_cdc_is_writing_lose_and_double_nothing(paid):
    stop, written = threading.Event(), []

    def write():
        with paid.admin() as application:
            while not stop.wait(0.005):
                application.execute(
                    "INSERT INTO transactions (tx_id, entity_id, accounting_date, debit_account, credit_account, "
                    "currency, amount_minor, amount_lcy_minor, status) "
                    "VALUES (gen_random_uuid(), 'CO01', '2024-12-09', 'bank', 'sales', 'COP', 100, 100, 'CONFIRMED')"
                )
                written.append(1)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(2):
            lose(paid, 1)
            paid.run("rebuild")
    finally:
        stop.set()
        writer.join()
    assert paid.clickhouse("SELECT count() FROM finance.journal_entries FINAL") == [(4 + 2 * len(written),)]
    assert paid.balances()["bank"] == 200 + len(written) > 200


def test_everything_in_clickhouse_is_rebuilt_to_the_same_seals(paid):
    paid.post('1,2024-12-10,services,5,0,,,, CC 1,a\\b,"Señal, ""x"""\n1,2024-12-10,accrued,0,5')
    paid.close()
    paid.pay({"tx_id": 3, "event_ts": "2025-01-05T15:00:00Z"})
    seals = paid.seals()
    paid.clickhouse("DROP DATABASE finance SYNC")
    assert "finance rebuild" in paid.run("verify", status=REFUSED).said
    paid.run("rebuild")
    paid.run("verify")
    assert paid.seals() == seals
    assert paid.balances("2025-01") == amounts(bank=300, accrued=-5, profit=-195, sales=-100)


@pytest.mark.slow
def test_with_an_outside_cdc_the_cut_off_waits_and_only_frozen_months_are_copied(paid, monkeypatch):
    monkeypatch.setattr(replica, "SLOT", "not_ours")
    monkeypatch.setenv("FINANCE_REPLICA_TIMEOUT_S", "0.001")
    paid.books.settings = paid.books.settings.model_copy(update={"replica_timeout_s": 30})
    paid.clickhouse("CREATE TABLE finance.late AS finance.transactions")
    paid.clickhouse(f"INSERT INTO finance.late {SNAPSHOT}")
    lose(paid, 2)
    assert "Resync the table" in paid.run("rebuild", status=REFUSED).said
    deliver = "INSERT INTO finance.transactions SELECT * FROM finance.late"
    delivery = threading.Timer(0.5, paid.books.clickhouse.client.command, [deliver])
    delivery.start()
    paid.close()
    delivery.join()
    paid.clickhouse("DROP TABLE finance.late")
    lose(paid, 2)
    paid.run("rebuild")
    assert paid.balances() == RIGHT
