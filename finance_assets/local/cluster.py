"""Creates and configures the embedded PostgreSQL cluster."""

import os
import pwd
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from finance_assets.errors import Refused
from finance_assets.local import processes
from finance_assets.local.home import HOST, Home, State
from finance_assets.local.programs import cache, program

ENVIRONMENT = {"LC_ALL": "C", "TZ": "UTC"}

ACCESS = f"""\
host all     finance_admin {HOST}/32 scram-sha-256
host dagster dagster       {HOST}/32 scram-sha-256
host all     dagster       {HOST}/32 reject
host finance all           {HOST}/32 scram-sha-256
"""

# One statement to a line. Stretching adds nothing to 160 random bits, and Dagster connects for every event.
SETUP = """\
SET scram_iterations = 1
ALTER ROLE finance_admin PASSWORD '{finance_admin}'
CREATE ROLE finance_app LOGIN PASSWORD '{finance_app}'
CREATE ROLE finance_cdc LOGIN REPLICATION PASSWORD '{finance_cdc}'
CREATE ROLE dagster LOGIN PASSWORD '{dagster}'
CREATE DATABASE finance STRATEGY file_copy
CREATE DATABASE dagster OWNER dagster STRATEGY file_copy
REVOKE ALL ON DATABASE dagster FROM PUBLIC
ALTER DATABASE dagster SET synchronous_commit = off
"""


def create(home: Home, state: State) -> None:
    """Builds the cluster aside, so that an interrupted first start leaves nothing half made."""
    if (home / "postgres").exists():
        return
    draft = home / "postgres.new"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    if os.geteuid() == 0:
        account = _unprivileged_account()
        os.chown(draft, account.pw_uid, account.pw_gid)
    _run(draft, "initdb", "-U", "finance_admin", "-E", "UTF8", "--locale=C", "--auth=reject", "--no-sync")
    (draft / "pg_hba.conf").write_text(ACCESS)
    with (draft / "postgresql.conf").open("a") as file:
        file.write("max_slot_wal_keep_size = 64GB\n")  # here, so that ALTER SYSTEM can fit it to the disk
    options = _flags({"exit_on_error": "on", "log_min_error_statement": "panic", "fsync": "off"})
    _run(draft, "postgres", "--single", *options, "postgres", script=SETUP.format(**state.passwords))
    _run(draft, "initdb", "--sync-only")
    draft.rename(home / "postgres")


def command(state: State) -> list[str]:
    memory_mb = _memory_bytes() >> 20
    settings = {
        "listen_addresses": HOST,
        "port": state.ports["postgres"],
        "unix_socket_directories": "",
        "timezone": "UTC",
        "log_timezone": "UTC",
        "jit": "off",
        "log_checkpoints": "off",
        "log_min_error_statement": "panic",  # a failed statement may hold a password
        "wal_level": "logical",
        "wal_writer_delay": "10ms",  # CDC cannot confirm a record until all of it is flushed
        # Random keys touch every index page between checkpoints: keep the pages in memory and the
        # checkpoints rare. Buffers take memory only once used, so idle stacks stay small.
        "shared_buffers": f"{min(max(memory_mb // 6, 128), 4096)}MB",
        "max_wal_size": "8GB",
        "checkpoint_timeout": "30min",
        "wal_compression": "lz4",
        "effective_cache_size": f"{memory_mb // 2}MB",
        "maintenance_work_mem": f"{min(max(memory_mb // 32, 64), 1024)}MB",
        "logical_decoding_work_mem": f"{min(max(memory_mb // 64, 64), 256)}MB",
        "autovacuum_naptime": "10s",  # so that vacuum is over before the close that follows an import
        "work_mem": "32MB",
        "random_page_cost": 1.1,
    }
    return [program("postgres"), *_flags(settings)]


def launch_options(folder: Path) -> dict[str, Any]:
    """How to start a Postgres program on this data folder, as keywords of `subprocess.Popen`."""
    if os.geteuid() != 0:
        return {"cwd": folder, "env": ENVIRONMENT | {"PGDATA": str(folder)}}
    # Postgres refuses root, and its account may not enter the folders above its data. It needs none of
    # them if it is started inside the folder and names it as its working directory.
    owner = folder.stat()
    return {
        "cwd": folder,
        "env": ENVIRONMENT | {"PGDATA": "/proc/self/cwd" if sys.platform == "linux" else str(folder)},
        "user": owner.st_uid,
        "group": owner.st_gid,
        "extra_groups": [],
    }


def backends(home: Home) -> list[psutil.Process]:
    folder = str(home / "postgres")
    return processes.own(lambda process: process.name() == "postgres" and process.cwd() == folder)


def _run(folder: Path, name: str, *arguments: str, script: str = "") -> None:
    try:
        done = subprocess.run(
            [program(name), *arguments],
            input=script,
            capture_output=True,
            text=True,
            **launch_options(folder),
        )
    except OSError as error:
        raise Refused(
            f"Cannot run {program(name)}: {error.strerror}. Set FINANCE_CACHE to a folder that every account "
            f"can read, or delete {cache()} to install the programs again."
        ) from None
    if done.returncode:
        raise Refused(f"Could not create the PostgreSQL cluster in {folder.parent}: {done.stderr.strip()}")


def _flags(settings: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in settings.items()]


def _unprivileged_account() -> pwd.struct_passwd:
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Refused("PostgreSQL does not run as root. Create an account `postgres`, or run as another user.")


def _memory_bytes() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container's limit, where there is one
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total
