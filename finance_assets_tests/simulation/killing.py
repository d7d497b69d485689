"""A process that can be killed between any two of its writes, with the real servers behind it.

As after `kill -9`, its connections to Postgres drop, and nothing that it tries afterwards reaches a
store: its clean-up code runs, but cannot write.
"""

import re
from contextlib import contextmanager, suppress
from functools import partial

from psycopg.pq import TransactionStatus

from finance_assets.core.books import Books
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect
from finance_assets_tests.driver import Ledger

CHANGES_ROWS = re.compile(r"\b(INSERT INTO|UPDATE|DELETE FROM) \w+")
VOLATILE = "SELECT proname FROM pg_proc WHERE provolatile = 'v' AND pronamespace = 'public'::regnamespace"


class Killed(BaseException):
    """Not an `Exception`, so that no handler of the product takes it for a failure."""


class _Tapped:
    """Passes each call on to a driver, after telling `before` of it."""

    def __init__(self, driver, before):
        self._driver, self._before = driver, before

    def __getattr__(self, name):
        found = getattr(self._driver, name)
        return partial(self._call, name, found) if callable(found) and name != "close" else found

    def _call(self, name, method, *arguments, **options):
        self._before(name, *arguments[:1])
        return method(*arguments, **options)


class Process:
    """`ledger` works on the same books with connections of its own; `writes` lists what it has written.

    `before_write` is handed the process and the coming write, which starts with the name of its store.
    """

    def __init__(self, parent, before_write=lambda process, write: None):
        self.writes, self.is_dead = [], False
        self._before_write, self._connections = before_write, []
        self._writing_functions = {name for (name,) in parent.sql(VOLATILE)}
        settings = parent.books.settings
        clickhouse, bucket = ClickHouse(""), Bucket(settings)
        clickhouse.client = _Tapped(parent.books.clickhouse.client, self._on_clickhouse)
        bucket.client = _Tapped(parent.books.bucket.client, self._on_bucket)
        books = Books(
            settings, self._tap(connect(settings.postgres_url.get_secret_value())), clickhouse, bucket
        )
        books.log_in = lambda person: self._tap(parent.books.log_in(person))
        self.ledger = Ledger(books, parent.folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for connection in self._connections:
            connection.close()

    @property
    def is_in_transaction(self):
        return any(each.info.transaction_status == TransactionStatus.INTRANS for each in self._connections)

    def kill(self):
        self.is_dead = True
        self.__exit__()
        raise Killed

    def _call(self, write):
        if self.is_dead:
            raise Killed
        if write:
            self._before_write(self, write)
            self.writes.append(write)

    def _tap(self, pg):
        @contextmanager
        def transaction(**options):
            self._call(None)
            with pg.transaction(**options) as begun:
                yield begun
                self._call("postgres COMMIT")

        self._connections.append(pg.connection)
        tapped = Postgres(_Tapped(pg.connection, self._on_postgres))
        tapped.transaction = transaction
        return tapped

    def _on_postgres(self, method, query=""):
        text = query if isinstance(query, str) else query.as_string()
        called = self._writing_functions.intersection(re.findall(r'(\w+)"?\(', text))
        change = CHANGES_ROWS.search(text)
        self._call((change or called) and f"postgres {change[0] if change else min(called)}")

    def _on_clickhouse(self, method, text=""):
        is_write = method in ("command", "raw_insert")
        self._call(is_write and f"clickhouse {' '.join(re.sub(r'_[0-9a-f_]{20,}', '', text).split()[:5])}")

    def _on_bucket(self, method, *_):
        self._call(method.startswith(("put_", "delete_")) and f"bucket {method}")


def run_killed(parent, boundary, work):
    """Hand a ledger to `work`, and kill it when it has made that many writes. Returns the dead process."""

    def before_write(process, write):
        if len(process.writes) == boundary:
            process.kill()

    with Process(parent, before_write) as process, suppress(Killed):
        work(process.ledger)
    return process
