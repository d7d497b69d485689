"""What goes wrong in ClickHouse, and how an engineer mends it."""

from finance_assets.close import months, steps
from finance_assets.close.run import CloseRun
from finance_assets.operations import recovery
from finance_assets.stores import replica
from finance_assets_tests.simulation import checks
from finance_assets_tests.simulation.model.lines import PERIODS

LINES = "finance.journal_entries"
REPLICA = "finance.transactions"
WRONG_ROWS = [
    "amount_minor + 1 AS amount_minor, amount_lcy_minor + 1 AS amount_lcy_minor",
    "credit_account AS debit_account, debit_account AS credit_account",
    "counterparty_id + 1 AS counterparty_id",
    "'east' AS cost_center",
    "if(status = 'CONFIRMED', 'PENDING', 'CONFIRMED') AS status",
    "accounting_date + 31 AS accounting_date",
    "if(debit_currency = '', 'COP', '') AS debit_currency",
    "1 AS _peerdb_is_deleted",
]
WRONG_LINES = {
    "account": "'fees'",
    "counterparty_id": "counterparty_id + 1",
    "cost_center": "'east'",
    "debit_lcy_minor": "debit_lcy_minor * 2",
    "credit_minor": "credit_minor + 1",
}


def _do(world, statement):
    world.tell("clickhouse:", statement)
    world.ledger.clickhouse(statement)


def _some(world, key="tx_id"):
    return f"cityHash64({key}, {world.chance.randint(0, 999)}) % 4 = 0"


def replay(world):
    _do(world, f"INSERT INTO {REPLICA} SELECT * FROM {REPLICA} WHERE {_some(world)}")


def merge(world):
    for table in (REPLICA, LINES):
        _do(world, f"OPTIMIZE TABLE {table} FINAL")


def lose_rows(world):
    world.is_replica_damaged, lost = True, _some(world)
    for table in (REPLICA, LINES)[: world.chance.randint(1, 2)]:
        _do(world, f"ALTER TABLE {table} DELETE WHERE {lost}")


def corrupt_rows(world):
    world.is_replica_damaged = True
    wrong = f"{world.chance.choice(WRONG_ROWS)}, _peerdb_version + 1 AS _peerdb_version"
    # The aliases would otherwise refer to each other.
    settings = "SETTINGS prefer_column_name_to_alias = 1"
    rows = f"SELECT * FROM {REPLICA} FINAL WHERE {_some(world)}"
    _do(world, f"INSERT INTO {REPLICA} SELECT * REPLACE ({wrong}) FROM ({rows}) {settings}")


def lose_lines(world):
    _do(
        world,
        f"ALTER TABLE {LINES} DELETE WHERE {_some(world, world.chance.choice(['tx_id', 'tx_id, line_no']))}",
    )


def corrupt_lines(world):
    """In place, or as a second copy that disagrees with the first."""
    column, value = world.chance.choice(list(WRONG_LINES.items()))
    some = _some(world, "tx_id, line_no")
    if world.happens(0.5):
        _do(world, f"ALTER TABLE {LINES} UPDATE {column} = {value} WHERE {some}")
    else:
        rows = f"SELECT * FROM {LINES} WHERE {some}"
        _do(world, f"INSERT INTO {LINES} SELECT * REPLACE ({value} AS {column}) FROM ({rows})")


def corrupt_balances(world):
    table = world.chance.choice(["daily_balances", "positions", "year_positions"])
    some = _some(world, "account, period, source")
    _do(world, f"ALTER TABLE finance.{table} UPDATE debit_lcy_minor = debit_lcy_minor + 100 WHERE {some}")


def _load_snapshot(world, table):
    """Postgres's rows at version 0."""
    for period in PERIODS:
        world.books.clickhouse.load_csv(
            table, world.books.pg.copy_out("stores/replica/copy_month", period=period)
        )
    world.is_replica_damaged = False


def resync_by_exchange(world):
    _do(world, f"CREATE OR REPLACE TABLE {REPLICA}_resync AS {REPLICA}")
    _load_snapshot(world, f"{REPLICA}_resync")
    _do(world, f"EXCHANGE TABLES {REPLICA} AND {REPLICA}_resync")
    _do(world, f"DROP TABLE {REPLICA}_resync")


def resync_by_reload(world):
    world.is_replica_damaged = True
    _do(world, f"TRUNCATE TABLE {REPLICA}")
    if world.happens(0.4):
        checks.report(world)
    world.tell("reload the replica")
    _load_snapshot(world, REPLICA)


def rebuild(world):
    """As `finance rebuild`, sometimes after the loss of every table's rows."""
    if world.happens(0.2):
        for table in ("transactions", "journal_entries", "daily_balances", "positions"):
            _do(world, f"TRUNCATE TABLE finance.{table}")
    world.tell("rebuild")
    replica.drain(world.books.pg, 30)
    # A fault can date a row past the months that are played.
    assert all(is_copied for _, is_copied in recovery.restore_replica(world.books, 0, PERIODS[-1] + 6))
    world.is_replica_damaged = False
    backfill(world)


def backfill(world):
    """The job `resync` on the months that changed."""
    for model in world.models.values():
        entity = world.month(model, PERIODS[0]).entity
        for month in months.changed(world.books, entity, [state.period for state in world.states(model)]):
            steps.prove_lines(CloseRun(world.books), month)
            steps.prove_balances(CloseRun(world.books), month)
