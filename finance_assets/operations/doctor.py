"""Checks a deployment, as the service's own logins see it. It changes no row and writes nothing to the bucket."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from psycopg.conninfo import conninfo_to_dict

from finance_assets.operations.migrations import has_current_functions
from finance_assets.operations.slots import all_slots
from finance_assets.settings import Settings
from finance_assets.stores import replica, replica_layout, schema
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.clickhouse_connection import assignments, locked_settings
from finance_assets.stores.outages import explain
from finance_assets.stores.postgres import connect, is_local

OLDEST_POSTGRES, OLDEST_CLICKHOUSE = 16, (25, 8)
LINES_VIEW = "mv_journal_entries"
TRIGGER = re.compile(r"CREATE (?:OR REPLACE |CONSTRAINT )?TRIGGER (\w+)")
TABLE = re.compile(r"CREATE TABLE IF NOT EXISTS finance\.(\w+)")
CHANGES_REPLICA = re.compile(r"TABLE (IF NOT EXISTS )?finance\.transactions\b")
COLUMN = re.compile(r"^ {4}(?:ADD COLUMN IF NOT EXISTS )?(\w+) ", re.MULTILINE)


class Finding(NamedTuple):
    check: str
    status: str
    remedy: str


Findings = Iterator[Finding]


def must(check: str, holds: object, remedy: str) -> Finding:
    return Finding(check, "ok", "") if holds else Finding(check, "failed", remedy)


def should(check: str, holds: object, remedy: str) -> Finding:
    return Finding(check, "ok", "") if holds else Finding(check, "warning", remedy)


def examine(settings: Settings) -> Findings:
    """A server that refuses or fails ends only its own group of checks."""
    groups: list[tuple[str, Callable[[Settings], Findings], str]] = [
        ("PostgreSQL", _postgres, "Check FINANCE_POSTGRES_URL, and run `finance migrate`."),
        ("Standby", _standby, "Check FINANCE_POSTGRES_REPLICA_URL."),
        ("ClickHouse", _clickhouse, "Check FINANCE_CLICKHOUSE_URL and FINANCE_CA_FILE."),
        (
            "ClickHouse's grants",
            _clickhouse_grants,
            "Give its user the role finance_close: see `finance roles`.",
        ),
        ("Readers' service", _readers, "Use a service of the same warehouse, or unset the variable."),
        ("Object Lock", _bucket, "Check FINANCE_S3_*. Turn Object Lock on, or create a bucket with it."),
        ("ClickHouse's way to the bucket", _archive, "Check finance_archive, or FINANCE_CLICKHOUSE_S3_ROLE."),
    ]
    for name, group, remedy in groups:
        try:
            yield from group(settings)
        except Exception as error:
            if not (cause := explain(error)):
                raise
            yield must(name, False, f"{str(cause).splitlines()[0]} {remedy}")


def _postgres(settings: Settings) -> Findings:
    with connect(settings.postgres_url.get_secret_value()) as pg:
        server = pg.row("operations/doctor/server")
        yield must(
            "PostgreSQL's version", server.version >= OLDEST_POSTGRES, f"Upgrade to {OLDEST_POSTGRES}."
        )
        yield must("wal_level", server.wal_level == "logical", "Set wal_level = logical, and restart.")
        yield must("Durable commits", server.is_durable, "Turn fsync and synchronous_commit on.")
        yield should(
            "Retained WAL", server.bounds_wal, "Set max_slot_wal_keep_size, or a stopped CDC fills the disk."
        )
        given = conninfo_to_dict(settings.postgres_url.get_secret_value())
        host = pg.connection.info.host
        is_verified = server.has_tls and given.get("sslmode") == "verify-full"
        yield should(
            "TLS to PostgreSQL",
            is_verified or is_local(host),
            "Add sslmode=verify-full to the URLs.",
        )
        service = pg.row("operations/doctor/service")
        yield must("The service's grants", service.is_service, "Run `finance migrate` with this login's URL.")
        yield must(
            "The service's limits",
            not service.is_owner and not service.is_person,
            "Give FINANCE_POSTGRES_URL a login that owns no table, is no superuser and has no person's role.",
        )
        applied = {row.name for row in pg.rows("operations/doctor/migrations_applied")}
        is_migrated = applied == schema.migrations("postgres").keys() and has_current_functions(pg)
        yield must("PostgreSQL's migrations", is_migrated, "Run `finance migrate`.")
        off = [
            row.name
            for row in pg.rows(
                "operations/doctor/disabled_triggers", names=TRIGGER.findall(schema.whole("postgres"))
            )
        ]
        yield must("Guards", not off, f"Run ALTER TABLE ... ENABLE TRIGGER for {', '.join(off)}.")
        yield must(
            "Publication",
            pg.rows("operations/doctor/publications"),
            "Run CREATE PUBLICATION finance_cdc FOR TABLE transactions, with no filter.",
        )
        slots = all_slots(pg)
        yield must(
            "Replication slot",
            any(not slot.lost for slot in slots),
            "Start `finance cdc run`, or create or resync the mirror in your CDC.",
        )
        idle = [slot.slot for slot in slots if not slot.active]
        yield should("Slots in use", not idle, f"Start what reads {', '.join(idle)}, or drop the slot.")


def _standby(settings: Settings) -> Findings:
    if url := settings.postgres_replica_url:
        with (
            connect(url.get_secret_value()) as standby,
            connect(settings.postgres_url.get_secret_value()) as pg,
        ):
            standby.rows("core/books/currencies")  # its login must read the books
            yield should(
                "Standby",
                replica.catches_up(standby, pg),
                "It is behind, or is no physical standby, so comparisons read the primary. Check its replication.",
            )


def _clickhouse(settings: Settings) -> Findings:
    clickhouse = ClickHouse.of(settings)
    version = tuple(map(int, clickhouse.rows("operations/doctor/version")[0].version.split(".")[:2]))
    yield must(
        "ClickHouse's version", version >= OLDEST_CLICKHOUSE, "Upgrade to {}.{}.".format(*OLDEST_CLICKHOUSE)
    )
    yield should(
        "TLS to ClickHouse", _is_private(settings.clickhouse_url.get_secret_value()), "Use https://."
    )
    locked = locked_settings(clickhouse.client)
    yield should(
        "ClickHouse's settings",
        not locked,
        f"The product goes without {assignments(locked)}, which a large month may need. Put that in the "
        "user's settings profile.",
    )
    tables = {row.name: row for row in clickhouse.rows("operations/adoption/tables")}
    missing = sorted(set(TABLE.findall(schema.whole("clickhouse"))) - tables.keys())
    yield must("ClickHouse's tables", not missing, f"Run `finance migrate` for {', '.join(missing)}.")
    if not (table := tables.get("transactions")):
        return
    columns = dict(clickhouse.rows("operations/adoption/columns"))
    of_replica = [text for text in schema.migrations("clickhouse").values() if CHANGES_REPLICA.search(text)]
    wanted = COLUMN.findall("\n".join(of_replica))
    unfit = [name for name in wanted if name not in columns or "Nullable" in columns[name]]
    yield must("The CDC table's columns", not unfit, f"It needs {', '.join(unfit)}, and not as Nullable.")
    yield must("The CDC table's layout", not replica_layout.is_wrong(clickhouse), str(replica_layout.fault()))
    yield should(
        "The view that writes lines",
        LINES_VIEW in table.views,
        f"Attach finance.{LINES_VIEW}, or run `finance migrate`. Until then each close writes the lines itself.",
    )
    others = sorted(set(table.views) - {LINES_VIEW})
    yield should(
        "Other attached views",
        not others,
        f"Detach {', '.join(others)} unless you need them: they count a redelivered row twice, and can stop CDC.",
    )


def _clickhouse_grants(settings: Settings) -> Findings:
    """Goes through the motions of a close, on a partition that no ledger has."""
    clickhouse = ClickHouse.of(settings)
    clickhouse.parts()
    for table in ("journal_entries", "daily_balances"):
        with clickhouse.scratch(table, "doctor") as scratch:
            clickhouse.append(table, ("doctor", 0, "none"), scratch)
            clickhouse.replace(table, ("doctor", 0, "none"), None)
    yield must("ClickHouse's grants", True, "")
    yield should(
        "The grant to back up",
        clickhouse.client.command("CHECK GRANT BACKUP ON finance.journal_entries"),
        "`finance period finalize` needs BACKUP ON finance.journal_entries. On Cloud, ask support for it, "
        "and run the SQL of `finance roles` again.",
    )


def _readers(settings: Settings) -> Findings:
    if url := settings.clickhouse_read_url:
        yield must("Readers' service", ClickHouse.of(settings, for_reports=True).reader, "")
        yield should("TLS to the readers' service", _is_private(url.get_secret_value()), "Use https://.")


def _bucket(settings: Settings) -> Findings:
    Bucket(settings).require_object_lock()
    yield must("Object Lock", True, "")
    yield should(
        "TLS to the bucket", _is_private(settings.bucket_url), "Use https:// in FINANCE_S3_ENDPOINT."
    )


def _archive(settings: Settings) -> Findings:
    """ClickHouse must see the same object as this process. In an empty bucket, it must be able to list."""
    listed = Bucket(settings).client.list_objects_v2(Bucket=settings.s3_bucket, MaxKeys=1).get("Contents", [])
    keys = [each["Key"] for each in listed]
    found = ClickHouse.of(settings).rows("operations/doctor/find_file", file=keys[0] if keys else "doctor/*")
    yield must(
        "ClickHouse's way to the bucket",
        len(found) == len(keys),
        "It reaches another bucket. Check finance_archive, or FINANCE_CLICKHOUSE_S3_ROLE.",
    )


def _is_private(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or is_local(parts.hostname or "")
