"""chDB's HTTP front, through unmodified clickhouse-connect and through plain HTTP."""

import http.client
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pyarrow as pa
import pytest
from clickhouse_connect.driver.exceptions import DatabaseError

from finance_assets.local import processes
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets_tests.local.conftest import connect_clickhouse, eventually

AWKWARD = [
    "",
    " ",
    "it's",
    "a\\b",
    "\\N",
    "tab\there",
    "line\nbreak",
    "ñ€😀",
    "a&b=c+d%20",
    "; FORMAT CSV --",
]


@pytest.fixture
def table(client):
    name = f"default.t_{uuid.uuid4().hex}"
    client.command(f"CREATE TABLE {name} (n Int64, s String) ENGINE = MergeTree ORDER BY n")
    yield name
    client.command(f"DROP TABLE {name}")


def dial():
    url = urlsplit(os.environ["FINANCE_CLICKHOUSE_URL"])
    login = {"X-ClickHouse-User": url.username, "X-ClickHouse-Key": url.password}
    return http.client.HTTPConnection(url.hostname, url.port, timeout=30), login


def post(sql, **headers):
    connection, login = dial()
    with closing(connection):
        connection.request("POST", "/", sql.encode(), login | headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 1, 'a'", "1\ta\n"),
        ("SELECT 1 WHERE 0", ""),
        ("SELECT 1; -- done", "1\n"),
        ("SELECT 'x FORMAT CSV'", "x FORMAT CSV\n"),
        ("SELECT 1 AS format ORDER BY format DESC", "1\n"),
        ("SELECT 1 AS a FORMAT CSVWithNames;", '"a"\n1\n'),
        ("SELECT 1, 2 FORMAT CSV SETTINGS format_csv_delimiter = '|'", "1|2\n"),
        ("SELECT 1, 2 SETTINGS format_csv_delimiter = '|' FORMAT CSV", "1|2\n"),
        ("/* it's */ WITH 1 AS a SELECT a UNION ALL SELECT 1", "1\n1\n"),
        ("SHOW DATABASES LIKE 'finance'", "finance\n"),
        ("EXISTS finance.transactions", "1\n"),
        ("EXPLAIN SYNTAX oneline = 1 SELECT 1", "SELECT 1 FROM system.one\n"),
        ("CHECK TABLE finance.positions SETTINGS check_query_single_value_result = 1", "1\n"),
        ("SELECT timezone()", "UTC\n"),
    ],
)
def test_plain_sql(home, sql, expected):
    assert post(sql) == (200, expected)


def test_a_wrong_password_is_refused(home):
    assert post("SELECT 1", **{"X-ClickHouse-Key": "wrong"})[0] == 403
    with pytest.raises(DatabaseError, match="516"):
        connect_clickhouse(username="default", password="wrong")


def test_parameters_arrive_unchanged(client):
    for text in AWKWARD:
        assert client.query("SELECT {s:String}", {"s": text}).result_rows == [(text,)]
    for texts in (AWKWARD, AWKWARD * 500):  # the long one travels as a form
        assert client.query("SELECT {a:Array(String)}", {"a": texts}).result_rows == [(texts,)]


def test_a_list_too_long_for_a_parameter_arrives_unchanged(client):
    texts = [*AWKWARD, "{n:Int8}"]
    params = {"long": texts * 5000, "short": texts, "n": 5000}
    same = (
        "numbers({n:Int16}) WHERE arrayDistinct({long:Array(String)}) = arrayDistinct({short:Array(String)})"
    )
    with pytest.raises(DatabaseError, match="too long"):
        client.query(f"SELECT count() FROM {same}", params)
    store = ClickHouse(os.environ["FINANCE_CLICKHOUSE_URL"])
    assert store.rows("stores/replica/count", {"table": same}, **params) == [(5000,)]


def test_nothing_leaks_into_the_next_request(client):
    setting = "SELECT getSetting('max_block_size')"
    usual = client.command(setting)
    assert client.command(setting, settings={"max_block_size": 7}) == 7
    client.command("SET max_block_size = 8")
    client.command("USE system")
    client.query("SELECT {p:Int8}", {"p": 1})
    assert client.command(setting) == usual
    assert client.command("SELECT currentDatabase()") == "default"
    client.query("SELECT {p:Int8} SETTINGS max_block_size = 9", {"p": 1})
    client.raw_query("SELECT 1 FORMAT CSV SETTINGS max_block_size = 10")
    assert client.command(setting) == usual
    with pytest.raises(DatabaseError, match="UNKNOWN_QUERY_PARAMETER"):
        client.query("SELECT {p:Int8}")


