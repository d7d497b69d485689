"""Fits the schema around a ledger that is already there, while its own CDC goes on (docs/adoption.md)."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from psycopg import errors, sql

from finance_assets import cards
from finance_assets.errors import Refused
from finance_assets.stores import replica_layout, schema
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres

# A schema in Postgres, and the start of a name in ClickHouse.
ASIDE = "before_adoption"
# Ours do these tables' job. Any other name that clashes is the application's, which must go on working.
SUPERSEDED = {"currencies", "accounting_periods", "journal_vouchers", "chart_of_accounts"}
# Payments queue behind a lock that is waited for.
LOCK_WAIT_S = 5
CARDS_NAMED = 50


class ColumnType(NamedTuple):
    in_postgres: tuple[str, ...]
    clickhouse_pattern: str


UUID = ColumnType(("uuid",), "UUID")
NUMBER = ColumnType(("bigint",), "Int64")
TEXT = ColumnType(("text",), r"String|LowCardinality\(String\)")
INSTANT = ColumnType(("timestamp with time zone",), r"DateTime64\(6.*")
EXPECTED = {
    **dict.fromkeys(("tx_id", "idempotency_key"), UUID),
    **dict.fromkeys(("entity_id", "channel", "tx_type", "cost_center", "status"), TEXT),
    **dict.fromkeys(("account_id", "debit_account", "credit_account", "counterparty_id"), NUMBER),
    **dict.fromkeys(("amount_minor", "amount_lcy_minor"), NUMBER),
    "event_ts": INSTANT,
    "accounting_date": ColumnType(("date",), "Date|Date32"),
    "currency": ColumnType(("character", "text"), TEXT.clickhouse_pattern),
}
ADDED = {
    "recorded_at": INSTANT,
    "credit_counterparty_id": NUMBER,
    "reference": TEXT,
    "reverses_tx_id": UUID,
    "carried_from_tx_id": UUID,
    "debit_currency": TEXT,
    "credit_currency": TEXT,
}
CREATED = re.compile(
    r"^CREATE (?:OR REPLACE |MATERIALIZED )?(?:TABLE|VIEW|TYPE|FUNCTION|PUBLICATION) "
    r"(?:IF NOT EXISTS )?(?:finance\.)?(\w+)",
    re.MULTILINE,
)


def is_due(admin: Postgres) -> bool:
    return bool(admin.row("operations/adoption/is_due").is_due)


def changes(admin: Postgres, clickhouse: ClickHouse) -> Iterator[str]:
    extent = admin.row("operations/adoption/extent")
    yield "There is an existing ledger to adopt. In Postgres:"
    yield f"  transactions gains {', '.join(ADDED)} and digest"
    yield f"  transactions ({extent.size}) is rewritten and indexed; its readers and writers wait meanwhile"
    for guard in admin.rows("operations/adoption/guards"):
        yield f"  the trigger {guard.name} is disabled, and the product's guard takes over"
    for name in sorted(_names_taken(admin) & SUPERSEDED):
        yield f"  {name} moves to the schema {ASIDE}"
    for name in extent.publications:
        yield f"  the publication {name} stays as it is"
    yield "In ClickHouse:"
    yield f"  transactions gains {', '.join(ADDED)}; no row is copied again"
    views, tables = _in_the_way(clickhouse)
    for name in views + tables:
        yield f"  {name} becomes {_aside(name)}" + (", and is detached" if name in views else "")
    yield "Earlier vouchers are kept there, and nothing is sealed until an approver confirms that they are imported."


def rows_at_fault(admin: Postgres) -> Iterator[str]:
    if any(_shape_obstacles(admin)):
        return
    if faults := admin.rows("operations/adoption/rows_at_fault"):
        yield "These rows break the guard's rules. They stay as they are, and new ones like them are refused:"
    else:
        yield "No row breaks the guard's rules. `finance entity add` checks the accounts against the chart."
    for row in faults:
        yield f"  {row.entity_id}, {row.row_count:,} such as {row.example}: {row.fault}"


def require_no_obstacle(admin: Postgres, clickhouse: ClickHouse) -> None:
    taken = _names_taken(admin)
    obstacles = list(_shape_obstacles(admin)) or list(_content_obstacles(admin, taken))
    obstacles += [f"the product needs the name {name}: rename yours" for name in sorted(taken - SUPERSEDED)]
    obstacles += _replica_obstacles(clickhouse)
    if obstacles:
        raise Refused("\n  ".join(["The ledger cannot be adopted yet, and nothing has changed:", *obstacles]))


@contextmanager
def taking_over(admin: Postgres, clickhouse: ClickHouse) -> Iterator[None]:
    """One transaction, around Postgres's migrations."""
    # Before CDC sees the new columns, or it would add them with types and defaults of its own.
    clickhouse.run("operations/adoption/add_columns")
    superseded = sorted(_names_taken(admin) & SUPERSEDED)
    with admin.transaction():
        _lock(admin, ["transactions", *superseded])
        admin.execute(f"CREATE SCHEMA {ASIDE}")
        for table in superseded:
            admin.execute(f"ALTER TABLE {table} SET SCHEMA {ASIDE}")
        for guard in admin.rows("operations/adoption/guards"):
            disable = sql.SQL("ALTER TABLE transactions DISABLE TRIGGER {}")
            admin.execute(disable.format(sql.Identifier(guard.name)))
        admin.run("operations/adoption/add_columns")
        yield
        admin.run("operations/adoption/take_over")


