"""After a resync, the replica's table is PeerDB's own."""

import pytest

from finance_assets.core.checks import ControlFailed
from finance_assets.errors import Refused
from finance_assets.operations import watch
from finance_assets.operations.migrations import migrate_clickhouse
from finance_assets.stores import replica, replica_layout
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.replica_layout import PARTITION_KEY, Layout
from finance_assets_tests.driver import REFUSED, amounts, tx
from finance_assets_tests.outside import peerdb

JANUARY = {"event_ts": "2025-01-05T15:00:00Z"}


@pytest.fixture
def paid(ledger):
    ledger.entity().pay({"tx_id": 1}, {"tx_id": 2, **JANUARY})
    assert ledger.balances() == amounts(bank=100, sales=-100)
    yield ledger
    ledger.clickhouse("DROP TABLE finance.transactions")
    migrate_clickhouse(ledger.books.clickhouse)


def mend(ledger):
    return replica.mend_layout(ledger.books.pg, ledger.books.clickhouse, 0)


def replicated(ledger):
    return [str(row[0]) for row in ledger.clickhouse("SELECT tx_id FROM finance.transactions ORDER BY tx_id")]


@pytest.mark.parametrize(
    ("engine", "partition_key", "sorting_key", "is_right"),
    [
        ("ReplacingMergeTree(_peerdb_version)", f"({PARTITION_KEY})", "(tx_id)", True),
        ("SharedReplacingMergeTree('/t/{uuid}/{shard}', '{replica}', _peerdb_version)", PARTITION_KEY, "tx_id", True),
        ("ReplacingMergeTree(_peerdb_version, is_old)", PARTITION_KEY, "tx_id", False),
        ("ReplacingMergeTree ORDER BY (_peerdb_version)", PARTITION_KEY, "tx_id", False),
        ("ReplacingMergeTree(_peerdb_version)", "toYYYYMM(event_ts)", "tx_id", False),
        ("ReplacingMergeTree(_peerdb_version)", PARTITION_KEY, "(status, tx_id)", False),
    ],
)  # fmt: skip
def test_a_layout_is_judged_by_its_meaning(engine, partition_key, sorting_key, is_right):
    assert Layout(engine, partition_key, sorting_key).is_right == is_right


def test_everything_works_on_peerdbs_table_with_a_partition_expression(paid):
    peerdb.resync(paid, peerdb.MONTHLY, engine=peerdb.SOFT_DELETING, excluded=())
    paid.pay({"tx_id": 3}, {"tx_id": 4, "status": "PENDING"})
    paid.sql("DELETE FROM transactions WHERE status = 'PENDING'")
    paid.run("doctor")
    paid.close()
    assert paid.opening() == amounts(bank=200, profit=-200)
    assert replica.recopy_all(paid.books.pg, paid.books.clickhouse) == []
    assert paid.balances("2025-01")["bank"] == 300


def test_a_table_with_no_partitions_is_named_everywhere_and_mended(paid):
    peerdb.resync(paid, "")
    assert PARTITION_KEY in paid.run("doctor", status=REFUSED).stdout
    assert PARTITION_KEY in watch.replica_faults(paid.books)[0]["fault"]
    report = paid.run("report", "trial-balance", "--entity", "CO01", "--to", "2024-12").stdout
    assert "Stale: 2024-12" in report and "100.00" in report
    paid.entity(name="CO02")  # Postgres has no rows of it, which would agree with a replica read as empty
    for entity in ("CO01", "CO02"):
        with pytest.raises(ControlFailed, match=r"toYYYYMM\(accounting_date\).*finance rebuild"):
            paid.close(entity=entity)
    assert "with all its rows" in paid.run("rebuild", "--to", "2024-11").said
    assert replicated(paid) == [tx(1), tx(2)]
    paid.pay({"tx_id": 3, **JANUARY})
    assert paid.clickhouse(f"SELECT count() FROM finance.journal_entries WHERE tx_id = '{tx(3)}'") == [(2,)]
    paid.close()
    assert paid.opening() == amounts(bank=100, profit=-100)


def test_a_user_from_whom_the_rows_are_hidden_mends_nothing(paid):
    peerdb.resync(paid, "")
    blind = ClickHouse.of(paid.books.settings)
    blind.client.set_client_setting("additional_table_filters", {"finance.transactions": "0"})
    with pytest.raises(Refused, match="row policy"):
        replica.mend_layout(paid.books.pg, blind, 0)
    assert replicated(paid) == [tx(1), tx(2)]


@pytest.mark.parametrize("interrupted_at", [None, "exchange", "copy_late_rows"])
def test_mending_keeps_a_row_that_arrives_meanwhile_even_if_it_is_interrupted(
    paid, monkeypatch, interrupted_at
):
    peerdb.resync(paid, "PARTITION BY (toYear(accounting_date))")
    run = paid.books.clickhouse.run

    def run_beside_cdc(name, *pieces, **params):
        if name.endswith("exchange"):
            paid.books.clickhouse.client.command(
                "INSERT INTO finance.transactions (tx_id, accounting_date, _peerdb_version) "
                f"VALUES ('{tx(3)}', '2025-01-06', 7)"
            )
        if name == f"stores/replica_layout/{interrupted_at}":
            raise KeyboardInterrupt
        run(name, *pieces, **params)

    with monkeypatch.context() as patch:
        patch.setattr(paid.books.clickhouse, "run", run_beside_cdc)
        if interrupted_at:
            with pytest.raises(KeyboardInterrupt):
                mend(paid)
        else:
            assert mend(paid)
    mend(paid)
    assert replicated(paid) == [tx(1), tx(2), tx(3)]
    assert not replica_layout.is_wrong(paid.books.clickhouse)
    assert not paid.books.clickhouse.rows("stores/clickhouse/tables_named", prefix=replica_layout.ASIDE)
