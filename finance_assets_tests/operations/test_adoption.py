"""These tests replace both databases and bring their own CDC, so they have servers of their own."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.core.books import open_books
from finance_assets.core.controls import Waiting
from finance_assets.local import stack
from finance_assets.operations import adoption, recovery
from finance_assets.posting import transactions
from finance_assets.settings import load_settings
from finance_assets_tests.driver import REFUSED, Ledger, amounts, run, tx
from finance_assets_tests.local.conftest import at_home, connect_admin, eventually
from finance_assets_tests.operations.existing_ledger import APPLICATION, PUBLICATION, ExistingLedger

CHART = """code,name,type,parent,monetary,by_party,role,currency
1110,Bank,asset,,yes,no,,
2805,Customers' funds,liability,,yes,yes,,
3605,Profit,equity,,,,profit,
3610,Loss,equity,,,,loss,
3705,Retained earnings,equity,,,,retained_earnings,
4135,Sales,income,,,,,
5195,Services,expense,,,,,
"""
CO01 = ("entity", "add", "CO01", "--currency", "COP", "--timezone", "America/Bogota", "--first-period")


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with at_home(tmp_path_factory.mktemp("adoption")) as home:
        try:
            home.create()
            stack.start_servers(home)
            os.environ["FINANCE_REPLICA_TIMEOUT_S"] = "0.01"
            with connect_admin() as admin:
                admin.execute(f"CREATE ROLE {APPLICATION} LOGIN PASSWORD 'secret'")
            yield
        finally:
            stack.down()


@pytest.fixture
def books(servers, tmp_path):
    with open_books(load_settings()) as opened:
        yield Ledger(opened, tmp_path)


@pytest.fixture
def old(books):
    """Sales of 100 in a closed November and 200 in December, a pending 50, and 1 of another entity."""
    url = make_conninfo(os.environ["FINANCE_POSTGRES_URL"], user=APPLICATION, password="secret")
    with connect_admin() as admin:
        old = ExistingLedger(admin, books.books.clickhouse.client, url)
        old.debit(1, "2024-11-20")
        old.debit(2, "2024-12-02", 20000)
        old.debit(3, "2024-12-03", 5000, status="PENDING")
        old.debit(4, "2024-11-21", 100, entity_id="CO02")
        admin.execute("UPDATE accounting_periods SET status = 'CLOSED' WHERE period = 202411")
        old.deliver()
        yield old


def adopt(books, first="2024-11"):
    run("migrate")
    books.chart(CHART)
    return run(*CO01, first).said


def contents(old):
    return (
        old.admin.execute("SELECT oid, relname, relfilenode, relnatts FROM pg_class ORDER BY 1").fetchall(),
        old.clickhouse.query(
            "SELECT create_table_query FROM system.tables WHERE database = 'finance'"
        ).result_rows,
    )


def count(old, table):
    return old.clickhouse.query(f"SELECT count() FROM finance.{table}").result_rows[0][0]


def test_a_dry_run_tells_the_changes_and_the_rows_at_fault_without_blocking_a_payment(old):
    old.debit(5, "2024-12-04", credit_account=1110)
    old.debit(6, "2024-12-04", amount_lcy_minor=9)
    before = contents(old)
    with old.connect() as in_flight:
        old.debit(7, "2024-12-04", connection=in_flight)
        said = run("migrate", "--dry-run").said
    assert f"CO01, 1 such as {tx(5)}: both sides are the same account" in said
    assert f"CO01, 1 such as {tx(6)}: its two amounts differ" in said
    assert "journal_vouchers moves to the schema before_adoption" in said
    assert "mv_daily_balances becomes before_adoption_mv_daily_balances, and is detached" in said
    assert "mv_monthly_kpis" not in said
    assert "Would apply postgres/0004_transactions.sql" in said
    assert contents(old) == before


def test_every_obstacle_is_named_before_anything_changes(old):
    old.debit(8, "2024-12-04", cost_center="4111111111111111")
    old.admin.execute(
        "UPDATE accounting_periods SET status = 'CLOSING' WHERE period = 202412 AND entity_id = 'CO01'"
    )
    old.admin.execute(
        "UPDATE accounting_periods SET status = 'CLOSED' WHERE period = 202501 AND entity_id = 'CO02'"
    )
    old.admin.execute("ALTER TABLE transactions ALTER channel DROP NOT NULL")
    old.admin.execute("CREATE TABLE outbox (); CREATE TABLE schema_migrations (version int)")
    old.admin.execute(f"ALTER PUBLICATION {PUBLICATION} SET TABLE transactions (tx_id, status)")
    old.clickhouse.command("ALTER TABLE finance.transactions DROP COLUMN idempotency_key")
    old.clickhouse.command("ALTER TABLE finance.transactions ADD COLUMN reference Nullable(String)")
    before = contents(old)
    said = run("migrate", status=REFUSED).said
    for obstacle in (
        f"1 PENDING in months that are not OPEN, such as {tx(3)}",
        "202412 of CO02 is OPEN before",
        f"{tx(8)} holds a card number",
        "channel may be null",
        "the name outbox",
        "the name schema_migrations",
        f"{PUBLICATION} names the columns",
        "lacks idempotency_key",
        "reference as Nullable(String)",
    ):
        assert obstacle in said
    assert contents(old) == before


def test_a_rewrite_that_could_cost_the_slot_is_refused(old):
    def limit():
        return old.admin.execute("SHOW max_slot_wal_keep_size").fetchone()[0]

    usual = limit()
    old.admin.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0")
    try:
        eventually(lambda: old.admin.execute("SELECT pg_reload_conf()") and limit() == "0")
        assert "raise max_slot_wal_keep_size" in run("migrate", status=REFUSED).said
    finally:
        old.admin.execute("ALTER SYSTEM RESET max_slot_wal_keep_size")
        eventually(lambda: old.admin.execute("SELECT pg_reload_conf()") and limit() == usual)


def test_an_adopted_ledger_closes_and_verifies_with_no_row_sent_again(old, books):
    old.debit(5, "2024-12-04", 1000, credit_account=1110)  # at fault, and still on its way
    run("migrate")
    assert old.deliver() == 1
    assert count(old, "before_adoption_journal_entries") == 6
    assert old.admin.execute("SELECT count(*) FROM before_adoption.journal_vouchers").fetchone() == (1,)
    assert books.books.minor_units["ISK"] == 2

    old.debit(6, "2024-12-05", 700, debit_account=5195, credit_account=1110)
    with pytest.raises(psycopg.errors.RaiseException, match="not in an open month"):
        old.debit(7, "2024-11-30")
    books.chart(CHART.replace("5195", "5100"))
    assert "account 5195 is not in the chart" in run(*CO01, "2024-11", status=REFUSED).said
    books.chart(CHART)
    assert "first period cannot be later" in run(*CO01, "2025-01", status=REFUSED).said
    assert "through 2024-11 are frozen" in run(*CO01, "2024-11").said
    assert "4135 has postings" in books.chart(CHART + "413505,Shop,income,4135,,,,", REFUSED).said

    old.debit(8, "2024-12-06", 2000, tx_type="REVERSAL", debit_account=4135, credit_account=1110)
    with old.connect() as application:
        application.execute("UPDATE transactions SET status = 'CONFIRMED' WHERE status = 'PENDING'")
        assert application.execute("SELECT min(period) FROM accounting_periods").fetchone() == (202411,)
    for refusal, day, account in (("is CLOSING", "2024-11-30", 1110), ("not in the chart", "2024-12-07", 9)):
        with pytest.raises(psycopg.errors.RaiseException, match=refusal):
            old.debit(9, day, debit_account=account)
    assert old.deliver() == 3
    assert count(old, "monthly_kpis FINAL") == 2

    run("user", "add", "ana", "--role", "preparer")
    run("user", "add", "bea", "--role", "approver")
    books.post("old,2024-11-30,5195,3,\nold,2024-11-30,1110,,3")
    with pytest.raises(Waiting, match="its earlier vouchers may not be in these books"):
        books.close()
    assert books.seals() == []
    with books.books.log_in("bea") as bea:
        bea.call("confirm_adoption", "CO01")
    assert books.sql("SELECT login FROM audit_log WHERE action = 'earlier vouchers confirmed'") == [("bea",)]
    books.close()
    assert books.opening() == amounts(**{"1110": 320, "3605": -320})
    run("verify")

    # December is still open for CO02, which has not been added, and November holds a row of it.
    old.clickhouse.command("ALTER TABLE finance.transactions DROP PARTITION 202411")
    old.clickhouse.command("ALTER TABLE finance.journal_entries DROP PARTITION ('CO01', 202411, 'OPERATION')")
    assert dict(recovery.restore_replica(books.books, 202411, 202412)) == {202411: True, 202412: False}
    assert count(old, "transactions WHERE entity_id = 'CO02'") == 1
    steps.prove_lines(CloseRun(books.books), books.month("2024-11"))
    run("verify")


def test_imports_and_posting_functions_write_numbered_accounts(old, books):
    adopt(books)
    assert (
        "cannot tell 01110 and 1110 apart" in books.chart(CHART + "01110,Till,asset,,no,no,,", REFUSED).said
    )
    sale = {"tx_id": 10, "debit_account": "1110", "credit_account": "4135"}
    assert "1 new" in books.pay(sale).said
    assert "1 new transactions; 0 settled; 1 already" in books.pay(sale, sale | {"tx_id": 11}).said
    for wrong, cause in (
        (
            {"debit_account": "01110"},
            "row 2, column debit_account: this ledger's payments take whole numbers",
        ),
        ({"account_id": 99}, "row 2, column account_id: 99 is not an account"),
    ):
        assert cause in books.pay(sale | {"tx_id": 12} | wrong, status=REFUSED).said

    pg = books.books.pg
    pg.call("open_wallet", "CO01", "2805", 7, "COP")
    leg = {"debit": "1110", "credit": "2805", "currency": "COP", "amount_minor": 900, "party": 7}
    posted = pg.value("post_entry", uuid.uuid4(), "CO01", pg.json([leg]))
    pg.call("capture_entry", pg.value("post_entry", uuid.uuid4(), "CO01", pg.json([leg]), True))
    pg.call("reverse_entry", posted, uuid.uuid4())
    assert pg.value("available_minor", "CO01", "2805", 7, "COP") == 900
    assert pg.call("take_events")[0].legs == [leg]
    assert transactions.describe(books.books, tx(1))["debit account"] == "1110"
    assert len(pg.rows("parties/ageing/undone", entity="CO01", account="2805", end="2099-01-01")) == 2

    assert [row.currency for row in pg.call("freeze_periods", "CO01", 202412)] == ["COP"]
    assert pg.value("carry_pending", "CO01", 202412) == 1
    old.deliver()
    assert books.balances() == amounts(**{"1110": 500, "4135": -500})


def test_months_before_the_first_period_stay_outside_the_books(old, books):
    old.admin.execute("UPDATE accounting_periods SET status = 'OPEN'")
    old.debit(5, "2024-11-22", credit_account=2805)
    old.admin.execute("UPDATE accounting_periods SET status = 'CLOSED' WHERE period = 202411")
    assert "before 2024-12 are outside the books" in adopt(books, first="2024-12")
    old.deliver()
    assert books.balances() == amounts(**{"1110": 200, "4135": -200})
    books.books.pg.call("open_wallet", "CO01", "2805", 7, "COP")
    assert books.books.pg.value("available_minor", "CO01", "2805", 7, "COP") == 0


def test_adding_an_entity_waits_for_a_payment_that_no_chart_has_checked(old, books):
    run("migrate")
    books.chart(CHART)
    assert (
        "spells this entity CO01" in run("entity", "add", "co01", *CO01[3:], "2024-11", status=REFUSED).said
    )
    with ThreadPoolExecutor() as pool, old.connect() as in_flight:
        old.debit(5, "2024-12-04", connection=in_flight, debit_account=9)
        adding = pool.submit(run, *CO01, "2024-11", status=REFUSED)
        eventually(lambda: old.admin.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
    assert "account 9 is not in the chart" in adding.result().said

    books.chart(CHART + "9,Other,asset,,no,no,,")
    with old.connect() as from_before:
        from_before.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM accounts")
        run(*CO01, "2024-11")
        with pytest.raises(psycopg.errors.SerializationFailure):
            old.debit(6, "2024-12-04", connection=from_before, debit_account=8)


def test_a_migration_that_stopped_half_way_can_be_repeated(old, books, monkeypatch):
    monkeypatch.setattr(adoption, "LOCK_WAIT_S", 0.05)
    with old.connect() as in_flight:
        old.debit(5, "2024-12-04", connection=in_flight)
        assert "Try again" in run("migrate", status=REFUSED).said

    # Postgres fails after its rewrite, and then ClickHouse between two of its tables.
    old.admin.execute("UPDATE currencies SET minor_units = 9 WHERE code = 'ISK'")
    run("migrate", status=REFUSED)
    old.debit(6, "2024-12-04")
    old.admin.execute("UPDATE currencies SET minor_units = 0 WHERE code = 'ISK'")
    old.clickhouse.command("CREATE TABLE finance.before_adoption_journal_entries (x UInt8) ENGINE = Memory")
    run("migrate", status=REFUSED)
    old.debit(7, "2024-12-04")
    assert old.deliver() == 3
    old.clickhouse.command("DROP TABLE finance.before_adoption_journal_entries")

    adopt(books)
    assert run("migrate").stdout == "Up to date.\n"
    assert count(old, "before_adoption_journal_entries") == 6
    assert books.balances() == amounts(**{"1110": 600, "4135": -600})
