"""The three stores, from the `FINANCE_*` settings. None has a field, so no secret reaches the UI."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from finance_assets.close.run import CloseRun
from finance_assets.core import log
from finance_assets.core.books import Books
from finance_assets.defs import tags
from finance_assets.defs.private import speed_up
from finance_assets.settings import load_settings
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect


class PostgresResource(dg.ConfigurableResource):
    """The truth: transactions, periods, vouchers, approvals, charts, rates and seals."""

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Postgres]:
        with connect(load_settings().postgres_url.get_secret_value()) as pg:
            if context.run and (author := context.run.tags.get(tags.LAUNCHED_BY)):
                log.act_for(pg, author)
            yield pg


class ClickHouseResource(dg.ConfigurableResource):
    """Journal lines and balances, and all heavy arithmetic."""

    def create_resource(self, context: dg.InitResourceContext) -> ClickHouse:
        return ClickHouse.of(load_settings())


class BucketResource(dg.ConfigurableResource):
    """The legal archive and the backups, under Object Lock."""

    def create_resource(self, context: dg.InitResourceContext) -> Bucket:
        return Bucket(load_settings())


class BooksResource(dg.ConfigurableResource):
    """The three stores together."""

    postgres: dg.ResourceDependency[Postgres]
    clickhouse: dg.ResourceDependency[ClickHouse]
    bucket: dg.ResourceDependency[Bucket]

    def create_resource(self, context: dg.InitResourceContext) -> Books:
        if context.run and context.instance:
            speed_up(context.instance)
        return Books(load_settings(), self.postgres, self.clickhouse, self.bucket)


class CloseRunResource(dg.ConfigurableResource):
    """What the steps of one run share: its snapshot of the books, and its controls' results."""

    books: dg.ResourceDependency[Books]

    def create_resource(self, context: dg.InitResourceContext) -> CloseRun:
        return CloseRun(self.books)


def _resources() -> dict[str, object]:
    stores: dict[str, Any] = {
        "postgres": PostgresResource(),
        "clickhouse": ClickHouseResource(),
        "bucket": BucketResource(),
    }
    books: Any = BooksResource(**stores)
    return {**stores, "books": books, "close_run": CloseRunResource(books=books)}


RESOURCES = _resources()
