"""Starting, stopping and recovering the stack."""

import json
import os
import socket
import subprocess
import sys
import urllib.request

import boto3
import psutil
import psycopg
import pytest

from finance_assets.errors import Refused
from finance_assets.local import cluster, instance, parts, processes, stack
from finance_assets.local.environment import use_embedded_settings
from finance_assets.local.home import forget_password, remember_password
from finance_assets_tests.local.conftest import (
    add_entity,
    at_home,
    connect_admin,
    connect_clickhouse,
    eventually,
    kill,
    listens,
)
from finance_assets_tests.local.test_cdc import arrival, insert, latest

# In the order to kill them: the reader ends by itself once Postgres is gone.
CORE = ("supervisor", "cdc", "postgres", "clickhouse", "bucket")


def running():
    return {name for name, runs in stack.parts().items() if runs}


def bucket():
    return boto3.client(
        "s3",
        endpoint_url=os.environ["FINANCE_S3_ENDPOINT"],
        aws_access_key_id=os.environ["FINANCE_S3_ACCESS_KEY"],
        aws_secret_access_key=os.environ["FINANCE_S3_SECRET_KEY"],
        region_name="us-east-1",
    )


def answers(home, name):
    return name == "cdc" or listens(home.state().ports[name])


def assert_whole():
    """A row passes through Postgres, the reader and ClickHouse, and on to the bucket."""
    with connect_admin() as source:
        source.execute("SET session_replication_role = replica")
        tx_id = insert(source)
        eventually(arrival(source))
    client = connect_clickhouse()
    assert latest(client, tx_id) == ("PENDING",)
    client.command(f"INSERT INTO FUNCTION s3(finance_archive, filename = '{tx_id}', format = 'CSV') SELECT 1")
    assert running() == set(CORE)


def test_the_bucket_has_object_lock_and_no_default_retention(home):
    lock = bucket().get_object_lock_configuration(Bucket=os.environ["FINANCE_S3_BUCKET"])
    assert lock["ObjectLockConfiguration"] == {"ObjectLockEnabled": "Enabled"}


def test_each_login_reaches_only_its_own_database(home):
    for login, database in [("finance_app", "dagster"), ("finance_cdc", "dagster"), ("dagster", "finance")]:
        with pytest.raises(psycopg.OperationalError, match="pg_hba"):
            psycopg.connect(home.state().postgres_url(login, database))


