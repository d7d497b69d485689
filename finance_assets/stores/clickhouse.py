"""ClickHouse, where the lines are kept and all heavy arithmetic is done."""

import hashlib
import re
import uuid
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import chain, starmap
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.stores.sql import find, statement

if TYPE_CHECKING:
    from finance_assets.settings import Settings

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
    # Lists of accounts and ids are part of the statement.
    "max_query_size": 50_000_000,
    # On Cloud, a replica catches up with every finished write before it answers.
    "select_sequential_consistency": 1,
}
# Cloud sends requests with the same tag to the same replica, where the service has that turned on.
ONE_REPLICA = {"X-ClickHouse-Replica-Tag": "finance-assets"}
# A limit that no count reaches.
EVERY = 2**62
QUERY_TIMEOUT_S = 6 * 3600
ADDRESS = re.compile(r"(?P<scheme>https?)://([^/?#]*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\w*)?")
NAME = re.compile(r"[\w-]+")
PARAMETER = re.compile(r"\{(\w+):([^{}]+)\}")
LONGEST_BOUND_LIST = 100

Partition = tuple[str, int, str] | int
Pieces = dict[str, str] | None
T = TypeVar("T")


class BucketRole(NamedTuple):
    arn: str
    bucket_url: str


@cache
def row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


class ClickHouse:
    """Statements are named as in `sql/`; `pieces` fill their `${...}` places."""

    lines_per_query = 800_000

    def __init__(
        self,
        url: str,
        ca_file: str | None = None,
        read_url: str | None = None,
        role: BucketRole | None = None,
    ) -> None:
        self._url, self._ca_file, self._read_url, self._role = url, ca_file, read_url, role
        self._replica: str | None = None

    @classmethod
    def of(cls, settings: "Settings", *, for_reports: bool = False) -> "ClickHouse":
        """A close never uses the readers' service: it must seal what its controls saw."""
        read_url, role = settings.clickhouse_read_url, settings.clickhouse_s3_role
        return cls(
            settings.clickhouse_url.get_secret_value(),
            settings.ca_file,
            read_url.get_secret_value() if read_url and for_reports else None,
            BucketRole(role, settings.bucket_url) if role else None,
        )

    @cached_property
    def client(self) -> Any:
        return self._connect(self._url, ONE_REPLICA)

    @cached_property
    def reader(self) -> Any:
        """The readers' service if there is one, once it has shown that it shares these very tables."""
        if not self._read_url:
            return self.client
        reader, identity = (
            self._connect(self._read_url, {}),
            statement("stores/clickhouse/identity", "clickhouse"),
        )
        if reader.command(identity) != self.client.command(identity):
            raise Refused(
                "FINANCE_CLICKHOUSE_READ_URL does not share its tables with FINANCE_CLICKHOUSE_URL, "
                "or its user lacks the role finance_auditor."
            )
        return reader

    def _connect(self, url: str, headers: dict[str, str]) -> Any:
        import clickhouse_connect  # slow to import, and many commands need only Postgres

        if not (address := ADDRESS.fullmatch(url)):
            # The driver's message could quote a part of the password.
            raise Refused("The ClickHouse URL is not valid. It reads http[s]://user:password@host:port.")
        return clickhouse_connect.get_client(
            dsn=url,
            interface=address["scheme"],  # left to itself, the driver goes by the port and ignores https
            ca_cert=self._ca_file,
            headers=headers,
            settings=SETTINGS,
            autogenerate_session_id=False,
            send_receive_timeout=QUERY_TIMEOUT_S,
        )

    def _request(self, name: str, pieces: Pieces, params: dict[str, Any]) -> tuple[Any, str, dict[str, Any]]:
        """`${archive_file}` is the bucket's file that the parameter `file` names."""
        place = "finance_archive, filename = {file:String}"
        if "file" in params and (by_role := self._by_role(params["file"])):
            place = by_role
        text = statement(name, "clickhouse", {"archive_file": place, **(pieces or {})})
        client = self.reader if find(name, "clickhouse").is_for_readers else self.client
        return client, *_with_long_lists_inline(text, used(params, text))

    def archive_folder(self, path: str) -> str:
        """The arguments of BACKUP's `S3(...)`, which takes no parameters."""
        return self._by_role(path) or f"finance_archive, {quoted(path)}"

    def _by_role(self, key: str) -> str | None:
        if not (role := self._role):
            return None
        return f"{quoted(f'{role.bucket_url}/{key}')}, extra_credentials(role_arn = {quoted(role.arn)})"

    def run(self, name: str, pieces: Pieces = None, /, **params: object) -> None:
        client, text, params = self._request(name, pieces, params)
        client.command(text, parameters=params)

    def rows(self, name: str, pieces: Pieces = None, /, **params: object) -> list[Any]:
        client, text, params = self._request(name, pieces, params)
        result = client.query(text, parameters=params)
        rows = result.result_rows
        return list(map(row_type(result.column_names)._make, rows))

    def stream(self, name: str, pieces: Pieces = None, /, **params: object) -> Iterator[Any]:
        client, text, params = self._request(name, pieces, params)
        with client.query_rows_stream(text, parameters=params) as rows:
            yield from map(row_type(rows.source.column_names)._make, rows)

    def records(
        self, kind: Callable[..., T], name: str, pieces: Pieces = None, /, **params: object
    ) -> list[T]:
        """The statement's columns are the record's fields, by name."""
        return [kind(**row._asdict()) for row in self.rows(name, pieces, **params)]

    def stream_records(
        self, kind: type[T], name: str, pieces: Pieces = None, /, **params: object
    ) -> Iterator[T]:
        """For any number of rows. The statement's columns are the record's fields, in their order."""
        client, text, params = self._request(name, pieces, params)
        with client.query_rows_stream(text, parameters=params) as rows:
            if (columns := rows.source.column_names) and tuple(columns) != tuple(kind.__annotations__):
                raise TypeError(f"{name} gives {columns}, which are not the fields of {kind.__name__}")
            yield from starmap(kind, rows)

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
        table = f"finance.{scratch_prefix(owner)}{uuid.uuid4().hex}"
        self.client.command(f"CREATE TABLE {table} AS finance.{like}")
        try:
            yield table
        finally:
            with suppress(Exception):  # drop_abandoned takes it later
                self.client.command(f"DROP TABLE IF EXISTS {table}")

    def drop_abandoned(self, owner: str) -> None:
        """Drop the scratch tables of a killed process. The caller holds the owner's lock."""
        for row in self.rows("stores/clickhouse/tables_named", prefix=scratch_prefix(owner)):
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

    def parts(self, entity: str | None = None) -> dict[tuple[str, str], str]:
        """For each table and partition, a mark that any insert, mutation or swap changes."""
        rows = self.rows("stores/clickhouse/parts", prefix=f"('{entity}'," if entity else "")
        if rows:
            # Each replica has its own list of parts, and another's may be behind.
            earlier, self._replica = self._replica, rows[0].replica
            if earlier not in (None, self._replica):
                raise Refused(
                    "ClickHouse answered from {earlier} and then from {later}.",
                    earlier=earlier,
                    later=self._replica,
                    remedy=Remedy(
                        "Try again; if it repeats, give FINANCE_CLICKHOUSE_URL a service with one replica.",
                        desk="Try again.",
                    ),
                )
        return {(row.table, row.partition): row.mark for row in rows}


