"""Serves chDB over ClickHouse's HTTP interface, so that the product has one way to reach ClickHouse."""

import base64
import email.parser
import email.policy
import hmac
import io
import json
import os
import re
import shutil
import signal
import socketserver
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import parse_qsl, urlsplit

from finance_assets.local import statements
from finance_assets.local.engine import Engine, Session
from finance_assets.local.home import Home

BLOCK_BYTES = 1 << 20
ADDRESS_BYTES, FIELD_BYTES = 1 << 20, 1 << 17  # a ClickHouse server's limits
STATEMENT_BYTES = 1 << 16  # how far into a body an insert's data may begin
CODECS = {"gzip": "gzip", "lz4": "lz4", "zstd": "zstd", "br": "brotli"}


class Front(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, url: str, engine: Engine) -> None:
        address = urlsplit(url)
        self.login = f"{address.username}:{address.password}".encode()
        self.engine = engine
        super().__init__((str(address.hostname), address.port or 0), Request)


class Request(BaseHTTPRequestHandler):
    server: Front
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16  # a small reply leaves in one packet

    def handle(self) -> None:
        with suppress(ConnectionError), closing(Session(self.server.engine)) as self.session:
            super().handle()

    def handle_one_request(self) -> None:
        """As inherited, but for the length of the address, which holds a command's parameters."""
        self.raw_requestline = self.rfile.readline(ADDRESS_BYTES)
        if not self.raw_requestline.endswith(b"\n"):
            self.close_connection = True
        elif self.parse_request():
            if self.command == "GET" and self.path in ("/", "/ping"):
                self.reply(200, b"Ok.\n")
            else:
                self.serve()
        self.wfile.flush()

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def log_message(self, format: str, *args: object) -> None:
        """Nothing is logged: a request's address may hold a password."""

    def serve(self) -> None:
        options = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        blocks = self.blocks()
        stem = self.server.engine.scratch / uuid.uuid4().hex
        data, output = stem.with_suffix(".in"), stem.with_suffix(".out")
        try:
            if not self.authenticated(options):
                raise PermissionError(
                    "Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)"
                )
            sql = self.receive(options, blocks, data)
            result = self.execute(sql, options, output)
        except ConnectionError:
            raise
        except Exception as error:
            self.refuse(error, blocks)
        else:
            self.answer(result, output, options.get("query_id", stem.name))
        finally:
            data.unlink(missing_ok=True)
            output.unlink(missing_ok=True)

    def authenticated(self, options: dict[str, str]) -> bool:
        if basic := self.headers["Authorization"]:
            return hmac.compare_digest(basic.encode(), b"Basic " + base64.b64encode(self.server.login))
        user = self.headers["X-ClickHouse-User"] or options.get("user", "default")
        password = self.headers["X-ClickHouse-Key"] or options.get("password", "")
        return hmac.compare_digest(f"{user}:{password}".encode(), self.server.login)

    def blocks(self) -> Iterator[bytes]:
        """The body as it arrives. One that is cut short raises, so that none of it is inserted."""
        if self.headers["Transfer-Encoding"] != "chunked":
            yield from self.exactly(int(self.headers["Content-Length"] or 0))
            return
        while line := self.rfile.readline(1024):
            size = int(line.split(b";")[0], 16)
            yield from self.exactly(size)
            self.rfile.readline(1024)
            if not size:
                return
        raise ConnectionResetError

    def exactly(self, size: int) -> Iterator[bytes]:
        while size > 0:
            if not (block := self.rfile.read(min(size, BLOCK_BYTES))):
                raise ConnectionResetError
            size -= len(block)
            yield block

    def receive(self, options: dict[str, str], blocks: Iterator[bytes], data: Path) -> str:
        """Returns the statement, having put any data that follows it into the file."""
        body: BinaryIO = io.BufferedReader(_Stream(blocks))
        if encoding := self.headers["Content-Encoding"]:
            import pyarrow as pa

            if encoding not in CODECS:
                raise ValueError(f"Code: 48. DB::Exception: Unknown encoding {encoding}. (NOT_IMPLEMENTED)")
            body = pa.CompressedInputStream(body, CODECS[encoding])
        if self.headers.get_content_type() == "multipart/form-data":
            options.update(_form(self.headers["Content-Type"], body.read()))
        if any(len(value.encode()) > FIELD_BYTES + 1 for value in options.values()):
            raise ValueError("Code: 1000. HTML Form Exception: Field value too long")
        head = (options["query"] + "\n").encode() if "query" in options else b""
        head += body.read(STATEMENT_BYTES)
        if not (insert := statements.reading_from(head, data)):
            return (head + body.read()).decode()
        sql, start = insert
        with data.open("wb") as file:
            file.write(head[start:])
            shutil.copyfileobj(body, file, BLOCK_BYTES)
        return sql

    def execute(self, sql: str, options: dict[str, str], output: Path) -> Any:
        if not sql.strip():
            raise ValueError("Code: 62. DB::Exception: Empty query. (SYNTAX_ERROR)")
        form = self.headers["X-ClickHouse-Format"] or options.get("default_format", "TabSeparated")
        if database := self.headers["X-ClickHouse-Database"]:
            options["database"] = database
        return self.session.query(sql, form, options, output)

    def answer(self, result: Any, output: Path, query_id: str) -> None:
        summary = {
            "read_rows": result.storage_rows_read(),
            "read_bytes": result.storage_bytes_read(),
            "written_rows": result.rows_written(),
            "written_bytes": result.bytes_written(),
            "elapsed_ns": int(result.elapsed() * 1e9),
        }
        headers = {
            "X-ClickHouse-Summary": json.dumps({name: str(value) for name, value in summary.items()}),
            "X-ClickHouse-Query-Id": query_id,
            "X-ClickHouse-Timezone": "UTC",
        }
        if not output.exists():
            self.reply(200, result.bytes(), headers)
            return
        with output.open("rb") as file:
            self.begin(200, output.stat().st_size, headers)
            shutil.copyfileobj(file, self.wfile, BLOCK_BYTES)

    def refuse(self, error: Exception, unread: Iterator[bytes]) -> None:
        for _ in unread:  # the client reads no reply until it has sent everything
            pass
        code = re.search(r"Code: (\d+)", str(error))
        status = 403 if isinstance(error, PermissionError) else 500
        self.reply(
            status, f"{error}\n".encode(), {"X-ClickHouse-Exception-Code": code[1] if code else "1001"}
        )

    def reply(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.begin(status, len(body), headers or {})
        self.wfile.write(body)

    def begin(self, status: int, size: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": str(size)}.items():
            self.send_header(name, value)
        self.end_headers()


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks = blocks
        self.rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.blocks, b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


def _form(content_type: str, body: bytes) -> Iterator[tuple[str, str]]:
    """Clients send a statement as a form when its parameters are too long for an address."""
    parser = email.parser.BytesParser(policy=email.policy.HTTP)
    message: Any = parser.parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    for part in message.iter_parts():
        if part.get_filename():
            raise ValueError("Code: 48. DB::Exception: External data is not supported. (NOT_IMPLEMENTED)")
        yield part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True).decode()


def main() -> None:
    folder = Home() / "clickhouse"
    os.chdir(folder)
    engine = Engine(folder, os.environ)
    # Whatever was acknowledged is in its files already, so there is nothing to finish.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Front(os.environ["FINANCE_CLICKHOUSE_URL"], engine).serve_forever(poll_interval=60)


if __name__ == "__main__":
    main()
