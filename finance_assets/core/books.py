"""What every function of the ledger is handed: the three stores, for the length of one piece of work."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from finance_assets.core import money
from finance_assets.core.checks import Check
from finance_assets.core.tables import Record, Table, readable_row
from finance_assets.core.voucher import Voucher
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
    # Offered each generated voucher that would wait; true if a person then approved it.
    ask_approval: Callable[[Voucher], bool] = lambda voucher: False
    checks: list[Check] = field(default_factory=list)
    # The faults that were found and mended, until somebody has been told.
    repairs: list[Check] = field(default_factory=list)
    # Answers that cannot change, because each key holds the digests of the lines that were read.
    answers: dict[Any, Any] = field(default_factory=dict)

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
