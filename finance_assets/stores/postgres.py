"""PostgreSQL, the source of truth."""

import json
import os
import random
import secrets
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import psycopg
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import namedtuple_row
from psycopg.types.json import Jsonb, JsonbDumper

from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy, from_json, verbatim
from finance_assets.stores.sql import statement

LOCK_TIMEOUT_MIN = 30
LOCK_TIMED_OUT = Message(
    "Another process has held these books for {minutes} minutes. Try again later.", minutes=LOCK_TIMEOUT_MIN
)
LOCK_POLL_S = 0.2
COPY_CHUNK_BYTES = 1 << 20
ROWS_PER_FETCH = 5_000
T = TypeVar("T")


class _JsonDumper(JsonbDumper):
    """Decimals, dates and ids travel as text, which Postgres reads back exactly."""

    def dump(self, value: object) -> bytes:
        return json.dumps(value.obj if isinstance(value, Jsonb) else value, default=str).encode()


class _Rivals(NamedTuple):
    sharing: int
    exclusive: int


class Interrupted(Exception):
    """Nobody waits for this connection's work any more."""


class Postgres:
    """One connection in autocommit. Statements are named as in `sql/`."""

    # Wraps a list that is to travel as one JSON value; bare, it would be an array.
    json = Jsonb

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self.transaction = connection.transaction
        self.close = connection.close
        self._is_interrupted, self._locks_held = False, 0

    def __enter__(self) -> "Postgres":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def interrupt(self) -> None:
        """From another thread. Work under a `lock` is finished first, since others wait for its result."""
        self._is_interrupted = True
        if not self._locks_held:
            self.connection.cancel_safe(timeout=5)

    def require_wanted(self) -> None:
        if self._is_interrupted and not self._locks_held:
            raise Interrupted

    def execute(self, query: Any, params: Any = None) -> psycopg.Cursor[Any]:
        self.require_wanted()
        with _refusals():
            return self.connection.execute(query, params)

    def run(self, name: str, /, **params: object) -> int:
        return self.execute(statement(name, "postgres"), params).rowcount

    def rows(self, name: str, /, **params: object) -> list[Any]:
        return self.execute(statement(name, "postgres"), params).fetchall()

    def records(self, kind: Callable[..., T], name: str, /, **params: object) -> list[T]:
        """The statement's columns are the record's fields, by name."""
        return [kind(**row._asdict()) for row in self.rows(name, **params)]

    def batches(self, name: str, /, **params: object) -> Generator[list[Any], None, None]:
        """For any number of rows. They wait in the server, so the connection is free between batches."""
        self.require_wanted()
        with _refusals(), self.connection.cursor(f"rows_{secrets.token_hex(8)}", withhold=True) as cursor:
            cursor.execute(statement(name, "postgres"), params)
            while some := cursor.fetchmany(ROWS_PER_FETCH):
                yield some

    def row(self, name: str, /, **params: object) -> Any:
        return self.execute(statement(name, "postgres"), params).fetchone()

    def call(self, function: str, *arguments: object) -> list[Any]:
        placeholders = sql.SQL(", ").join(sql.Placeholder() * len(arguments))
        query = sql.SQL("SELECT * FROM {}({})").format(sql.Identifier(function), placeholders)
        return self.execute(query, arguments).fetchall()

    def value(self, function: str, *arguments: object) -> Any:
        return self.call(function, *arguments)[0][0]

    def copy_in(self, table: str, columns: Iterable[str], csv: bytes | memoryview) -> None:
        query = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
            sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns))
        )
        with _refusals(), self.connection.cursor().copy(query) as copy:
            copy.write(csv)

    def copy_out(self, name: str, /, **params: object) -> Iterator[bytes]:
        with self.connection.cursor().copy(statement(name, "postgres"), params) as copy:
            chunk = bytearray()
            for row in copy:
                chunk += row
                if len(chunk) >= COPY_CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
            if chunk:
                yield bytes(chunk)

    @contextmanager
    def lock(self, key: str, *, shared: bool = False) -> Iterator[None]:
        """A lock that Postgres releases if this process dies, and that no reader can hold up.

        Any login can take any advisory lock, so none is ever waited for. A session makes a claim that
        others can see, and has the lock once it sees no rival's. Of two that claim at once, at least one
        sees the other, and withdraws.
        """
        started = time.monotonic()

        def pause() -> None:
            waited_s = time.monotonic() - started
            if waited_s > 60 * LOCK_TIMEOUT_MIN:
                raise Refused(LOCK_TIMED_OUT)
            time.sleep(random.uniform(0, min(0.005 + waited_s / 5, LOCK_POLL_S)))

        while True:
            with self._claim(key, shared):
                rivals = self._rivals(key)
                # The claim stands while sharers finish, so that a stream of them cannot starve it.
                while rivals.sharing and not rivals.exclusive and not shared:
                    pause()
                    rivals = self._rivals(key)
                if not rivals.exclusive:
                    self._locks_held += 1
                    try:
                        yield
                    finally:
                        self._locks_held -= 1
                    return
            pause()

    def is_locked(self, key: str) -> bool:
        return any(self._rivals(key))

    @contextmanager
    def _claim(self, key: str, shared: bool) -> Iterator[None]:
        """An advisory lock on the key and a random number, which nobody can have taken beforehand."""
        call = f"{'_shared' if shared else ''}(hashtext(%s), %s::integer)"
        claim = [key, secrets.randbits(31)]
        while not self.execute(f"SELECT 1 WHERE pg_try_advisory_lock{call}", claim).rowcount:
            claim = [key, secrets.randbits(31)]
        try:
            yield
        finally:
            if not self.connection.broken:
                self.connection.execute(f"SELECT pg_advisory_unlock{call}", claim)

    def _rivals(self, key: str) -> _Rivals:
        self.execute("SELECT pg_stat_clear_snapshot()")  # a transaction keeps its first list of sessions
        return self.records(_Rivals, "stores/postgres/rival_claims", key=key)[0]

    def log(self, action: str, entity: str | None = None, period: int | None = None, **detail: object) -> int:
        return int(
            self.row("stores/postgres/log", action=action, entity=entity, period=period, detail=detail).log_id
        )


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except errors.RaiseException as error:
        detail = error.diag.message_detail or ""
        is_data = detail.startswith('{"text"')  # raised by `refuse`
        raise Refused(
            from_json(json.loads(detail)) if is_data else verbatim(str(error.diag.message_primary))
        ) from error
    except errors.InsufficientPrivilege as error:
        raise Refused(
            "This login's roles do not allow that ({cause}).", cause=error.diag.message_primary
        ) from error
    except (errors.UndefinedTable, errors.UndefinedFunction) as error:
        migrate = Remedy("Run `finance migrate`.", desk="Ask an engineer to migrate the database.")
        raise Refused("Postgres says: {cause}.", cause=error.diag.message_primary, remedy=migrate) from error
    except errors.LockNotAvailable as error:
        raise Refused(LOCK_TIMED_OUT) from error


