"""The file that holds a backup: a ZIP archive, whose comment is the SHA-256 of all that comes before it."""

import errno
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from finance_assets.errors import Refused
from finance_assets.local.master_secret import sync_folder

FORMAT = 1
# The first member, which holds the format's number. Its name tells a backup even when the end is missing.
MARK = "finance-assets-backup"
NAME_OFFSET = 30
MANIFEST = "manifest.json"
ROLES = "postgres/roles.sql"
DIGEST_LABEL, DIGEST_LENGTH = b"sha256:", 64
CHUNK_BYTES = 1 << 20


class SavedObject(BaseModel):
    member: str
    bucket: str
    key: str
    locked_until: datetime | None


class Manifest(BaseModel):
    release: str
    taken_at: datetime
    postgres_major: int
    migrations: list[str]
    had_ui: bool
    preferences: dict[str, str]
    master_secret: str
    # The texts of the home's own small files, by name.
    home_files: dict[str, str]
    # Of each key, the latest version comes first.
    objects: list[SavedObject]


def dump_of(database: str) -> str:
    return f"postgres/{database}.dump"


@contextmanager
def creating(path: Path) -> Iterator[ZipFile]:
    """Only its owner can read the file, and it gets its name only once it is whole and on disk."""
    _require_unused(path)
    try:
        descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", suffix=".partial", dir=path.parent)
    except OSError as error:
        raise Refused(f"Cannot write in {path.parent}: {error.strerror}.") from None
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            with ZipFile(file, "w") as archive:
                archive.comment = DIGEST_LABEL + bytes(DIGEST_LENGTH)
                archive.writestr(MARK, str(FORMAT))
                yield archive
            file.write(_digest(file))
            file.flush()
            os.fsync(descriptor)
        _publish(draft, path)
    except OSError as error:
        raise Refused(f"Could not write {path}: {error.strerror or error}. No backup was made.") from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """All of the file is checked before anything is taken from it."""
    if not path.is_file():
        raise Refused(f"There is no file {path}.")
    with path.open("rb") as file:
        _require_whole(file, path)
        try:
            archive = ZipFile(file)
            if int(archive.read(MARK)) > FORMAT:
                raise Refused(f"{path} was made by a newer release. Upgrade finance-assets.")
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        except (BadZipFile, KeyError, ValidationError, ValueError):
            # Pydantic's own message would quote the manifest, which holds secrets.
            raise Refused(f"{path} is damaged: its list of contents cannot be read.") from None
        with archive:
            yield archive, manifest


def _require_whole(file: IO[bytes], path: Path) -> None:
    if file.read(NAME_OFFSET + len(MARK))[NAME_OFFSET:] != MARK.encode():
        raise Refused(f"{path} is not a backup that `finance backup` made.")
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - len(DIGEST_LABEL) - DIGEST_LENGTH))
    if file.read(len(DIGEST_LABEL)) != DIGEST_LABEL:
        raise Refused(f"{path} is cut short, or its end is damaged. Copy it again, or use another backup.")
    if _digest(file) != file.read():
        raise Refused(
            f"{path} is damaged: it does not have its SHA-256. Copy it again, or use another backup."
        )


def _digest(file: IO[bytes]) -> bytes:
    """Of all that comes before the digest's own place, where it leaves the file."""
    digest, length = hashlib.sha256(), file.seek(0, os.SEEK_END) - DIGEST_LENGTH
    file.seek(0)
    while chunk := file.read(min(CHUNK_BYTES, length - file.tell())):
        digest.update(chunk)
    return digest.hexdigest().encode()


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # unlike a rename, it never replaces
    except OSError as error:
        _require_unused(path)
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):  # a file system with no links
            raise
        draft.rename(path)
    sync_folder(path.parent)


def _require_unused(path: Path) -> None:
    if os.path.lexists(path):
        raise Refused(f"{path} exists already, and a backup replaces nothing. Choose another name.")
