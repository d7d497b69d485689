"""The connections to the three stores, which every function of the ledger is handed. They keep nothing of a run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from finance_assets.core import money
from finance_assets.core.checks import Check
from finance_assets.core.patience import Patience
from finance_assets.core.tables import Record, Table, readable_row
from finance_assets.settings import Settings
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect


@dataclass
class Books:
    settings: Settings
    pg: Postgres
    clickhouse: ClickHouse
    bucket: Bucket
    # Told of each control's result, and of each repair.
    on_check: Callable[[Check], None] = lambda check: None
    # The own connection of the person for whom the service works, if it works for one.
    person: Postgres | None = None
    # Given where somebody waits for a page, and would rather have the last good figures than wait for CDC.
    patience: Patience | None = None

    @property
    def asker(self) -> Postgres:
        """Finds and lists what was asked for by name or id, so that Postgres keeps a person to their entities."""
        return self.person or self.pg

    def require_all_entities(self) -> None:
        """Before the service changes, for a person, what entities share."""
        if self.person:
            self.person.call("require_all_entities")

    def also_telling(self, listener: Callable[[Check], None]) -> "Books":
        """The same connections, with one more listener."""

        def tell_both(check: Check) -> None:
            self.on_check(check)
            listener(check)

        return replace(self, on_check=tell_both)

    @cached_property
    def minor_units(self) -> dict[str, int]:
        return dict(self.pg.rows("core/books/currencies"))

    def major(self, minor: int | Decimal, currency: str) -> Decimal:
        return money.major(minor, self.minor_units.get(currency, 0))

    def readable(self, records: Iterable[Record | Mapping[str, object]], functional: str) -> Table:
        return [readable_row(record, functional, self.major) for record in records]

    def log_in(self, person: str, password: str | None = None) -> Postgres:
        """A person's own connection. Without a password, it comes from libpq's usual places."""
        server = conninfo_to_dict(self.settings.postgres_url.get_secret_value())
        return connect(make_conninfo("", **server | {"user": person.lower(), "password": password}))


@contextmanager
def open_books(settings: Settings, *, for_reports: bool = False) -> Iterator[Books]:
    with connect(settings.postgres_url.get_secret_value()) as pg:
        yield Books(settings, pg, ClickHouse.of(settings, for_reports=for_reports), Bucket(settings))