def test_errors_keep_their_codes_even_late_in_a_result(client):
    for sql, code in [
        ("SELECT * FROM missing", 60),
        ("SELEC 1", 62),
        ("SELECT throwIf(number = 500000) FROM numbers(600000)", 395),
    ]:
        with pytest.raises(DatabaseError) as caught:
            client.query(sql)
        assert caught.value.code == code


def test_every_way_to_insert(client, table):
    rows = list(enumerate(AWKWARD))
    client.insert(table, rows)
    assert client.query(f"SELECT * FROM {table} ORDER BY n").result_rows == rows
    client.command(f"TRUNCATE {table}")
    client.insert_arrow(table, pa.table({"n": [1], "s": ["arrow"]}))
    client.raw_insert(
        table, insert_block=client.raw_query("SELECT 2 n, 'parquet' s", fmt="Parquet"), fmt="Parquet"
    )
    client.raw_insert(table, insert_block=iter([b"3,chu", b"nks\n"]), fmt="CSV")
    client.command(f"INSERT INTO {table} VALUES (4, 'FORMAT CSV')")
    client.command(f"INSERT INTO {table} SELECT 5, format('{{}}', 'select')")
    client.command(f"INSERT INTO {table} SETTINGS format_csv_delimiter = '|' FORMAT CSV", data="6|settings")
    client.command(f"INSERT INTO {table} SELECT 7, lower(x) FROM input('x String') FORMAT TSV", data="INPUT")
    assert client.query_arrow(f"SELECT s FROM {table} ORDER BY n")["s"].to_pylist() == [
        *("arrow", "parquet", "chunks", "FORMAT CSV", "select", "settings", "input")
    ]


def test_a_compressed_insert_of_many_blocks(client, table):
    summary = client.insert(table, [list(range(400_000)), ["x" * 9] * 400_000], column_oriented=True)
    assert summary.written_rows == client.command(f"SELECT uniqExact(n) FROM {table}") == 400_000


def test_a_body_that_is_cut_short_inserts_nothing(home, client, table):
    connection, login = dial()
    body = f"INSERT INTO {table} FORMAT CSV\n".encode() + b"1,a\n" * 500_000
    connection.request("POST", "/", body, login | {"Content-Length": str(len(body) + 1)})
    eventually(lambda: list((home / "clickhouse/tmp").glob("*.in")))
    connection.close()
    eventually(lambda: not list((home / "clickhouse/tmp").glob("*.in")))
    assert client.command(f"SELECT count() FROM {table}") == 0


def test_large_bodies_and_results_pass_in_flat_memory(home, client):
    front = processes.find(home, "clickhouse")
    client.command("CREATE OR REPLACE TABLE default.sink (s String) ENGINE = Null")
    before = peak = front.memory_info().rss
    size = 0

    def relay(stream):
        nonlocal peak, size
        while block := stream.read(1 << 20):
            peak, size = max(peak, front.memory_info().rss), size + len(block)
            yield block

    with client.raw_stream(
        "SELECT repeat(toString(number), 15) FROM numbers(4000000)", fmt="Native"
    ) as stream:
        client.raw_insert("default.sink", insert_block=relay(stream), fmt="Native")
    assert size > 350e6
    assert peak - before < 150e6


def test_queries_run_in_parallel(client):
    started = time.monotonic()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n: client.command("SELECT sleep(0.4) + {n:Int8}", {"n": n}), range(4)))
    assert answers == [0, 1, 2, 3]
    assert time.monotonic() - started < 1.2


def test_the_named_collection_reaches_the_bucket(client, table):
    file = f"s3(finance_archive, filename = 'test/{table}.parquet', format = 'Parquet')"
    client.command(f"INSERT INTO FUNCTION {file} SELECT 7 AS n, 'a' AS s")
    client.command(f"INSERT INTO {table} SELECT * FROM {file}")
    assert "BACKUP_CREATED" in client.command(f"BACKUP TABLE {table} TO S3(finance_archive, 'test/{table}')")
    client.command(f"DROP TABLE {table}")
    client.command(f"RESTORE TABLE {table} FROM S3(finance_archive, 'test/{table}')")
    assert client.command(f"SELECT n FROM {table}") == 7
