"""An open month is proved an hour at a time, and whole again whenever its earlier rows are in doubt."""

import pytest

from finance_assets.core.checks import ControlFailed
from finance_assets.proof import cutoff, progress
from finance_assets.proof.building import Workshop
from finance_assets.stores.postgres import connect
from finance_assets_tests.driver import REFUSED, amounts, tx

LINES, REPLICA = "finance.journal_entries", "finance.transactions"
PAY = """INSERT INTO transactions (tx_id, entity_id, accounting_date, debit_account, credit_account, currency,
    amount_minor, amount_lcy_minor, status, counterparty_id)
    VALUES (%s, 'CO01', %s, 'customers', 'sales', 'COP', %s, %s, %s, 7)"""
FIRST = f"tx_id = '{tx(1)}'"


def pay(pg, number, day, status="CONFIRMED"):
    """Of `number` pesos."""
    pg.execute(PAY, [tx(number), f"2024-12-{day:02}", number * 100, number * 100, status])


def owed(pesos):
    return amounts(customers_7=pesos, sales=-pesos)


@pytest.fixture
def lines_read(monkeypatch):
    """How many lines each build of balances held."""
    counts, build = [], Workshop.build

    def counting(*arguments, **named):
        built = build(*arguments, **named)
        counts.append(built.summary.line_count)
        return built

    monkeypatch.setattr(Workshop, "build", counting)
    return counts


@pytest.fixture
def month(ledger, lines_read, monkeypatch):
    """Payments 1 and 2 are proved, and 4 is held. Postgres is not asked about them again."""
    monkeypatch.setattr(cutoff, "PAYMENTS_RECOUNTED", 0)
    ledger.entity()
    for number, day, status in [(1, 5, "CONFIRMED"), (2, 6, "CONFIRMED"), (4, 5, "PENDING")]:
        pay(ledger.books.pg, number, day, status)
    ledger.run("refresh")
    lines_read.clear()
    return ledger


def by_party(ledger):
    return ledger.balances("2024-12", "--by", "party")


def capture(ledger):
    ledger.sql("UPDATE transactions SET status = 'CONFIRMED' WHERE status = 'PENDING'")


def test_only_new_lines_are_read_and_the_seal_is_that_of_the_whole_month(month, lines_read):
    pay(month.books.pg, 8, 20)
    assert month.run("refresh").stdout == "CO01 2024-12 is up to date: 6 lines\n"
    pay(month.books.pg, 16, 1)
    capture(month)
    for table in (REPLICA, LINES):
        month.clickhouse(f"OPTIMIZE TABLE {table} FINAL")
    assert by_party(month) == owed(31)
    assert lines_read == [2, 4]

    month.close()
    month.run("verify")
    assert month.opening("2025-01", "--by", "party") == amounts(customers_7=31, profit=-31)


def test_a_day_is_hashed_whole_once_it_is_quiet(month):
    rows = "SELECT (SELECT count() FROM finance.daily_balances), (SELECT count() FROM finance.positions)"
    capture(month)
    month.run("refresh")
    assert month.clickhouse(rows) == [(6, 4)]
    month.sql("""UPDATE sections SET unhashed_days = '{"2024-12-05": "2024-12-05T00:00:00Z"}'""")
    month.run("refresh")
    assert month.clickhouse(rows) == [(4, 2)]
    assert month.sql("SELECT unhashed_days FROM sections") == [({},)]
    assert by_party(month) == owed(7)


@pytest.mark.parametrize("is_delivered", [True, False])
def test_a_payment_that_commits_after_a_later_one_is_not_skipped(month, monkeypatch, is_delivered):
    monkeypatch.setattr(progress, "SETTLING_S", 0)
    with connect(month.books.settings.postgres_url.get_secret_value()) as slow, slow.transaction():
        pay(slow, 8, 5)
        pay(month.books.pg, 16, 5)
        assert by_party(month) == owed(19)
    if is_delivered:
        assert by_party(month) == owed(27)
    else:
        for table in (REPLICA, LINES):
            month.clickhouse(f"ALTER TABLE {table} DELETE WHERE tx_id = '{tx(8)}'")
        assert tx(8) in month.run("refresh", status=REFUSED).said