def is_local(host: str) -> bool:
    return host in ("", "localhost", "127.0.0.1", "::1") or host.startswith("/")


def secured(url: str) -> str:
    """To another machine, libpq would fall back on plain text. Here that has to be asked for."""
    given = conninfo_to_dict(url)
    host = str(given.get("hostaddr") or given.get("host") or os.environ.get("PGHOST", ""))
    is_settled = is_local(host) or "sslmode" in given or "PGSSLMODE" in os.environ
    return url if is_settled else make_conninfo(url, sslmode="require")


def connect(url: str) -> Postgres:
    try:
        connection = psycopg.connect(
            secured(url), autocommit=True, row_factory=namedtuple_row, connect_timeout=10
        )
    except psycopg.ProgrammingError:
        # libpq's message would quote the URL, password included.
        raise Refused(
            "The Postgres URL is not valid. It reads postgresql://user:password@host:port/db."
        ) from None
    connection.adapters.register_dumper(dict, _JsonDumper)
    connection.adapters.register_dumper(Jsonb, _JsonDumper)
    connection.execute(
        f"SET lock_timeout = '{LOCK_TIMEOUT_MIN}min'; SET timezone = 'UTC'; SET datestyle = 'ISO'; "
        "SET jit = off; SET client_encoding = 'UTF8'; SET default_transaction_isolation = 'read committed'; "
        "SET cursor_tuple_fraction = 1"  # a cursor is read to its end
    )
    return Postgres(connection)
