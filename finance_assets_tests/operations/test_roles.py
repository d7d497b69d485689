"""ClickHouse's roles, as far as chDB can try them: it takes roles and row filters only from a file."""

from contextlib import contextmanager
from xml.sax.saxutils import escape

import pytest
from clickhouse_connect.driver.exceptions import DatabaseError

from finance_assets.core.books import open_books
from finance_assets.local import stack
from finance_assets.operations import grants, recovery
from finance_assets.settings import load_settings
from finance_assets.stores import replica
from finance_assets.stores.clickhouse_connection import SETTINGS
from finance_assets_tests.driver import REFUSED, Ledger, run
from finance_assets_tests.local.conftest import at_home
from finance_assets_tests.reconcile.conftest import ON_BANK

ROLES = grants.all_roles(["CO01", "br-2"])
ANY_LOGIN = "<no_password/><profile>default</profile><quota>default</quota>"


def users_file():
    def granting(statements):
        return "<grants>" + "".join(f"<query>GRANT {each}</query>" for each in statements) + "</grants>"

    defined = "".join(f"<{role.name}>{granting(role.grants)}</{role.name}>" for role in ROLES)
    held = granting(f"`{name}`" for name in ("everything", *(role.name for role in ROLES)))
    # A file gives filters to users only, so each role has a user, through whom a view can read.
    filtered = ""
    for role in ROLES:
        tables = [table.removeprefix("finance.") for table in grants.TABLES]
        filters = "".join(f"<{table}><filter>{escape(role.rows)}</filter></{table}>" for table in tables)
        user = f"user_{role.name}"
        filtered += f"<{user}>{ANY_LOGIN}<databases><finance>{filters}</finance></databases></{user}>"
    return (
        "<clickhouse><profiles><default/></profiles><quotas><default/></quotas>"
        f"<roles><everything>{granting(['ALL ON *.*'])}</everything>{defined}</roles>"
        f"<users><default>{ANY_LOGIN}{held}</default>{filtered}</users></clickhouse>"
    )


@contextmanager
def acting_as(role):
    """Every client that connects meanwhile, commands' too, sends ClickHouse's `role` with each request."""
    with pytest.MonkeyPatch.context() as patch, open_books(load_settings()) as books:
        patch.setitem(SETTINGS, "role", role.name)
        yield books


def client_as(role):
    with acting_as(role) as books:
        return books.clickhouse.client


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    """A year that was closed, reconciled and signed off with no more than the close's grants."""
    folder = tmp_path_factory.mktemp("roles")
    with at_home(folder / "home") as home:
        home.create()
        (folder / "users.xml").write_text(users_file())
        (home / "clickhouse/config.d").mkdir()
        (home / "clickhouse/config.d/roles.xml").write_text(
            f"<clickhouse><users_config>{folder}/users.xml</users_config><access_control_improvements>"
            "<table_engines_require_grant>true</table_engines_require_grant>"
            "<select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>"
            "</access_control_improvements></clickhouse>"
        )
        try:
            stack.up(ui=False)
            run("user", "add", "ana", "--role", "preparer")
            run("user", "add", "bea", "--role", "approver")
            with open_books(load_settings()) as books:
                ledger = Ledger(books, folder)
                ledger.reset()
                with acting_as(grants.CLOSE) as limited:
                    close_a_year(Ledger(limited, folder))
                yield ledger
        finally:
            stack.down()


def close_a_year(ledger):
    ledger.entity("--year-end", "1", first="2025-01").entity(name="br-2", first="2025-01")
    day = {"event_ts": "2025-01-05T15:00:00Z", "counterparty_id": 7}
    ledger.pay({"tx_id": 1, **day}, {"tx_id": 2, "entity_id": "br-2", **day})
    ledger.rates("USD,COP,4200,2025-01-31")
    ledger.post("usd,2025-01-10,customers,100,0,USD,400000,7\nusd,2025-01-10,sales,0,100,USD,400000,7")
    run("import", "statement", ledger.file("date,amount", "2025-01-05,100\n2025-01-06,-3"), *ON_BANK)
    assert "-3.00" in run("report", "reconciliation", *ON_BANK, "--to", "2025-01", "--format", "csv").stdout
    ledger.balances("2025-01", entity="br-2")
    ledger.post("fee,2025-01-06,services,3,0\nfee,2025-01-06,bank,0,3")
    ledger.close("2025-01")
    ledger.finalize("2025-01")


def test_the_close_needs_no_more_than_its_grants_also_to_repair(closed):
    assert closed.posted() == ["MANUAL", "MANUAL", "FX", "CLOSING", "OPENING"]
    assert closed.state("2025-01") == ("CLOSED", True)
    assert closed.sql("SELECT period FROM audit_log WHERE action = 'lines backed up'") == [(202501,)]
    closed.clickhouse("TRUNCATE TABLE finance.journal_entries")
    with acting_as(grants.CLOSE) as books:
        ledger = Ledger(books, closed.folder)
        assert ledger.opening("2025-02")["customers"] == 420000
        assert ledger.balances("2025-01")["fx_gain"] == -20000
        ledger.run("verify")