def test_a_replay_doubles_nothing(month):
    pay(month.books.pg, 8, 20)
    month.clickhouse(f"INSERT INTO {REPLICA} SELECT * FROM {REPLICA}")
    assert by_party(month) == owed(11)
    pay(month.books.pg, 16, 20)
    assert by_party(month) == owed(27)


def overwritten(table, changes, version):
    return (
        f"INSERT INTO {table} SELECT * REPLACE ({changes}, {version} + 1 AS {version}) "
        f"FROM (SELECT * FROM {table} WHERE {FIRST})"
    )


@pytest.mark.parametrize(
    "damage",
    [
        [f"ALTER TABLE {LINES} UPDATE counterparty_id = 9 WHERE {FIRST}"],
        [f"DELETE FROM {LINES} WHERE {FIRST}"],
        [overwritten(LINES, "'x' AS reference", "src_version"), f"OPTIMIZE TABLE {LINES} FINAL"],
    ],
    ids=["mutated", "deleted", "overwritten and merged"],
)
def test_damage_to_a_proved_line_is_found_among_new_payments(month, damage):
    pay(month.books.pg, 8, 20)
    for statement in damage:
        month.clickhouse(statement)
    assert tx(1) in month.run("refresh").said
    assert by_party(month) == owed(11)


def test_a_part_that_is_dropped_between_two_others_is_missed(month):
    month.clickhouse(f"SYSTEM STOP MERGES {LINES}")
    try:
        for number in (8, 16):
            pay(month.books.pg, number, 20)
            month.run("refresh")
        ((part,),) = month.clickhouse(f"SELECT DISTINCT _part FROM {LINES} WHERE tx_id = '{tx(8)}'")
        month.clickhouse(f"ALTER TABLE {LINES} DROP PART '{part}'")
    finally:
        month.clickhouse(f"SYSTEM START MERGES {LINES}")
    assert tx(8) in month.run("refresh").said


def test_damage_to_a_proved_payment_in_the_replica_stops_the_refresh(month):
    pay(month.books.pg, 8, 20)
    month.clickhouse(f"ALTER TABLE {REPLICA} UPDATE channel = 'x' WHERE {FIRST}")
    assert tx(1) in month.run("refresh", status=REFUSED).said


def test_a_new_payment_that_the_replica_lacks_stops_the_refresh(month):
    pay(month.books.pg, 8, 2)
    month.clickhouse(f"ALTER TABLE {REPLICA} DELETE WHERE tx_id = '{tx(8)}'")
    assert tx(8) in month.run("refresh", status=REFUSED).said


def test_the_freeze_finds_a_proved_payment_that_a_later_row_hides(month):
    capture(month)
    month.run("refresh")
    month.clickhouse(f"SYSTEM STOP MERGES {REPLICA}")
    try:
        month.clickhouse(overwritten(REPLICA, "'PENDING' AS status", "_peerdb_version"))
        with pytest.raises(ControlFailed, match=f"(?s)postgres_equals_clickhouse.*{tx(1)}"):
            month.close()
    finally:
        month.clickhouse(f"SYSTEM START MERGES {REPLICA}")


def test_the_freeze_finds_a_proved_payment_that_left_postgres(month):
    capture(month)
    month.run("refresh")
    with month.admin() as admin:
        admin.execute("SET session_replication_role = replica")
        admin.execute(f"DELETE FROM transactions WHERE {FIRST}")
    with pytest.raises(ControlFailed, match=f"(?s)postgres_equals_clickhouse.*{tx(1)}"):
        month.close()


def test_balances_that_are_damaged_just_before_an_addition_are_built_again(month, monkeypatch):
    publish = Workshop.publish

    def damage_first(*arguments, append, **named):
        if append:
            month.clickhouse("ALTER TABLE finance.positions UPDATE debit_lcy_minor = 5 WHERE true")
        publish(*arguments, append=append, **named)

    monkeypatch.setattr(Workshop, "publish", damage_first)
    pay(month.books.pg, 8, 20)
    assert by_party(month) == owed(11)
