"""Streams the embedded cluster's databases and roles out and in, with PostgreSQL's own programs."""

import io
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from finance_assets.errors import Refused
from finance_assets.local import cluster
from finance_assets.local.home import HOST, LOGINS, State
from finance_assets.local.programs import program
from finance_assets.stores.postgres import connect

CHUNK_BYTES = 1 << 20
ADMIN = "finance_admin"
# Each stack has its own passwords for its own logins. The rest is for psql, and differs in every dump.
NOT_KEPT = re.compile(rf"^((CREATE|ALTER) ROLE ({'|'.join(LOGINS)})(;| WITH )|\\(un)?restrict |--).*\n", re.M)
CREATE_ROLE = re.compile(r'^CREATE ROLE "?(.*?)"?;$', re.M)


def dump(state: State, database: str, into: IO[bytes], *options: str) -> None:
    _read(state, into, "pg_dump", "--format=custom", "--compress=zstd:1", *options, database)


def dump_roles(state: State) -> str:
    """As statements, with their memberships and the hashes of their passwords."""
    text = io.BytesIO()
    _read(state, text, "pg_dumpall", "--roles-only", "--encoding=UTF8")
    return NOT_KEPT.sub("", text.getvalue().decode())


def load_roles(state: State, statements: str) -> None:
    with connect(state.postgres_url(ADMIN)) as admin:
        existing = {row.rolname for row in admin.rows("local/dumps/roles")}
        admin.execute(CREATE_ROLE.sub(lambda found: "" if found[1] in existing else found[0], statements))


def load(state: State, source: IO[bytes]) -> None:
    """Replaces the database that the dump was made of."""
    options = ("--clean", "--create", "--exit-on-error", "--dbname=postgres")
    with _running(state, "pg_restore", *options) as process:
        assert process.stdin
        with suppress(BrokenPipeError), process.stdin:  # its status says why it stopped reading
            shutil.copyfileobj(source, process.stdin, CHUNK_BYTES)


def _read(state: State, into: IO[bytes], name: str, *arguments: str) -> None:
    with _running(state, name, *arguments) as process:
        assert process.stdout
        shutil.copyfileobj(process.stdout, into, CHUNK_BYTES)


@contextmanager
def _running(state: State, name: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    login = {
        "PGHOST": HOST,
        "PGPORT": str(state.ports["postgres"]),
        "PGUSER": ADMIN,
        "PGPASSWORD": state.passwords[ADMIN],
    }
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(
            [program(name), "--no-password", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=cluster.ENVIRONMENT | login,
        ) as process:
            try:
                yield process
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            errors.seek(0)
            cause = errors.readline().decode(errors="replace").strip()  # later lines may quote a row
            raise Refused(cause or f"{name} ended with status {process.returncode}.")
