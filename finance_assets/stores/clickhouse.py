"""ClickHouse, where the lines are kept and all heavy arithmetic is done."""

import hashlib
import re
import uuid
from collections import namedtuple
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import chain
from typing import Any

from finance_assets.stores.sql import statement

SETTINGS = {
    # Every copy of a row falls in one partition, so FINAL need not look across them.
    "do_not_merge_across_partitions_select_final": 1,
    "max_bytes_before_external_group_by": 400_000_000,
    "max_bytes_before_external_sort": 400_000_000,
    # Compiling costs more than it saves in queries that mostly hash and copy.
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    "max_partitions_per_insert_block": 10_000,
    "date_time_input_format": "best_effort",
    # Account lists travel as parameters, and are pasted into the statement by the server.
    "max_query_size": 50_000_000,
}
QUERY_TIMEOUT_S = 6 * 3600
NAME = re.compile(r"[\w-]+")

Partition = tuple[str, int, str] | int
Pieces = dict[str, str] | None


@cache
def row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


class ClickHouse:
    """Statements are named after their file in `sql/`; `pieces` fill their `${...}` places."""

    lines_per_query = 800_000

    def __init__(self, url: str) -> None:
        self._url = url

    @cached_property
    def client(self) -> Any:
        import clickhouse_connect  # slow to import, and many commands need only Postgres

        return clickhouse_connect.get_client(
            dsn=self._url,
            settings=SETTINGS,
            autogenerate_session_id=False,
            send_receive_timeout=QUERY_TIMEOUT_S,
        )

    def run(self, name: str, pieces: Pieces = None, /, **params: Any) -> None:
        text = statement(name, "ch", pieces)
        self.client.command(text, parameters=used(params, text))

    def rows(self, name: str, pieces: Pieces = None, /, **params: Any) -> list[Any]:
        text = statement(name, "ch", pieces)
        result = self.client.query(text, parameters=used(params, text))
        rows = result.result_rows
        return list(map(row_type(result.column_names)._make, rows))

    def stream(self, name: str, pieces: Pieces = None, /, **params: Any) -> Iterator[Any]:
        text = statement(name, "ch", pieces)
        with self.client.query_rows_stream(text, parameters=used(params, text)) as rows:
            yield from map(row_type(rows.source.column_names)._make, rows)

    def load_csv(self, table: str, chunks: Iterable[bytes]) -> None:
        """Insert CSV with a header row; columns that it leaves out take their defaults."""
        chunks = iter(chunks)
        if first := next(chunks, None):
            self.client.raw_insert(
                table,
                insert_block=(chunk for chunk in chain([first], chunks)),
                fmt="CSVWithNames",
                settings={"input_format_csv_trim_whitespaces": 0, "format_csv_null_representation": "\x1f"},
            )

    def load_arrow(self, table: str, rows: Any) -> None:
        self.client.insert_arrow(table, rows)

    @contextmanager
    def scratch(self, like: str, owner: str) -> Iterator[str]:
        """An empty table shaped like another, dropped afterwards.

        Its name is unique, because a killed process's insert may still be running on the server.
        """
        table = f"finance.{_scratch_prefix(owner)}{uuid.uuid4().hex}"
        self.client.command(f"CREATE TABLE {table} AS finance.{like}")
        try:
            yield table
        finally:
            with suppress(Exception):  # drop_abandoned takes it later
                self.client.command(f"DROP TABLE IF EXISTS {table}")

    def drop_abandoned(self, owner: str) -> None:
        """Drop the scratch tables of a killed process. The caller holds the owner's lock."""
        for row in self.rows("storage/tables_named", prefix=_scratch_prefix(owner)):
            self.client.command(f"DROP TABLE IF EXISTS finance.{row.name}")

    def replace(self, table: str, partition: Partition, source: str | None) -> None:
        """Swap a partition for the source's in one step, or drop it where there is no source."""
        if source:
            self.client.command(
                f"ALTER TABLE finance.{table} REPLACE PARTITION {literal(partition)} FROM {source}"
            )
        else:
            self.drop(table, literal(partition))

    def drop(self, table: str, partition: str) -> None:
        """The partition is as `parts` names it."""
        self.client.command(f"ALTER TABLE finance.{table} DROP PARTITION {partition}")

    def append(self, table: str, partition: Partition, source: str) -> None:
        self.client.command(
            f"ALTER TABLE finance.{table} ATTACH PARTITION {literal(partition)} FROM {source}"
        )

    def parts(self) -> dict[tuple[str, str], str]:
        """For each table and partition, a mark that any insert, mutation or swap changes."""
        return {(row.table, row.partition): row.mark for row in self.rows("storage/parts")}


def used(params: dict[str, Any], text: str) -> dict[str, Any]:
    return {name: value for name, value in params.items() if f"{{{name}:" in text}


def literal(partition: Partition) -> str:
    """A partition as ALTER takes it and system.parts shows it."""
    if isinstance(partition, int):
        return str(partition)
    entity, period, source = partition
    if not NAME.fullmatch(entity + source):
        raise ValueError(f"not a partition: {partition!r}")
    return f"('{entity}',{period:d},'{source}')"


def _scratch_prefix(owner: str) -> str:
    return f"scratch_{hashlib.sha256(owner.encode()).hexdigest()[:12]}_"