def used(params: dict[str, Any], text: str) -> dict[str, Any]:
    return {name: value for name, value in params.items() if f"{{{name}:" in text}


def _with_long_lists_inline(text: str, params: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A server takes 128 kB in a parameter, and far more in a statement. The list is still one quoted text."""
    from clickhouse_connect.driver.binding import format_bind_value

    long = {
        name: quoted(format_bind_value(value))
        for name, value in params.items()
        if isinstance(value, list) and len(value) > LONGEST_BOUND_LIST
    }
    text = PARAMETER.sub(lambda m: f"CAST({long[m[1]]} AS {m[2]})" if m[1] in long else m[0], text)
    return text, {name: value for name, value in params.items() if name not in long}


def quoted(text: str) -> str:
    from clickhouse_connect.driver.binding import format_str

    return str(format_str(text))


def literal(partition: Partition) -> str:
    """A partition as ALTER takes it and system.parts shows it."""
    if isinstance(partition, int):
        return str(partition)
    entity, period, source = partition
    if not NAME.fullmatch(entity + source):
        raise ValueError(f"not a partition: {partition!r}")
    return f"('{entity}',{period:d},'{source}')"


def scratch_prefix(owner: str) -> str:
    return f"scratch_{hashlib.sha256(owner.encode()).hexdigest()[:12]}_"
