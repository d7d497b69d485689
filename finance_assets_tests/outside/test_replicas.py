"""What a service with several replicas may do. chDB is one, so each case is brought about by hand."""

import threading

import pytest
from clickhouse_connect.driver.exceptions import DatabaseError

from finance_assets.core.checks import ControlFailed
from finance_assets.operations.grants import TABLES
from finance_assets.stores import clickhouse as store
from finance_assets_tests.driver import amounts

SALE = "{0},2024-12-10,customers,5,0,,,7\n{0},2024-12-10,sales,0,5"


@pytest.fixture
def shared(ledger, monkeypatch):
    """The tables pass for shared ones."""
    names = [table.removeprefix("finance.") for table in TABLES]
    monkeypatch.setattr(ledger.books.clickhouse, "_shared_tables", names)
    return ledger.entity()


def test_the_statement_that_lists_parts_first_reads_each_shared_table(shared):
    shared.pay({"tx_id": 1})
    shared.close()
    assert shared.opening() == amounts(bank=100, profit=-100)
    shared.clickhouse("DETACH TABLE finance.bank_items")
    try:
        with pytest.raises(DatabaseError, match="bank_items"):
            shared.books.clickhouse.parts()
    finally:
        shared.clickhouse("ATTACH TABLE finance.bank_items")


def test_a_scratch_table_that_a_replica_does_not_know_yet_is_waited_for(shared, monkeypatch):
    clickhouse = shared.books.clickhouse
    with clickhouse.scratch("positions", "test") as table:
        shared.clickhouse(f"DETACH TABLE {table}")
        arrival = threading.Timer(0.2, clickhouse.client.command, [f"ATTACH TABLE {table}"])
        arrival.start()
        clickhouse.load_csv(table, [b"account\nbank\n"])
        arrival.join()
        assert shared.clickhouse(f"SELECT account FROM {table}") == [("bank",)]
    monkeypatch.setattr(store, "NEW_TABLE_WAIT_S", 0.1)
    with pytest.raises(DatabaseError, match="UNKNOWN_TABLE"):
        clickhouse.replace("positions", ("CO01", 202412, "FX"), table)


def test_two_equal_vouchers_both_count_where_a_repeated_part_is_skipped(ledger, monkeypatch):
    append, attached = store.ClickHouse.append, []

    def append_unless_repeated(clickhouse, table, partition, source):
        if (rows := ledger.clickhouse(f"SELECT * FROM {source} ORDER BY ALL")) not in attached:
            attached.append(rows)
            append(clickhouse, table, partition, source)

    monkeypatch.setattr(store.ClickHouse, "append", append_unless_repeated)
    ledger.entity()
    for count in (1, 2):
        ledger.post(SALE.format(count))
        assert ledger.balances("2024-12", "--by", "party") == amounts(customers_7=5 * count, sales=-5 * count)


@pytest.mark.parametrize("table", ["positions", "daily_balances"])
def test_a_swap_that_brings_only_some_rows_is_not_taken_as_proved(ledger, monkeypatch, table):
    clickhouse, replace = ledger.books.clickhouse, ledger.books.clickhouse.replace

    def replace_in_part(name, partition, source):
        replace(name, partition, source)
        if name == table:
            ledger.clickhouse(f"ALTER TABLE finance.{table} DELETE WHERE account = 'sales'")

    ledger.entity().pay({"tx_id": 1})
    with monkeypatch.context() as patch, pytest.raises(ControlFailed, match="only a part"):
        patch.setattr(clickhouse, "replace", replace_in_part)
        ledger.close()
    assert ledger.balances() == amounts(bank=100, sales=-100)


def test_a_long_load_goes_in_several_whole_inserts(ledger, monkeypatch):
    monkeypatch.setattr(store, "INSERT_BYTES", 4)
    with ledger.books.clickhouse.scratch("positions", "test") as table:
        ledger.books.clickhouse.load_csv(table, [b'account\n"a\nb"\n', b"c\n", b"d\n", b"e\n"])
        found = ledger.clickhouse(f"SELECT account FROM {table} ORDER BY account")
    assert found == [("a\nb",), ("c",), ("d",), ("e",)]
