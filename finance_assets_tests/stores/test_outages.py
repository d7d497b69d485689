"""A server's failure is one line, with no statement, parameter or address."""

import socket

import pytest
import sqlalchemy

from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.stores.outages import explain


@pytest.fixture
def dead_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_a_clickhouse_that_is_gone_is_named_without_the_request(dead_port):
    with pytest.raises(Exception, match="HTTP") as raised:
        ClickHouse(f"http://default:secret@127.0.0.1:{dead_port}").parts()
    assert str(explain(raised.value)).startswith("ClickHouse failed: it does not answer. Check")


def test_dagsters_storage_is_named_without_its_statement(dagster):
    with (
        pytest.raises(sqlalchemy.exc.DataError) as raised,
        dagster.instance.run_storage.connect() as connection,
    ):
        connection.execute(sqlalchemy.text("SELECT :amount / 0"), {"amount": 123456})
    said = str(explain(raised.value))
    assert (
        said.startswith("PostgreSQL failed: division by zero") and "123456" not in said and "\n" not in said
    )
