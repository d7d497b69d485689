"""chDB, configured to behave like a small ClickHouse server."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import chdb

from finance_assets.local.home import write_private
from finance_assets.local.statements import identifier, literal, starts_as_select, writing_to

# The bindings themselves: the wrapper around them cannot classify a statement.
_chdb: Any = chdb._chdb

# Options of the HTTP interface that are not query settings, or that mean nothing on loopback.
NOT_SETTINGS = {
    *("query", "database", "default_format", "user", "password", "query_id", "quota_key", "buffer_size"),
    "role",
    *("session_id", "session_timeout", "session_check", "wait_end_of_query", "client_protocol_version"),
    *("enable_http_compression", "send_progress_in_http_headers", "http_headers_progress_interval_ms"),
}

# Where the defaults of chDB are not those of a server.
DEFAULTS = {"implicit_select": "0", "storage_file_read_method": "pread"}


class Engine:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.scratch = folder / "tmp"
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        values = {name: escape(value) for name, value in environment.items()}
        template = Path(__file__).with_name("clickhouse.xml").read_text()
        write_private(folder / "config.xml", template.format(scratch=escape(str(self.scratch)), **values))
        # Relative to the working directory: chDB would read `?` or `&` in a path as options.
        self.address = "data?config-file=config.xml"
        # The engine lives for as long as one handle is open.
        self.keeper = _chdb.connect(self.address)
        self.keeper.query("SELECT count() FROM system.tables")


class Session:
    """One client's handle. Making one costs as much as a small query, so it is kept while nothing can have leaked."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.handle: Any = None
        self.setup: list[str] = []

    def query(self, sql: str, form: str, options: Mapping[str, str], output: Path) -> Any:
        """The result of a SELECT goes to the file."""
        parameters = {
            name.removeprefix("param_"): value for name, value in options.items() if name.startswith("param_")
        }
        is_clean = False
        try:
            self._set_up(_setup(options))
            selects = _is_select(self.handle, sql)
            result = self.handle.query(writing_to(sql, output) if selects else sql, form, params=parameters)
            is_clean = selects
            return result
        finally:
            if not is_clean:
                self.close()

    def _set_up(self, setup: list[str]) -> None:
        if self.handle is not None and setup == self.setup:
            return
        self.close()
        self.handle, self.setup = _chdb.connect(self.engine.address), setup
        for statement in setup:
            self.handle.query(statement)

    def close(self) -> None:
        handle, self.handle = self.handle, None
        if handle is not None:
            handle.close()


def _setup(options: Mapping[str, str]) -> list[str]:
    settings = DEFAULTS | {
        name: value
        for name, value in options.items()
        if name not in NOT_SETTINGS and not name.startswith("param_")
    }
    setup = []
    if role := options.get("role"):
        setup.append(f"SET ROLE {identifier(role)}")
    if database := options.get("database"):
        setup.append(f"USE {identifier(database)}")
    return [*setup, "SET " + ", ".join(f"{identifier(n)} = {literal(v)}" for n, v in settings.items())]


def _is_select(handle: Any, sql: str) -> bool:
    kind = handle.classify_query(sql)
    reads = kind["query_class"] == _chdb.query_class.READ_ONLY and kind["statement_count"] == 1
    return bool(reads and starts_as_select(sql))
