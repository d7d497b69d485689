"""The texts that Postgres keeps under their SHA-256. A long one is never in memory whole."""

import hashlib
import json
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, Any

from finance_assets.stores.postgres import Postgres

PIECE_BYTES = 1 << 20


class Document:
    """Bytes and their hash, in a temporary file once they are many."""

    def __init__(self, pieces: Iterable[str | bytes]) -> None:
        self._file = tempfile.SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        digest = hashlib.sha256()
        for given in pieces:
            piece = given.encode() if isinstance(given, str) else given
            digest.update(piece)
            self._file.write(piece)
        self.sha256, self.size = digest.hexdigest(), self._file.tell()

    def opened(self) -> IO[bytes]:
        """At its start. There is one position, so one reader at a time."""
        self._file.seek(0)
        return self._file


def save(pg: Postgres, documents: list[Document]) -> None:
    """The caller holds the transaction. Postgres checks each hash."""
    short = [each for each in documents if each.size <= PIECE_BYTES]
    pg.run(
        "stores/documents/save",
        hashes=[each.sha256 for each in short],
        contents=[each.opened().read().decode() for each in short],
    )
    for long in (each for each in documents if each.size > PIECE_BYTES):
        pg.run("stores/documents/create_pieces")
        file = long.opened()
        while piece := file.read(PIECE_BYTES):
            pg.run("stores/documents/add_piece", place=file.tell(), piece=piece)
        pg.run("stores/documents/save_pieces", sha256=long.sha256)
        pg.run("stores/documents/drop_pieces")


def load(pg: Postgres, sha256: str) -> Document:
    def pieces() -> Iterator[str]:
        separator = ""
        for some in pg.batches("stores/documents/lines", sha256=sha256):
            yield separator + "\n".join(row.line for row in some)
            separator = "\n"

    document = Document(pieces())
    if document.sha256 != sha256:
        raise LookupError(f"Postgres has no document with the hash {sha256}")
    return document


def json_rows(lines: Iterable[bytes]) -> Iterator[Any]:
    """Of a JSON list that is written a row to a line."""
    for line in map(bytes.strip, lines):
        if line not in (b"[", b"", b"]"):
            yield json.loads(line.removesuffix(b","))
