"""The three stores, from the `FINANCE_*` settings. None has run config, so no secret reaches the UI."""

from collections.abc import Iterator

import dagster as dg

from finance_assets.close.run import CloseRun
from finance_assets.core.books import Books
from finance_assets.defs.storage import speed_up
from finance_assets.settings import load_settings
from finance_assets.stores.bucket import Bucket
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.postgres import Postgres, connect


@dg.resource(description="The truth: transactions, periods, vouchers, approvals, charts, rates and seals.")
def postgres() -> Iterator[Postgres]:
    with connect(load_settings().postgres_url.get_secret_value()) as pg:
        yield pg


@dg.resource(description="Journal lines and balances, and all heavy arithmetic.")
def clickhouse() -> ClickHouse:
    return ClickHouse.of(load_settings())


@dg.resource(description="The legal archive and the backups, under Object Lock.")
def bucket() -> Bucket:
    return Bucket(load_settings())


@dg.resource(
    description="The three stores together.", required_resource_keys={"postgres", "clickhouse", "bucket"}
)
def books(context: dg.InitResourceContext) -> Books:
    if context.run and context.instance:
        speed_up(context.instance)
    stores = context.resources
    return Books(load_settings(), stores.postgres, stores.clickhouse, stores.bucket)


@dg.resource(
    description="What the steps of one run share: its snapshot of the books.",
    required_resource_keys={"books"},
)
def close_run(context: dg.InitResourceContext) -> CloseRun:
    return CloseRun(context.resources.books)


RESOURCES = {
    "close_run": close_run,
    "postgres": postgres,
    "clickhouse": clickhouse,
    "bucket": bucket,
    "books": books,
}
