"""Connects to ClickHouse with the settings that the product's statements count on, as far as the server allows."""

import re
from typing import Any

from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.stores.sql import statement

# Each request to a service with several replicas may reach another one.
ACROSS_REPLICAS: dict[str, int | str] = {
    # A replica learns of every finished write before it reads a table, or swaps a partition in from it.
    "select_sequential_consistency": 1,
    # An ALTER returns once every running replica has it. Cloud's default is not to wait at all.
    "alter_sync": 3,
}
SETTINGS: dict[str, int | str] = {
    **ACROSS_REPLICAS,
    # An insert is stored when it returns, even if it equals an earlier one. Newer servers go by the last name.
    "async_insert": 0,
    "insert_deduplicate": 0,
    "deduplicate_insert": "disable",
    # Every copy of a row falls in one partition, so FINAL need not look across them.
    "do_not_merge_across_partitions_select_final": 1,
    "max_bytes_before_external_group_by": 400_000_000,
    "max_bytes_before_external_sort": 400_000_000,
    # Compiling costs more than it saves in queries that mostly hash and copy.
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    # One block of payments can touch every entity's month.
    "throw_on_max_partitions_per_insert_block": 0,
    # A month can outgrow the server's limit, and the product drops only what it can build again.
    "max_partition_size_to_drop": 0,
    "max_table_size_to_drop": 0,
    "date_time_input_format": "best_effort",
    # Lists of accounts and ids are part of the statement.
    "max_query_size": 50_000_000,
}
# Where a Cloud service routes by this tag, its caches stay warm. Nothing depends on it.
SAME_REPLICA = {"X-ClickHouse-Replica-Tag": "finance-assets"}
CONNECT_TIMEOUT_S, QUERY_TIMEOUT_S = 10, 6 * 3600
# Proxies commonly end a connection that has been silent for a minute.
LONGEST_SILENCE_S = 25
ADDRESS = re.compile(r"(?P<scheme>https?)://([^/?#]*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\w*)?")


def connect(url: str, ca_file: str | None, headers: dict[str, str]) -> Any:
    import clickhouse_connect  # slow to import, and many commands need only Postgres
    from urllib3 import Timeout

    if not (address := ADDRESS.fullmatch(url)):
        # The driver's message could quote a part of the password.
        raise Refused("The ClickHouse URL is not valid. It reads http[s]://user:password@host:port.")
    client: Any = clickhouse_connect.get_client(
        dsn=url,
        interface=address["scheme"],  # left to itself, the driver goes by the port and ignores https
        ca_cert=ca_file,
        headers=headers,
        autogenerate_session_id=False,
        # The driver asks the server for signs of progress a little more often than this.
        send_receive_timeout=LONGEST_SILENCE_S,
    )
    client.timeout = Timeout(connect=CONNECT_TIMEOUT_S, read=QUERY_TIMEOUT_S)
    locked = locked_settings(client)
    for name, value in SETTINGS.items():
        if name not in locked and (name in client.server_settings or name in client.valid_transport_settings):
            client.set_client_setting(name, value)
    if (needed := [name for name in locked if name in ACROSS_REPLICAS]) and shared_tables(client):
        raise Refused(
            "ClickHouse does not let this user set {settings}, so a replica could answer from old rows.",
            settings=assignments(needed),
            remedy=Remedy("Put that in the user's settings profile.", desk="Tell an engineer."),
        )
    return client


def locked_settings(client: Any) -> list[str]:
    """Those that the server holds at another value than ours, and lets no query change."""
    return [
        name
        for name, value in SETTINGS.items()
        if (held := client.server_settings.get(name)) and held.readonly and held.value != str(value)
    ]


def assignments(names: list[str]) -> str:
    return ", ".join(f"{name} = {SETTINGS[name]!r}" for name in names)


def shared_tables(client: Any) -> list[str]:
    """Of the tables that this user may see, those that several replicas share. One server has none."""
    found = client.query(statement("stores/clickhouse/shared_tables", "clickhouse"))
    return [name for (name,) in found.result_rows]
