"""Restores a backup into a home with no books.

It is loaded and migrated in a stack of its own, in a folder of the home. Only when that has succeeded do its Postgres
and its bucket take the place of the home's, so a restore that fails or is killed leaves the home as it was.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from finance_assets.core import log
from finance_assets.errors import Refused
from finance_assets.local import backup_file, dumps, instance, processes, programs, stack
from finance_assets.local.backup import HOME_FILES, require_embedded
from finance_assets.local.backup_file import ROLES, Manifest
from finance_assets.local.home import BUCKET, Home, State, locked, write_private
from finance_assets.local.master_secret import sync_folder
from finance_assets.operations.migrations import migrate
from finance_assets.settings import load_settings
from finance_assets.stores import schema
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.postgres import connect

DRAFT = "restoring"
MOVING_IN = "moving-in"
# Postgres is moved in last, since a home without it has no books.
RESTORED = ("bucket", "postgres")
REPLACED = ("postgres", "bucket", "clickhouse", "dagster", *HOME_FILES)
END_RUNS = """
from dagster import DagsterInstance, DagsterRunStatus as Status, RunsFilter
instance = DagsterInstance.get()
unfinished = [Status.QUEUED, Status.NOT_STARTED, Status.STARTING, Status.STARTED, Status.CANCELING]
for run in instance.get_runs(RunsFilter(statuses=unfinished)):
    instance.report_run_failed(run, "It was under way when the backup was taken.")
    instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
"""


def restore(path: Path, tell: Callable[[str], None]) -> Manifest:
    """Leaves the stack down, and ClickHouse empty."""
    home = Home()
    with _environment_kept(), backup_file.opened(path) as (archive, manifest):
        require_embedded()
        if _is_newer(manifest):
            raise Refused(f"{path} was made by a newer release ({manifest.release}). Upgrade finance-assets.")
        home.create()
        programs.install()
        with locked(home / "run/restore.lock"):
            _require_no_books(home)
            tell(f"Restoring the books as they stood at {manifest.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
            try:
                with _stack_in(home / DRAFT, home.state()) as (draft, state):
                    _load(draft, state, archive, manifest)
                stack.down()
                with locked(home / "run/up.lock"):
                    if home.state() or any((home / "bucket").iterdir()):
                        tell(f"The stack that was here had no books. It is kept in {_set_aside(home)}.")
                    _move_in(home, draft, state, manifest)
            finally:
                shutil.rmtree(home / DRAFT, ignore_errors=True)
    return manifest


def _is_newer(manifest: Manifest) -> bool:
    def numbers(release: str) -> list[int]:
        return [int(number) for number in re.findall("[0-9]+", release)[:3]]

    has_unknown_tables = not schema.migrations("postgres").keys() >= set(manifest.migrations)
    return has_unknown_tables or numbers(manifest.release) > numbers(version("finance-assets"))


def _require_no_books(home: Home) -> None:
    if (home / MOVING_IN).exists():  # what is here is half of a restore, which is set aside
        return
    if any((home / "bucket" / BUCKET).glob("*")) or ((home / "postgres").exists() and _has_entities(home)):
        raise Refused(
            f"{home.path} has books already, and a restore replaces none. Set FINANCE_HOME to an empty folder."
        )


def _has_entities(home: Home) -> bool:
    if not home.state():  # nothing can open this Postgres, so nothing shows that it is empty
        return True
    was_running = processes.find(home, "postgres")
    try:
        if not was_running:
            stack.up(ui=False)
        with connect(load_settings().postgres_url.get_secret_value()) as pg:
            return bool(pg.rows("local/restore/entities"))
    finally:
        if not was_running:
            stack.down()


@contextmanager
def _stack_in(folder: Path, earlier: State | None) -> Iterator[tuple[Home, State]]:
    """New, empty servers, with their settings in the environment. They have the passwords that the home had."""
    with _environment_kept():
        os.environ["FINANCE_HOME"] = str(folder)
        os.environ.pop("FINANCE_POSTGRES_URL", None)
        draft = Home()
        try:
            stack.down()  # those of a restore that was killed
            shutil.rmtree(folder, ignore_errors=True)
            draft.create()
            with draft.changing() as state:
                state.passwords |= earlier.passwords if earlier else {}
            stack.start_servers(draft)
            yield draft, draft.state() or state
        finally:
            stack.down()


@contextmanager
def _environment_kept() -> Iterator[None]:
    """Another stack's settings would otherwise stay in it, and pass for the user's own preferences."""
    before = dict(os.environ)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _load(draft: Home, state: State, archive: ZipFile, manifest: Manifest) -> None:
    with connect(state.postgres_url(dumps.ADMIN)) as admin:
        if (major := admin.connection.info.server_version // 10000) < manifest.postgres_major:
            raise Refused(
                f"The backup is of PostgreSQL {manifest.postgres_major}, which is newer than this machine's {major}. "
                "Set FINANCE_CACHE to an empty folder, where the latest will be installed."
            )
    dumps.load_roles(state, archive.read(ROLES).decode())
    for database in ("finance", "dagster"):
        with archive.open(backup_file.dump_of(database)) as member:
            dumps.load(state, member)
    migrate(load_settings())
    _load_objects(archive, manifest)
    _end_runs(draft, state)
    with connect(state.postgres_url(dumps.ADMIN)) as admin:
        admin.run("local/restore/analyze")
        log.act_for(admin, log.system_user())
        admin.log("backup restored", taken_at=manifest.taken_at, release=manifest.release)


def _load_objects(archive: ZipFile, manifest: Manifest) -> None:
    """Oldest version first, and each locked for as long as it was."""
    client = Bucket(load_settings()).client
    for saved in reversed(manifest.objects):
        lock = {}
        if saved.locked_until and saved.locked_until > datetime.now(UTC):
            lock = {"ObjectLockMode": "COMPLIANCE", "ObjectLockRetainUntilDate": saved.locked_until}
        with archive.open(saved.member) as member:
            client.upload_fileobj(member, saved.bucket, saved.key, ExtraArgs=lock)


def _end_runs(draft: Home, state: State) -> None:
    """Nothing carries on a run that was under way, and it would hold its month and its place in the queue for ever."""
    with connect(state.postgres_url("dagster", "dagster")) as storage:
        if not storage.value("to_regclass", "runs") or not storage.rows("local/restore/unfinished_runs"):
            return
    instance.configure(draft)
    if cause := instance.run_with_dagster(draft, state, END_RUNS):
        raise Refused(f"Could not end Dagster's unfinished runs: {cause}")


def _set_aside(home: Home) -> Path:
    """As a home of its own, since it may have logins, a chart or parties."""
    folder = home / f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S}"
    folder.mkdir(mode=0o700)
    for file in (home.state_file, home.path_file):
        if file.exists():
            shutil.copy(file, folder)
    for name in REPLACED:
        if (home / name).exists():
            (home / name).rename(folder / name)
    return folder


def _move_in(home: Home, draft: Home, loaded: State, manifest: Manifest) -> None:
    with home.changing() as state:
        state.passwords = loaded.passwords
        state.master_secret, state.preferences = manifest.master_secret, manifest.preferences
    for name in HOME_FILES:
        if name in manifest.home_files:
            write_private(home / name, manifest.home_files[name], durable=True)
    write_private(home / MOVING_IN, "", durable=True)
    for name in RESTORED:
        (draft / name).rename(home / name)
    (home / MOVING_IN).unlink()
    sync_folder(home.path)
