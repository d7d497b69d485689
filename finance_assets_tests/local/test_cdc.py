"""The CDC reader, between the stack's Postgres and ClickHouse."""

import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

from finance_assets.local import parts, processes, stack
from finance_assets.stores import replica
from finance_assets.stores.postgres import connect
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.local.conftest import connect_admin, eventually, kill

REQUIRED = {
    "entity_id": "CO01",
    "event_ts": datetime(2024, 12, 31, 23, 59, 59, 999999, UTC),
    "accounting_date": date(2024, 12, 31),
    "debit_account": "1105",
    "credit_account": "4135",
    "currency": "COP",
    "amount_minor": 10**18,
    "amount_lcy_minor": 1,
    "status": "PENDING",
}


@pytest.fixture
def source(admin):
    """The reader copies any row, so the ledger's guards are switched off."""
    admin.execute("SET session_replication_role = replica")
    return admin


def insert(source, **values):
    row = {"tx_id": uuid.uuid4(), **REQUIRED, **values}
    places = ", ".join(["%s"] * len(row))
    source.execute(f"INSERT INTO transactions ({', '.join(row)}) VALUES ({places})", list(row.values()))
    return row["tx_id"]


def arrival(source):
    """Tells whether the reader has confirmed all that is committed now."""
    (target,) = source.execute("SELECT pg_current_wal_flush_lsn()").fetchone()
    query = (
        "SELECT confirmed_flush_lsn >= %s::pg_lsn FROM pg_replication_slots WHERE slot_name = 'finance_cdc'"
    )
    return lambda: source.execute(query, [target]).fetchone() == (True,)


def latest(client, tx_id, columns="status"):
    sql = f"SELECT {columns} FROM finance.transactions WHERE tx_id = '{tx_id}' ORDER BY _peerdb_version DESC"
    rows = client.query(sql, tz_mode="aware").result_rows
    return rows[0] if rows else None


def test_values_arrive_unchanged_and_nulls_as_defaults(source, client):
    full = {
        **REQUIRED,
        "idempotency_key": uuid.uuid4(),
        "account_id": -(2**63),
        "channel": " 'ñ€😀\" ",
        "tx_type": "\\N",
        "reference": "tab\tline\nreturn\r\\back",
    }
    with source.transaction():
        bare, first, last = insert(source), insert(source, **full), insert(source, reference="")
    eventually(arrival(source))
    assert latest(client, first, ", ".join(full)) == tuple(full.values())
    for tx_id in (bare, last):
        columns = (
            "idempotency_key, account_id, reference, _peerdb_is_deleted, _peerdb_synced_at > '2020-01-01'"
        )
        assert latest(client, tx_id, columns) == (uuid.UUID(int=0), 0, "", 0, 1)


def test_the_last_change_has_the_highest_version(source, client):
    long_text = "".join(uuid.uuid4().hex for _ in range(400))  # stored out of line, and not sent again
    new_id = uuid.uuid4()
    with source.transaction():
        updated, deleted, renamed = insert(source, reference=long_text), insert(source), insert(source)
        source.execute("UPDATE transactions SET status = 'CONFIRMED' WHERE tx_id = %s", [updated])
        source.execute("DELETE FROM transactions WHERE tx_id = %s", [deleted])
        source.execute("UPDATE transactions SET tx_id = %s WHERE tx_id = %s", [new_id, renamed])
    with source.transaction(force_rollback=True):
        undone = insert(source)
    eventually(arrival(source))
    assert latest(client, updated, "status, reference") == ("CONFIRMED", long_text)
    assert latest(client, deleted, "_peerdb_is_deleted, status, amount_minor") == (1, "", 0)
    assert latest(client, renamed, "_peerdb_is_deleted") == (1,)
    assert latest(client, new_id, "_peerdb_is_deleted, status") == (0, "PENDING")
    assert latest(client, undone) is None


