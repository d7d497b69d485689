"""Backs up a running stack: one snapshot of Postgres, and the bucket as that snapshot knows it.

The order makes it consistent with no pause. Dagster's history and the inbox are saved before the snapshot, so neither
takes for done what the books lack. The archive is saved after it, so every object that it refers to is there.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile

from finance_assets.core import log
from finance_assets.errors import Refused
from finance_assets.local import backup_file, dumps, master_secret, parts, processes
from finance_assets.local.backup_file import CHUNK_BYTES, MANIFEST, ROLES, Manifest, SavedObject
from finance_assets.local.environment import use_embedded_settings
from finance_assets.local.home import BUCKET, INBOX, Home, State
from finance_assets.proof.restores import SEAL_KEY
from finance_assets.seal.retention import recorded_objects
from finance_assets.settings import load_settings
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.postgres import Postgres, connect

HOME_FILES = ("pgpass", master_secret.NEXT_SECRET)


class Taken(NamedTuple):
    taken_at: datetime
    # The keys of objects that the books refer to, and that the bucket has lost.
    missing: list[str]


class _Access(NamedTuple):
    """Who may get in. It is read outside the snapshot."""

    roles: str
    master_secret: str
    home_files: dict[str, str]


def take(path: Path) -> Taken:
    home, state = _running_stack()
    bucket = Bucket(load_settings())
    with connect(state.postgres_url(dumps.ADMIN)) as admin:
        with backup_file.creating(path) as archive:
            objects = _Objects(archive, bucket)
            objects.save_inbox()
            with _member(archive, backup_file.dump_of("dagster")) as member:
                dumps.dump(state, "dagster", member, "--exclude-table-data=daemon_heartbeats")
            older_seals = {key for key, _ in bucket.versions("") if SEAL_KEY.fullmatch(key)}
            with _snapshot(home, admin) as (snapshot, access):
                taken_at = datetime.now(UTC)
                recorded = {(each.key, each.sha256) for each in recorded_objects(admin)}
                migrations = [row.name for row in admin.rows("local/backup/migrations")]
                with _member(archive, backup_file.dump_of("finance")) as member:
                    dumps.dump(state, "finance", member, f"--snapshot={snapshot}")
            objects.save_archive(seals=older_seals | {key for key, _ in recorded})
            manifest = Manifest(
                release=version("finance-assets"),
                taken_at=taken_at,
                postgres_major=admin.connection.info.server_version // 10000,
                migrations=migrations,
                had_ui=any(name in state.wanted for name in parts.UI),
                preferences=state.preferences,
                master_secret=access.master_secret,
                home_files=access.home_files,
                objects=objects.saved,
            )
            archive.writestr(ROLES, access.roles)
            archive.writestr(MANIFEST, manifest.model_dump_json())
        log.act_for(admin, log.system_user())
        admin.log("backup taken", file=str(path.absolute()))
    return Taken(taken_at, sorted(key for key, _ in recorded - objects.contents))


def require_embedded() -> None:
    if not use_embedded_settings():
        raise Refused(
            "FINANCE_POSTGRES_URL names a server outside the embedded stack, and this command is only for that stack. "
            "On your own servers, use Postgres's and the bucket's own means, as docs/runbook.md describes."
        )


def _running_stack() -> tuple[Home, State]:
    require_embedded()
    home = Home()
    state = home.state()
    if not state or not all(processes.find(home, name) for name in ("postgres", "bucket")):
        raise Refused(f"No stack is running in {home.path}. Run `finance up`, and take the backup then.")
    return home, state


@contextmanager
def _snapshot(home: Home, admin: Postgres) -> Iterator[tuple[str, _Access]]:
    """The connection reads the snapshot meanwhile. It is taken again if a login changed just as it was taken."""
    while True:
        before = _access(home)
        with admin.transaction():
            admin.run("local/backup/read_one_snapshot")
            snapshot = admin.value("pg_export_snapshot")
            if _access(home) == before:
                yield snapshot, before
                return


def _access(home: Home) -> _Access:
    with master_secret.held(home):
        state = home.state()
        assert state
        files = {name: (home / name).read_text("utf-8") for name in HOME_FILES if (home / name).exists()}
        return _Access(dumps.dump_roles(state), state.master_secret, files)


def _member(archive: ZipFile, name: str) -> IO[bytes]:
    return archive.open(name, "w", force_zip64=True)


class _Objects:
    """Copies the buckets' objects into the file."""

    def __init__(self, archive: ZipFile, bucket: Bucket) -> None:
        self.archive, self.bucket = archive, bucket
        self.saved: list[SavedObject] = []
        # The key and SHA-256 of each.
        self.contents: set[tuple[str, str]] = set()

    def save_inbox(self) -> None:
        client = self.bucket.client
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=INBOX):
            for each in page.get("Contents", []):
                with suppress(client.exceptions.NoSuchKey):  # it has just been imported
                    self._save(INBOX, each["Key"])

    def save_archive(self, seals: set[str]) -> None:
        """Any other seal was made after the snapshot, and the restored books would seem to have lost it."""
        for key, version_id in self.bucket.versions(""):
            if key in seals or not SEAL_KEY.fullmatch(key):
                self._save(BUCKET, key, VersionId=version_id)

    def _save(self, bucket: str, key: str, **which: str) -> None:
        reply = self.bucket.client.get_object(Bucket=bucket, Key=key, **which)
        name, digest = f"objects/{len(self.saved)}", hashlib.sha256()
        with _member(self.archive, name) as member:
            for chunk in reply["Body"].iter_chunks(CHUNK_BYTES):
                member.write(chunk)
                digest.update(chunk)
        locked_until = reply.get("ObjectLockRetainUntilDate")
        self.saved.append(SavedObject(member=name, bucket=bucket, key=key, locked_until=locked_until))
        self.contents.add((key, digest.hexdigest()))
