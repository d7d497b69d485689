"""What the minutely looks cost. What they find is tested with the replica's other faults."""

import time

import pytest

from finance_assets.operations import watch
from finance_assets.stores import replica
from finance_assets_tests.driver import tx

LINE = (
    "INSERT INTO finance.journal_entries "
    "(tx_id, line_no, entity_id, accounting_date, source, currency, debit_minor, debit_lcy_minor) "
    "VALUES ('{}', 1, 'CO01', '2024-12-09', 'OPERATION', 'COP', {amount}, {amount})"
)


@pytest.fixture
def lines_read(ledger, monkeypatch):
    """For each query that ClickHouse gets, the rows that it read from the books' tables."""
    client, counts = ledger.books.clickhouse.client, []
    query = client.query

    def counting(text, **options):
        result = query(text, **options)
        counts.append(int(result.summary["read_rows"]) if "FROM finance." in text else 0)
        return result

    monkeypatch.setattr(client, "query", counting)
    return counts


def test_only_the_lines_that_came_since_the_last_look_are_read(ledger, lines_read):
    ledger.entity().clickhouse("SYSTEM STOP MERGES finance.journal_entries")
    try:
        balanced = {}
        for numbers in (range(1, 51), [51], []):
            if numbers:
                ledger.pay(*({"tx_id": number} for number in numbers))
            replica.drain(ledger.books.pg, 30)
            lines_read.clear()
            assert watch.unbalanced_arrivals(ledger.books, balanced) == []
            assert sum(lines_read) == 2 * len(numbers)
    finally:
        ledger.clickhouse("SYSTEM START MERGES finance.journal_entries")


def test_a_gap_is_reported_at_every_look_until_it_is_mended(ledger):
    ledger.entity().pay({"tx_id": 1})
    ledger.clickhouse(LINE.format(tx(2), amount=300))
    balanced = {}
    for _ in range(2):
        assert [row["gap"] for row in watch.unbalanced_arrivals(ledger.books, balanced)] == [3]
    ledger.balances()
    assert watch.unbalanced_arrivals(ledger.books, balanced) == []


def test_a_look_waits_for_no_cdc_writes_nothing_and_asks_once_for_all_entities(ledger, lines_read):
    def queries():
        replica.drain(ledger.books.pg, 30)
        lines_read.clear()
        assert watch.unbalanced_arrivals(ledger.books, {}) == watch.replica_faults(ledger.books) == []
        return len(lines_read)

    ledger.books.settings = ledger.books.settings.model_copy(update={"replica_timeout_s": 0.001})
    ledger.entity().pay({"tx_id": 1})
    for_one = queries()
    for number in (2, 3):
        ledger.entity(name=f"CO0{number}").pay({"tx_id": number, "entity_id": f"CO0{number}"})
    assert queries() == for_one
    with ledger.admin() as other, other.lock(replica.WRITERS):
        ledger.pay({"tx_id": 4, "entity_id": "CO02"})
        started = time.monotonic()
        with ledger.books.pg.transaction():
            ledger.sql("SET TRANSACTION READ ONLY")
            assert watch.unbalanced_arrivals(ledger.books, {}) == []
            assert [row["partition"] for row in watch.replica_faults(ledger.books)] == ["CO02|2024-12"]
        assert time.monotonic() - started < replica.STALLED_S