def test_a_transaction_larger_than_a_batch(source, client):
    source.execute(
        "INSERT INTO transactions (tx_id, entity_id, accounting_date, debit_account, credit_account, "
        "currency, amount_minor, amount_lcy_minor, status, reference) SELECT gen_random_uuid(), 'BULK', "
        "'2024-11-30', '1', '2', 'COP', n, n, 'PENDING', repeat('x', 900) FROM generate_series(1, 40000) n"
    )
    eventually(arrival(source))
    totals = "SELECT count(), sum(amount_minor) FROM finance.transactions WHERE entity_id = 'BULK'"
    assert client.query(totals).result_rows == [(40_000, 40_000 * 40_001 // 2)]


def test_a_trickle_shares_parts(source, client):
    started = time.monotonic()
    for _ in range(50):
        insert(source, entity_id="TRICKLE")
        time.sleep(0.02)
    eventually(arrival(source))
    inserts = (
        "SELECT count(), uniqExact(_peerdb_synced_at) FROM finance.transactions WHERE entity_id = 'TRICKLE'"
    )
    rows, batches = client.query(inserts).result_rows[0]
    assert rows == 50
    assert batches <= 2 * (time.monotonic() - started) + 1


def test_nothing_is_confirmed_until_it_is_inserted_and_a_killed_reader_resumes(home, source, client):
    client.command("RENAME TABLE finance.transactions TO finance.away")
    try:
        tx_id, arrived = insert(source), arrival(source)
        eventually(lambda: "did not take" in (home / "logs/cdc.log").read_text())
        assert not arrived()
        kill(home, "cdc")
    finally:
        client.command("RENAME TABLE finance.away TO finance.transactions")
    eventually(arrived)
    assert latest(client, tx_id) == ("PENDING",)


def test_an_invalidated_slot_is_replaced_and_the_table_copied_even_if_the_reader_dies(home, source, client):
    def ask(query):
        return source.execute(query).fetchall()

    def lose_the_slot():
        ask("SELECT pg_logical_emit_message(false, 'test', ''), pg_switch_wal()")
        source.execute("CHECKPOINT")
        return ask("SELECT wal_status FROM pg_replication_slots") == [("lost",)]

    processes.find(home, "cdc").suspend()
    missed = insert(source)
    source.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0")
    ask("SELECT pg_reload_conf()")
    eventually(lose_the_slot)
    source.execute("ALTER SYSTEM RESET max_slot_wal_keep_size")
    ask("SELECT pg_reload_conf()")

    with connect(os.environ["FINANCE_POSTGRES_URL"]) as service, replica.writing(service):
        kill(home, "cdc")
        eventually(lambda: service.is_locked(replica.WRITERS))
        kill(home, "cdc")  # it has made the new slot, and was waiting to copy

    later = insert(source)
    eventually(arrival(source))
    assert latest(client, missed) == latest(client, later) == ("PENDING",)
    assert "invalidated the slot" in (home / "logs/cdc.log").read_text()


def test_the_command_needs_no_stack_folder_and_outlives_its_connections(home, source, client, tmp_path):
    state = home.state()
    settings = {
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "FINANCE_HOME": str(tmp_path / "unused"),
        "FINANCE_CDC_URL": state.postgres_url("finance_cdc"),
        **{name: os.environ[name] for name in ("FINANCE_POSTGRES_URL", "FINANCE_CLICKHOUSE_URL")},
    }
    command = [sys.executable, "-c", "from finance_assets.cli.main import main; main()", "cdc", "run"]
    with home.changing() as changed:
        changed.wanted.remove("cdc")
    parts.stop(home, "cdc")
    eventually(lambda: source.execute("SELECT NOT active FROM pg_replication_slots").fetchone()[0])
    source.execute("SELECT pg_drop_replication_slot('finance_cdc')")
    before = insert(source)
    client.command("INSERT INTO finance.transactions (accounting_date) VALUES ('2024-11-01')")
    source.execute("SELECT pg_create_logical_replication_slot('another', 'pgoutput')")
    with subprocess.Popen(command, env=settings, stderr=subprocess.PIPE, text=True) as reader:
        try:
            said = reader.stderr.readline()
            source.execute("SELECT pg_drop_replication_slot('another')")
            assert "Another CDC" in said
            assert any("Streaming" in line for line in reader.stderr)
            source.execute("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots")
            after = insert(source)
            eventually(arrival(source))
            assert latest(client, before) == latest(client, after) == ("PENDING",)
            assert "Trying again" in reader.stderr.readline()
        finally:
            reader.kill()
            stack.up(ui=False)
    assert not (tmp_path / "unused").exists()


def test_the_command_refuses_bad_settings_without_quoting_them(home, monkeypatch):
    assert "Set FINANCE_CDC_URL" in run("cdc", "run", status=REFUSED).said
    monkeypatch.setenv("FINANCE_CDC_URL", "postgres:/finance_cdc:hunter2")
    said = run("cdc", "run", status=REFUSED).said
    assert "FINANCE_CDC_URL is not valid" in said and "hunter2" not in said


def test_a_long_value_is_looked_up_only_once_its_commit_can_be_seen(source, client):
    def wait_for_standby(name):
        with connect_admin() as admin:
            admin.execute(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
            admin.execute("SELECT pg_reload_conf()")

    def commit():
        with source.transaction():
            source.execute("SET LOCAL synchronous_commit = on")
            insert(source, tx_id=tx_id, reference=long_text)
            source.execute("UPDATE transactions SET status = 'CONFIRMED' WHERE tx_id = %s", [tx_id])

    tx_id, long_text = uuid.uuid4(), "".join(uuid.uuid4().hex for _ in range(400))
    with ThreadPoolExecutor() as pool, connect_admin() as watcher:
        wait_for_standby("absent")  # the commit is then written and streamed, but stays unseen
        try:
            time.sleep(0.3)
            committed = pool.submit(commit)
            eventually(
                lambda: watcher.execute("SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'").rowcount
            )
            time.sleep(0.3)
        finally:
            wait_for_standby("")
        committed.result()
    eventually(arrival(source))
    assert latest(client, tx_id, "status, reference") == ("CONFIRMED", long_text)
