"""Brings both databases up to the numbered files in `sql/schema`."""

from collections.abc import Callable, Iterator

from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from finance_assets import currencies
from finance_assets.errors import Refused
from finance_assets.settings import Settings
from finance_assets.stores import adoption
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect
from finance_assets.stores.sql import SQL, expand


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
            applied = _adopt(admin, clickhouse, dry_run, tell)
        else:
            applied = _migrate_postgres(admin, dry_run)
        if not dry_run:
            _add_currencies(admin)
            service = conninfo_to_dict(settings.postgres_url.get_secret_value()).get("user")
            if not service:
                raise Refused("FINANCE_POSTGRES_URL must name the service's login.")
            admin.execute(sql.SQL("GRANT finance_service TO {}").format(sql.Identifier(str(service))))
        return applied + migrate_clickhouse(clickhouse, dry_run)


def migrate_clickhouse(clickhouse: ClickHouse, dry_run: bool = False) -> list[str]:
    """Each file is one statement that can be repeated, since ClickHouse has no transactional DDL."""
    tables = {row.name for row in clickhouse.rows("storage/tables_named", prefix="")}
    done = set()
    if "schema_migrations" in tables:
        done = {row.name for row in clickhouse.rows("setup/migrations_applied")}
    pending = list(_pending("clickhouse", done))
    if not dry_run:
        if "schema_migrations" not in tables:
            adoption.make_room(clickhouse)
        clickhouse.run("setup/create_database")
        clickhouse.run("setup/create_migrations_table")
        # All of them, so that a table which was dropped by hand comes back.
        for name, text in _pending("clickhouse", set()):
            clickhouse.client.command(expand(text, "ch", {}))
            if name not in done:
                clickhouse.run("setup/record_migration", name=name)
    return [f"clickhouse/{name}" for name, _ in pending]


def _adopt(admin: Postgres, clickhouse: ClickHouse, dry_run: bool, tell: Callable[[str], None]) -> list[str]:
    """A dry run only reads: a rehearsal would block payments for as long as the real thing."""
    for line in adoption.changes(admin, clickhouse):
        tell(line)
    if dry_run:
        for line in adoption.rows_at_fault(admin):
            tell(line)
    adoption.require_no_obstacle(admin, clickhouse)
    if dry_run:
        return [f"postgres/{name}" for name, _ in _pending("postgres", set())]
    with adoption.taking_over(admin, clickhouse):
        return _migrate_postgres(admin, dry_run=False)


def _migrate_postgres(admin: Postgres, dry_run: bool) -> list[str]:
    with admin.transaction(force_rollback=dry_run):
        admin.run("setup/create_migrations_table")
        pending = list(_pending("postgres", {row.name for row in admin.rows("setup/migrations_applied")}))
        for name, text in pending:
            admin.execute(expand(text, "pg", {}))
            admin.run("setup/record_migration", name=name)
    return [f"postgres/{name}" for name, _ in pending]


def _pending(database: str, done: set[str]) -> Iterator[tuple[str, str]]:
    files = {file.name: file for file in SQL.joinpath(f"schema/{database}").iterdir()}
    if unknown := done - files.keys():
        raise Refused(f"{database} was migrated by a newer release ({min(unknown)}). Upgrade finance-assets.")
    for name in sorted(files.keys() - done):
        yield name, files[name].read_text(encoding="utf-8")


def _add_currencies(admin: Postgres) -> None:
    known = currencies.minor_units()
    admin.run("setup/add_currencies", codes=list(known), minor_units=list(known.values()))
