"""Prepares the Compose file's servers. It can be repeated, and must be after an entity is added."""

import hashlib
import os

from dagster import DagsterInstance

from finance_assets.core.books import open_books
from finance_assets.core.entity_register import all_entities
from finance_assets.operations import grants
from finance_assets.operations.migrations import migrate
from finance_assets.settings import Settings, load_settings
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse

USERS = {"owner": grants.OWNER, "app": grants.CLOSE, "cdc": grants.CDC}


def create_buckets(settings: Settings) -> None:
    client = Bucket(settings).client
    existing = {bucket["Name"] for bucket in client.list_buckets()["Buckets"]}
    for name, is_locked in ((settings.s3_bucket, True), (settings.s3_inbox, False)):
        if name not in existing:
            client.create_bucket(Bucket=name, ObjectLockEnabledForBucket=is_locked)


def access(entities: list[str]) -> list[str]:
    statements = list(grants.statements(entities))
    for user, role in USERS.items():
        # Hashed here, so that the server's log can never show it.
        hashed = hashlib.sha256(os.environ[f"CLICKHOUSE_{user.upper()}_PASSWORD"].encode()).hexdigest()
        statements.append(f"CREATE USER IF NOT EXISTS {user} IDENTIFIED WITH sha256_hash BY '{hashed}'")
        statements.append(f"GRANT {role.name} TO {user}")
    return statements


def main() -> None:
    settings, admin = load_settings(), ClickHouse(os.environ["CLICKHOUSE_ADMIN_URL"]).client
    create_buckets(settings)
    # Twice: the owner must exist to migrate, and the entities can be read only afterwards.
    for statement in access([]):
        admin.command(statement)
    migrate(settings)
    with open_books(settings) as books:
        for statement in access([entity.entity_id for entity in all_entities(books)]):
            admin.command(statement)
    # Dagster creates its tables on first use, and processes that do so at once can collide.
    with DagsterInstance.get() as instance:
        instance.get_runs(limit=1)


if __name__ == "__main__":
    main()
