"""Replaces the embedded stack's master secret, so that no crash loses the one that the register is under."""

import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from finance_assets.local import supervisor
from finance_assets.local.home import Home, locked, write_private

NEXT_SECRET = "next-secret"


def held(home: Home) -> AbstractContextManager[None]:
    """The secret does not change meanwhile."""
    return locked(home / "run/secret.lock")


@contextmanager
def replacing(home: Home) -> Iterator[tuple[str, str]]:
    """Gives the old secret and the new, which becomes the stack's once the block has ended well.

    The new one is on disk before the block starts, and an attempt that follows an interrupted one is given it again.
    """
    waiting = home / NEXT_SECRET
    with held(home):
        if not waiting.exists():
            write_private(waiting, secrets.token_hex(32), durable=True)
        sync_folder(home.path)
        with home.changing() as state:
            old, new = state.master_secret, waiting.read_text("utf-8")
        yield old, new
        with home.changing() as state:
            state.master_secret = new
        sync_folder(home.path)
        waiting.unlink()
    supervisor.wake(home)  # it restarts the desk


def sync_folder(folder: Path) -> None:
    """Makes the names in it outlast a loss of power."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
