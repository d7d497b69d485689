"""ClickHouse, where the lines are kept and all heavy arithmetic is done."""

import hashlib
import re
import time
import uuid
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from itertools import starmap
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from finance_assets.errors import Refused
from finance_assets.stores.clickhouse_connection import SAME_REPLICA, connect, shared_tables
from finance_assets.stores.sql import find, statement

if TYPE_CHECKING:
    from finance_assets.settings import Settings

# A limit that no count reaches.
EVERY = 2**62
NAME = re.compile(r"[\w-]+")
PARAMETER = re.compile(r"\{(\w+):([^{}]+)\}")
LONGEST_BOUND_LIST = 100
INSERT_BYTES = 16 << 20
READ_BYTES = 1 << 18
# How long a replica may take to learn of a table that another one created.
NEW_TABLE_WAIT_S = 30
UNKNOWN_NEW_TABLE = re.compile(r"Code: 60\..*\b(scratch|relaid_at)_", re.DOTALL)

Partition = tuple[str, int, str] | int
Pieces = dict[str, str] | None
T = TypeVar("T")


class BucketRole(NamedTuple):
    arn: str
    bucket_url: str


class Mark(NamedTuple):
    """The three words of what `ClickHouse.parts` gives for a partition."""

    origin: str = ""
    last_block: int = 0
    row_count: int = 0

    @classmethod
    def parse(cls, text: str) -> "Mark":
        """Any other text stands for a partition with no parts."""
        found = re.fullmatch(r"(\S+) (\d+) (\d+)", text)
        return cls(found[1], int(found[2]), int(found[3])) if found else cls()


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
        return connect(self._url, self._ca_file, SAME_REPLICA)

    @cached_property
    def reader(self) -> Any:
        """The readers' service if there is one, once it has shown that it shares these very tables."""
        if not self._read_url:
            return self.client
        reader, identity = (
            connect(self._read_url, self._ca_file, {}),
            statement("stores/clickhouse/identity", "clickhouse"),
        )
        if reader.command(identity) != self.client.command(identity):
            raise Refused(
                "FINANCE_CLICKHOUSE_READ_URL does not share its tables with FINANCE_CLICKHOUSE_URL, "
                "or its user lacks the role finance_auditor."
            )
        return reader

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
        self._once_known(partial(client.command, text, parameters=params))

    def rows(self, name: str, pieces: Pieces = None, /, **params: object) -> list[Any]:
        client, text, params = self._request(name, pieces, params)
        result = self._once_known(partial(client.query, text, parameters=params))
        rows = result.result_rows
        return list(map(row_type(result.column_names)._make, rows))

    def stream(self, name: str, pieces: Pieces = None, /, **params: object) -> Iterator[Any]:
        client, text, params = self._request(name, pieces, params)
        with self._once_known(partial(client.query_rows_stream, text, parameters=params)) as rows:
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
        with self._once_known(partial(client.query_rows_stream, text, parameters=params)) as rows:
            if (columns := rows.source.column_names) and tuple(columns) != tuple(kind.__annotations__):
                raise TypeError(f"{name} gives {columns}, which are not the fields of {kind.__name__}")
            yield from starmap(kind, rows)

    def written(
        self, name: str, pieces: Pieces, format: str, settings: Mapping[str, object], /, **params: object
    ) -> Iterator[bytes]:
        """In one of ClickHouse's own formats. A server that fails half way breaks the reply off, which raises."""
        client, text, params = self._request(name, pieces, params)
        request = partial(client.raw_stream, text, parameters=params, settings=dict(settings), fmt=format)
        with self._once_known(request) as reply:
            yield from iter(partial(reply.read, READ_BYTES), b"")

    def load_csv(self, table: str, chunks: Iterable[bytes]) -> None:
        """Insert CSV with a header row, in chunks of whole rows. Columns that it leaves out take their defaults.

        Each insert is gathered before it is sent, since a server ends one whose data pauses for 30 seconds.
        """
        settings = {"input_format_csv_trim_whitespaces": 0, "format_csv_null_representation": "\x1f"}
        for batch in _with_header_each(chunks):
            self._once_known(
                partial(
                    self.client.raw_insert, table, insert_block=batch, fmt="CSVWithNames", settings=settings
                )
            )

    def load_arrow(self, table: str, rows: Any) -> None:
        self._once_known(partial(self.client.insert_arrow, table, rows))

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
                self.drop_table(table)

    def drop_abandoned(self, owner: str) -> None:
        """Drop the scratch tables of a killed process. The caller holds the owner's lock."""
        for row in self.rows("stores/clickhouse/tables_named", prefix=scratch_prefix(owner)):
            self.drop_table(f"finance.{row.name}")

    def drop_table(self, table: str) -> None:
        self.client.command(f"DROP TABLE IF EXISTS {table}")

    def replace(self, table: str, partition: Partition, source: str | None) -> None:
        """Swap a partition for the source's in one step, or drop it where there is no source."""
        if source:
            self._alter(table, f"REPLACE PARTITION {literal(partition)} FROM {source}")
        else:
            self.drop(table, literal(partition))

    def drop(self, table: str, partition: str) -> None:
        """The partition is as `parts` names it."""
        self._alter(table, f"DROP PARTITION {partition}")

    def append(self, table: str, partition: Partition, source: str) -> None:
        """Only for rows that no earlier call brought: a replicated table skips a part that it has had before."""
        self._alter(table, f"ATTACH PARTITION {literal(partition)} FROM {source}")

    def _alter(self, table: str, change: str) -> None:
        self._once_known(partial(self.client.command, f"ALTER TABLE finance.{table} {change}"))

    def parts(self, entity: str | None = None) -> dict[tuple[str, str], str]:
        """For each table and partition, a mark that any insert, mutation or swap changes."""
        prefix = f"('{entity}'," if entity else ""
        rows = self.rows("stores/clickhouse/parts", {"caught_up": self._caught_up}, prefix=prefix)
        return {(row.table, row.partition): row.mark for row in rows}

    def part_files(self, table: str, partition: str) -> dict[str, str]:
        """Each of a partition's parts, with the hash of its files."""
        pieces = {"caught_up": self._caught_up}
        return dict(self.rows("stores/clickhouse/part_files", pieces, table=table, partition=partition))

    @cached_property
    def _shared_tables(self) -> list[str]:
        return shared_tables(self.client)

    @property
    def _caught_up(self) -> str:
        """A condition that always holds, and has the replica that answers learn of every finished write.

        Each replica has its own `system.parts`. Reading a shared table brings that up to date, and a scalar
        subquery runs before the rest of its statement. A statement of its own could reach another replica.
        """
        reads = [
            f"(SELECT count() FROM (SELECT 1 FROM finance.{table} LIMIT 1)) >= 0"
            for table in self._shared_tables
        ]
        return " AND ".join(reads) or "1"

    def _once_known(self, request: Callable[[], T]) -> T:
        """Repeat a request that reached a replica before a new table did. Such a request has done nothing."""
        from clickhouse_connect.driver.exceptions import DatabaseError

        deadline = time.monotonic() + NEW_TABLE_WAIT_S
        while True:
            try:
                return request()
            except DatabaseError as error:
                may_be_early = UNKNOWN_NEW_TABLE.search(str(error)) and self._shared_tables
                if not may_be_early or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)


def _with_header_each(chunks: Iterable[bytes]) -> Iterator[bytes]:
    header, batch, size = b"", list[bytes](), 0
    for chunk in chunks:
        if not header:
            names, newline, chunk = chunk.partition(b"\n")
            header = names + newline
        batch.append(chunk)
        size += len(chunk)
        if size >= INSERT_BYTES:
            yield b"".join([header, *batch])
            batch, size = [], 0
    if size:
        yield b"".join([header, *batch])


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
