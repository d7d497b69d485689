"""These tests kill servers, so they have a stack of their own."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import clickhouse_connect
import psycopg
import pytest
from clickhouse_connect.driver import Client

from finance_assets.local import processes, stack, supervisor
from finance_assets.local.home import Home

SHARED_BY_STACKS = ("FINANCE_CACHE", "FINANCE_CONDA_CHANNEL")


@contextmanager
def at_home(folder: Path) -> Iterator[Home]:
    """An environment that knows of no stack but the one in this folder."""
    before = dict(os.environ)
    for name in before:
        if name.startswith(("FINANCE_", "DAGSTER_")) and name not in SHARED_BY_STACKS:
            del os.environ[name]
    os.environ["FINANCE_HOME"] = str(folder)
    try:
        yield Home()
    finally:
        os.environ.clear()
        os.environ.update(before)


def eventually(condition: Callable[[], object], timeout_s: float = 30) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"not true after {timeout_s} s"
        time.sleep(0.02)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill(home: Home, *names: str) -> None:
    for name in names:
        process = processes.find(home, name)
        assert process
        if name != "supervisor" and processes.find(home, "supervisor"):
            supervisor.wake(home)  # it forgets earlier deaths, after which it would pause
        process.kill()
        eventually(lambda: not processes.lives(process))  # noqa: B023


def connect_admin() -> psycopg.Connection:
    return psycopg.connect(os.environ["FINANCE_POSTGRES_ADMIN_URL"], autocommit=True)


def connect_clickhouse(**options: object) -> Client:
    return clickhouse_connect.get_client(dsn=os.environ["FINANCE_CLICKHOUSE_URL"], **options)


def add_entity(entity: str, first_period: int) -> None:
    with connect_admin() as admin:
        admin.execute("INSERT INTO charts VALUES ('stack') ON CONFLICT DO NOTHING")
        admin.execute(
            "INSERT INTO entities (entity_id, name, tax_id, currency, timezone, chart, first_period, "
            "year_end_month, revalue, cutoff_days) "
            "VALUES (%s, '', '', 'COP', 'UTC', 'stack', %s, 12, 'monthly', 3)",
            [entity, first_period],
        )


@pytest.fixture(scope="package")
def home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Home]:
    with at_home(tmp_path_factory.mktemp("stack") / "año & it's") as home:
        try:
            stack.up(ui=False)
            add_entity("CO01", 202411)
            yield home
        finally:
            stack.down()


@pytest.fixture
def admin(home: Home) -> Iterator[psycopg.Connection]:
    with connect_admin() as connection:
        yield connection


@pytest.fixture
def client(home: Home) -> Iterator[Client]:
    with closing(connect_clickhouse(autogenerate_session_id=False)) as client:
        yield client
