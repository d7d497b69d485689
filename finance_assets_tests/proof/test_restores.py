"""Postgres goes back to an older copy, while ClickHouse and the bucket keep what came after."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from finance_assets.core import periods
from finance_assets.errors import Refused
from finance_assets.stores import replica
from finance_assets_tests.driver import REFUSED, amounts, tx

BEHIND = "Postgres is behind"
ACCEPT = ("rebuild", "--accept-restore", "The later backup is unreadable", "--as")


@contextmanager
def lost_in_a_restore(ledger):
    """Every table returns to what it held before the block."""
    with ledger.admin() as admin:
        admin.execute("SET session_replication_role = replica")
        tables = admin.execute(
            "SELECT table_name, string_agg(quote_ident(column_name), ',') FROM information_schema.columns "
            "JOIN pg_tables ON (schemaname, tablename) = (table_schema, table_name) "
            "WHERE table_schema = 'public' AND is_generated = 'NEVER' GROUP BY 1"
        ).fetchall()
        for table, columns in tables:
            admin.execute(f"CREATE TEMP TABLE old_{table} AS SELECT {columns} FROM {table}")
        yield
        replica.drain(ledger.books.pg, 30)
        admin.execute("ALTER PUBLICATION finance_cdc DROP TABLE transactions")
        for table, columns in tables:
            admin.execute(f"DELETE FROM {table}")
            admin.execute(f"INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE TABLE old_{table}")
        admin.execute("ALTER PUBLICATION finance_cdc ADD TABLE transactions")


def saved(said, kind):
    (path,) = re.findall(rf"to (\S+/{kind}-\S+\.csv)", said)
    return path


def test_lost_payments_are_saved_and_nothing_is_sealed_until_an_approver_decides(ledger):
    ledger.entity().pay({"tx_id": 1}, {"tx_id": 2, "status": "PENDING", "amount_minor": 2000})
    with lost_in_a_restore(ledger):
        later = {"tx_id": 3, "amount_minor": 300, "reference": 'ñ, "x"', "counterparty_id": 7}
        ledger.pay({"tx_id": 2, "amount_minor": 2000}, later)
    ledger.pay({"tx_id": 4, "amount_minor": 40})

    assert (
        BEHIND
        in ledger.run("report", "trial-balance", "--entity", "CO01", "--to", "2024-12", status=REFUSED).said
    )
    assert replica.recopy_all(ledger.books.pg, ledger.books.clickhouse) == [202412]
    assert BEHIND in ledger.run("verify", status=REFUSED).said
    said = ledger.run("rebuild", status=REFUSED).said
    assert "2 payment(s) of 2024-12" in said
    assert (
        "1 new transactions; 1 settled" in ledger.run("import", "transactions", saved(said, "payments")).said
    )
    with pytest.raises(Refused, match=BEHIND):
        ledger.close()
    with pytest.raises(Refused, match="do not allow"):
        ledger.books.pg.call("accept_restore", "The service decides")

    ledger.run(*ACCEPT, "bea")
    assert ledger.sql("SELECT login FROM audit_log WHERE action = 'restore accepted'") == [("bea",)]
    ledger.close()
    assert ledger.opening() == amounts(bank="123.40", profit="-123.40")
    assert ledger.sql("SELECT reference, counterparty_id FROM transactions WHERE tx_id = %s", tx(3)) == [
        ('ñ, "x"', 7)
    ]


def test_a_lost_seal_and_a_lost_voucher_stop_a_second_first_revision(ledger):
    ledger.entity(first="2024-11").pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"})
    with lost_in_a_restore(ledger):
        ledger.post("1,2024-11-10,services,5,0\n1,2024-11-10,accrued,0,5")
        ledger.close("2024-11")
    with pytest.raises(Refused, match=f"(?s){BEHIND}.*CO01/2024-11/r1-"):
        ledger.close("2024-11")
    assert ledger.seals() == []

    said = ledger.run("rebuild", status=REFUSED).said
    assert "1 voucher(s) of CO01 2024-11" in said
    ledger.run("import", "journal", saved(said, "vouchers"), "--entity", "CO01", "--as", "ana")
    ledger.approve()
    ledger.run(*ACCEPT, "bea")
    ledger.close("2024-11")
    assert ledger.balances("2024-11") == amounts(bank=100, sales=-100, services=5, accrued=-5)
    ledger.run("verify")


def test_a_made_up_row_is_saved_apart_and_needs_no_decision(ledger):
    ledger.entity().pay({"tx_id": 1})
    ledger.clickhouse(
        f"INSERT INTO finance.transactions SELECT * REPLACE ('{tx(9)}' AS tx_id) FROM finance.transactions"
    )
    assert tx(9) in Path(saved(ledger.run("rebuild").said, "never-in-postgres")).read_text("utf-8")
    assert ledger.balances() == amounts(bank=100, sales=-100)


def test_a_rebuild_restores_lines_that_are_dated_ahead(ledger):
    ahead = periods.label(periods.shift(periods.current(), 1))
    ledger.entity(first=periods.label(periods.current())).pay(
        {"tx_id": 1, "event_ts": f"{ahead}-01T15:00:00Z"}
    )
    ledger.clickhouse("TRUNCATE TABLE finance.journal_entries")
    ledger.run("rebuild")
    assert ledger.clickhouse("SELECT count() FROM finance.journal_entries FINAL") == [(2,)]