def test_parts_listen_on_loopback_and_passwords_stay_private(home):
    everyone = [processes.find(home, name) for name in CORE]
    listening = [c.laddr for p in everyone for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
    assert {address.ip for address in listening} - {"::1"} == {"127.0.0.1"}
    assert len({address.port for address in listening}) == 3
    public = [*(str(p.cmdline()) for p in everyone), *(log.read_text() for log in (home / "logs").iterdir())]
    assert not any(password in text for password in home.state().passwords.values() for text in public)
    assert not any(path.stat().st_mode & 0o077 for path in home.path.iterdir())


@pytest.mark.parametrize("name", CORE[1:])
def test_a_killed_part_comes_back_by_itself(home, name):
    kill(home, name)
    eventually(lambda: processes.find(home, name) and answers(home, name))
    if name == "postgres":
        eventually(lambda: stack._holds(home.state(), "SELECT true"))
    assert_whole()


def test_a_new_supervisor_adopts_what_runs_and_starts_what_does_not(home):
    postgres = processes.find(home, "postgres")
    kill(home, "supervisor", "clickhouse")
    stack.up(ui=False)
    assert processes.find(home, "postgres") == postgres
    assert_whole()


def test_after_a_reboot_ports_and_pids_may_belong_to_others(home, admin):
    admin.execute("""CREATE ROLE "a:na" LOGIN PASSWORD 'p:a\\ss'""")
    remember_password("a:na", "old")
    remember_password("a:na", "p:a\\ss")
    before = home.state().ports
    kill(home, *CORE)
    stranger = subprocess.Popen(["sleep", "60"])
    try:
        for name in CORE:
            stale = processes.record(home, name)._replace(pid=stranger.pid)
            (home / f"run/{name}.pid").write_text(json.dumps(stale))
        with (
            socket.create_server(("127.0.0.1", before["postgres"])),
            socket.create_server(("127.0.0.1", before["bucket"])),
        ):
            stack.up(ui=False)
        assert stranger.poll() is None
    finally:
        stranger.kill()
        stranger.wait()
    after = home.state().ports
    assert {name for name in before if before[name] != after[name]} == {"postgres", "bucket"}
    assert_whole()

    login = {"host": "127.0.0.1", "port": after["postgres"], "dbname": "finance", "user": "a:na"}
    psycopg.connect(**login).close()
    forget_password("a:na")
    with pytest.raises(psycopg.OperationalError, match="no password"):
        psycopg.connect(**login)


def test_outside_servers_are_never_mixed_with_embedded_ones(home):
    with at_home(home.path):
        os.environ["FINANCE_POSTGRES_URL"] = "postgresql://app:secret@127.0.0.1:1/books"
        before = dict(os.environ)
        assert not use_embedded_settings()
        assert dict(os.environ) == before
        with pytest.raises(Refused, match="outside the embedded stack"):
            stack.up(ui=False)


def test_the_users_own_preferences_win(home):
    with at_home(home.path):
        os.environ["FINANCE_RETENTION_YEARS"] = "7"
        assert use_embedded_settings()
        assert os.environ["FINANCE_RETENTION_YEARS"] == "7"


def test_a_failed_install_says_what_is_missing_and_what_to_do(tmp_path):
    (tmp_path / "empty").mkdir()
    with at_home(tmp_path / "home"):
        os.environ["FINANCE_CACHE"] = str(tmp_path / "cache")
        os.environ["FINANCE_CONDA_CHANNEL"] = (tmp_path / "empty").as_uri()
        with pytest.raises(
            Refused, match=r"(?s)Could not fetch PostgreSQL.*own servers.*FINANCE_POSTGRES_URL"
        ):
            stack.up(ui=False)
        assert not running()


@pytest.mark.slow
def test_the_ui_follows_the_entities_and_comes_back_after_a_kill(home):
    def partitions():
        query = "{ assetNodes { partitionKeysByDimension { name partitionKeys } } }"
        body = json.dumps({"query": query}).encode()
        headers = {"Content-Type": "application/json", **instance.authorization(home.state())}
        request = urllib.request.Request(f"{stack.url('dagster-webserver')}/graphql", body, headers)
        with urllib.request.urlopen(request, timeout=60) as reply:
            nodes = json.load(reply)["data"]["assetNodes"]
        keys = {d["name"]: d["partitionKeys"] for node in nodes for d in node["partitionKeysByDimension"]}
        return keys["entity"], keys["month"][0][:7]

    stack.up(ui=True)
    assert partitions() == (["CO01"], "2024-11")
    add_entity("CO02", 202302)
    kill(home, *parts.UI)
    stack.entities_changed()
    assert partitions() == (["CO01", "CO02"], "2023-02")
    assert running() == {*CORE, *parts.UI}
    listening = {
        name: {
            each.laddr.ip for each in processes.find(home, name).net_connections() if each.status == "LISTEN"
        }
        for name in running()
    }
    assert {name for name, hosts in listening.items() if hosts} == set(parts.LISTENING)
    assert set().union(*listening.values()) <= {"127.0.0.1", "::1"}


def test_down_leaves_nothing_running_and_neither_command_imports_dagster(home):
    everyone = [processes.find(home, name) for name in running()]
    everyone += [child for process in everyone for child in process.children(recursive=True)]
    stack.down()
    assert not running()
    assert not [process for process in everyone if processes.lives(process)] + cluster.backends(home)

    code = "from finance_assets.local.stack import *; down(); up(False); assert 'dagster' not in sys.modules"
    subprocess.run([sys.executable, "-c", f"import sys; {code}"], check=True)
    assert_whole()