def test_the_owner_migrates_and_cdc_copies_and_feeds_the_view(closed):
    closed.clickhouse("DROP TABLE finance.mv_journal_entries")
    closed.clickhouse("DROP TABLE finance.transactions")
    closed.clickhouse("DROP TABLE finance.journal_entries")
    with acting_as(grants.OWNER) as books:
        assert list(recovery.restore_replica(books, 202501, 202501)) == [(202501, True)]
        assert Ledger(books, closed.folder).balances("2025-01")["fx_gain"] == -20000
    closed.clickhouse("TRUNCATE TABLE finance.transactions")
    with acting_as(grants.CDC) as books:
        replica.recopy_all(books.pg, books.clickhouse)
    assert closed.clickhouse("SELECT count() FROM finance.transactions") == [(2,)]
    client_as(grants.CDC).command(
        "INSERT INTO finance.transactions (entity_id, accounting_date, status) "
        "VALUES ('NEW', '2025-03-01', 'CONFIRMED')"
    )
    assert closed.clickhouse("SELECT count() FROM finance.journal_entries WHERE entity_id = 'NEW'") == [(2,)]


DENIED = [
    (grants.CLOSE, "INSERT INTO finance.transactions (entity_id) VALUES ('CO01')"),
    (grants.CLOSE, "DROP TABLE finance.journal_entries"),
    (grants.CLOSE, "CREATE TABLE finance.other AS finance.positions"),
    (grants.CDC, "INSERT INTO finance.journal_entries (entity_id) VALUES ('CO01')"),
    (grants.CDC, "CREATE TABLE finance.scratch_of_a_close AS finance.transactions"),
    (grants.AUDITOR, "ALTER TABLE finance.transactions DROP PARTITION 202501"),
    (
        grants.AUDITOR,
        "SELECT * FROM s3(finance_archive, filename = 'a', format = 'CSV', structure = 'a String')",
    ),
    (grants.ANALYST, "SELECT * FROM finance.journal_entries"),
    (grants.ANALYST, "SELECT count() FROM finance.journal_entries WHERE counterparty_id = 7"),
    (grants.ANALYST, "SELECT reference FROM finance.journal_entries"),
    (grants.ANALYST, "SELECT account_id FROM finance.transactions"),
    (grants.ANALYST, "SELECT leaf FROM finance.daily_balances"),
    (grants.ANALYST, "SELECT account FROM finance.positions"),
    (grants.ANALYST, "SELECT description FROM finance.bank_lines"),
    (grants.ANALYST, "SELECT counterparty_id FROM finance.mv_journal_entries"),
    (grants.accountant("CO01"), "SELECT account FROM finance.mv_journal_entries"),
]


def test_the_doctor_tells_the_closes_grants_from_a_readers(closed):
    with acting_as(grants.CLOSE):
        run("doctor")
    with acting_as(grants.AUDITOR):
        assert "failed   ClickHouse's grants" in run("doctor", status=REFUSED).stdout


def test_what_each_role_may_not_do(closed):
    clients = {role: client_as(role) for role in dict(DENIED)}
    for role, statement in DENIED:
        with pytest.raises(DatabaseError, match="ACCESS_DENIED"):
            clients[role].command(statement)


def test_analysts_and_auditors_read_what_they_are_granted(closed):
    analyst, auditor = client_as(grants.ANALYST), client_as(grants.AUDITOR)
    for table, columns in grants.WITHOUT_PARTIES.items():
        final = "" if table.endswith("balances") else "FINAL"
        assert analyst.query(f"SELECT {columns} FROM {table} {final}").result_rows
    assert auditor.command("SELECT max(counterparty_id) FROM finance.positions") == 7


def test_an_accountants_filter_leaves_one_entity_in_every_table(closed):
    everywhere = " UNION DISTINCT ".join(f"SELECT DISTINCT entity_id FROM {table}" for table in grants.TABLES)
    for number, entity in enumerate(("CO01", "br-2")):
        definer = f"DEFINER = `user_{grants.accountant(entity).name}` SQL SECURITY DEFINER"
        closed.clickhouse(f"CREATE VIEW finance.seen_{number} {definer} AS {everywhere}")
        assert closed.clickhouse(f"SELECT * FROM finance.seen_{number}") == [(entity,)]


def test_the_printed_sql_parses_and_covers_every_table_and_entity(closed):
    printed = run("roles").stdout
    for statement in printed.splitlines():
        assert closed.books.clickhouse.client.command("SELECT formatQuery({s:String})", {"s": statement})
    assert "USING entity_id = 'br-2' TO `finance_accountant_br-2`;" in printed
    assert printed.endswith(f"ON {', '.join(grants.TABLES)} FOR SELECT USING 0 TO ALL;\n")
    with_entities = (
        "SELECT 'finance.' || table FROM system.columns WHERE database = 'finance' AND name = 'entity_id'"
    )
    found = {name for (name,) in closed.clickhouse(with_entities) if not name.startswith("finance.seen_")}
    assert found - {"finance.mv_journal_entries"} == set(grants.TABLES)
    assert "not an entity's id" in run("roles", "--entity", "O'Neil", status=REFUSED).said


def test_the_analysts_policy_gives_an_accountant_no_rows(closed):
    admitted = f"SELECT count() FROM finance.daily_balances WHERE {grants.ANALYST.rows}"
    assert client_as(grants.ANALYST).command(admitted) > 0
    assert client_as(grants.accountant("CO01")).command(admitted) == 0