def make_room(clickhouse: ClickHouse) -> None:
    """Before ClickHouse's first migration. Views go first, so that CDC never writes through to a missing table."""
    views, tables = _in_the_way(clickhouse)
    for name in views + tables:
        if name != _aside(name):  # or an earlier attempt ended between these two statements
            clickhouse.client.command(f"RENAME TABLE finance.`{name}` TO finance.`{_aside(name)}`")
        if name in views:
            clickhouse.client.command(f"DETACH TABLE finance.`{_aside(name)}` PERMANENTLY")


def _lock(admin: Postgres, tables: list[str]) -> None:
    admin.execute(f"SET LOCAL lock_timeout = '{LOCK_WAIT_S}s'")
    try:
        admin.connection.execute(f"LOCK TABLE {', '.join(tables)}")
    except errors.LockNotAvailable:
        raise Refused(
            f"Another transaction has used the ledger for over {LOCK_WAIT_S} s. Try again when it has ended."
        ) from None


def _our_names(database: str) -> set[str]:
    return set(CREATED.findall(schema.whole(database))) - {"transactions"}


def _names_taken(admin: Postgres) -> set[str]:
    names = [*_our_names("postgres"), "schema_migrations"]
    return {row.name for row in admin.rows("operations/adoption/names_taken", names=names)}


def _in_the_way(clickhouse: ClickHouse) -> tuple[list[str], list[str]]:
    """The ledger's views and tables. A view finds its tables by name, and would go on with ours."""
    if dict(clickhouse.rows("operations/adoption/columns")).get("debit_account") != "Int64":
        return [], []
    ours, found = _our_names("clickhouse"), clickhouse.rows("operations/adoption/tables")
    views = [
        row.name
        for row in found
        if row.engine == "MaterializedView" and ours & set(re.findall(r"\bfinance\.(\w+)", row.definition))
    ]
    return views, [row.name for row in found if row.name in ours and row.name not in views]


def _aside(name: str) -> str:
    return f"{ASIDE}_{name.removeprefix(f'{ASIDE}_')}"


def _shape_obstacles(admin: Postgres) -> Iterator[str]:
    columns = dict(admin.rows("operations/adoption/adoption_columns"))
    for name, (types, _) in EXPECTED.items():
        if columns.get(name) not in types:
            yield f"transactions needs a column {name} of type {' or '.join(types)}"
    for name in sorted(columns.keys() & {*ADDED, "digest"}):
        yield f"the product needs the column name transactions.{name}: rename yours"
    for name in sorted({"currencies", "accounting_periods"} - _names_taken(admin)):
        yield f"there is no table {name}"


def _content_obstacles(admin: Postgres, taken: set[str]) -> Iterator[str]:
    tables = ["transactions", *taken & SUPERSEDED]
    required = sorted(EXPECTED.keys() - {"idempotency_key", "account_id"})
    yield from (
        row.obstacle for row in admin.rows("operations/adoption/obstacles", tables=tables, required=required)
    )
    # The first close would put it in the locked archive.
    suspects = admin.rows("operations/adoption/suspect_text", suspect=cards.SUSPECT)
    for row in [row for row in suspects if cards.has_card_number(row.words)][:CARDS_NAMED]:
        yield f"transaction {row.example} holds a card number: keep only its last four digits"


def _replica_obstacles(clickhouse: ClickHouse) -> Iterator[str]:
    tables = {row.name: row for row in clickhouse.rows("operations/adoption/tables")}
    if "transactions" not in tables:
        yield "ClickHouse has no table finance.transactions"
        return
    if "schema_migrations" in tables:
        yield "the product needs the name finance.schema_migrations in ClickHouse: rename yours"
    if replica_layout.is_wrong(clickhouse):
        yield f"finance.transactions must be {replica_layout.LAYOUT}"
    columns = dict(clickhouse.rows("operations/adoption/columns"))
    for name, (_, pattern) in (EXPECTED | ADDED).items():
        if name not in columns and name in EXPECTED:
            yield f"finance.transactions lacks {name}: CDC must copy it"
        elif name in columns and not re.fullmatch(pattern, columns[name]):
            yield f"finance.transactions cannot have {name} as {columns[name]}"
