"""Brings both databases up to the files in `sql/schema`."""

from collections.abc import Callable

from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from finance_assets import currencies
from finance_assets.errors import Refused
from finance_assets.operations import adoption
from finance_assets.settings import Settings
from finance_assets.stores import schema
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect


def connect_as_admin(settings: Settings) -> Postgres:
    if settings.postgres_admin_url is None:
        raise Refused("This needs the login that owns the schema: set FINANCE_POSTGRES_ADMIN_URL.")
    return connect(settings.postgres_admin_url.get_secret_value())


def migrate(
    settings: Settings, dry_run: bool = False, tell: Callable[[str], None] = lambda line: None
) -> list[str]:
    """Apply what is missing, and name it. `tell` hears what adopting an existing ledger involves."""
    clickhouse = ClickHouse.of(settings)
    with connect_as_admin(settings) as admin, admin.lock("migrate"):
        if adoption.is_due(admin):
            applied = _adopt(admin, clickhouse, dry_run, tell) + migrate_clickhouse(clickhouse, dry_run)
        else:
            # ClickHouse first, so that a new column is there before CDC sends it.
            applied = migrate_clickhouse(clickhouse, dry_run) + _migrate_postgres(admin, dry_run)
        if not dry_run:
            _add_currencies(admin)
            service = conninfo_to_dict(settings.postgres_url.get_secret_value()).get("user")
            if not service:
                raise Refused("FINANCE_POSTGRES_URL must name the service's login.")
            admin.execute(sql.SQL("GRANT finance_service TO {}").format(sql.Identifier(str(service))))
        return applied


def migrate_clickhouse(clickhouse: ClickHouse, dry_run: bool = False) -> list[str]:
    """Each file is one statement that can be repeated, since ClickHouse has no transactional DDL."""
    tables = {row.name for row in clickhouse.rows("stores/clickhouse/tables_named", prefix="")}
    done = set()
    if "schema_migrations" in tables:
        done = {row.name for row in clickhouse.rows("operations/doctor/migrations_applied")}
    pending = _pending("clickhouse", done)
    if not dry_run:
        if "schema_migrations" not in tables:
            adoption.make_room(clickhouse)
        clickhouse.run("operations/migrations/create_database")
        clickhouse.run("operations/migrations/create_migrations_table")
        # All of them, so that a table which was dropped by hand comes back.
        for name, text in schema.migrations("clickhouse").items():
            clickhouse.client.command(text)
            if name in pending:
                clickhouse.run("operations/migrations/record_migration", name=name)
        for text in schema.views():
            clickhouse.client.command(text)
    return [f"clickhouse/{name}" for name in pending]


def _adopt(admin: Postgres, clickhouse: ClickHouse, dry_run: bool, tell: Callable[[str], None]) -> list[str]:
    """A dry run only reads: a rehearsal would block payments for as long as the real thing."""
    for line in adoption.changes(admin, clickhouse):
        tell(line)
    if dry_run:
        for line in adoption.rows_at_fault(admin):
            tell(line)
    adoption.require_no_obstacle(admin, clickhouse)
    if dry_run:
        return [f"postgres/{name}" for name in schema.migrations("postgres")]
    with adoption.taking_over(admin, clickhouse):
        return _migrate_postgres(admin, dry_run=False)


def _migrate_postgres(admin: Postgres, dry_run: bool) -> list[str]:
    with admin.transaction(force_rollback=dry_run):
        admin.run("operations/migrations/create_migrations_table")
        pending = _pending(
            "postgres", {row.name for row in admin.rows("operations/doctor/migrations_applied")}
        )
        for name, text in pending.items():
            admin.execute(text)
            admin.run("operations/migrations/record_migration", name=name)
        applied = list(pending)
        # Also after any migration: a function that selects a whole row must learn of a new column.
        if pending or not has_current_functions(admin):
            for text in schema.functions():
                admin.execute(text)
            admin.run("operations/migrations/record_functions", sha256=schema.functions_sha256())
            applied.append("functions")
    return [f"postgres/{name}" for name in applied]


def has_current_functions(pg: Postgres) -> bool:
    return pg.rows("operations/migrations/functions_applied") == [(schema.functions_sha256(),)]


def _pending(database: str, done: set[str]) -> dict[str, str]:
    known = schema.migrations(database)
    if unknown := done - known.keys():
        raise Refused(f"{database} was migrated by a newer release ({min(unknown)}). Upgrade finance-assets.")
    return {name: text for name, text in known.items() if name not in done}


def _add_currencies(admin: Postgres) -> None:
    known = currencies.minor_units()
    admin.run("operations/migrations/add_currencies", codes=list(known), minor_units=list(known.values()))
