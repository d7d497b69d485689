"""The commands that back up and restore the embedded stack."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from finance_assets.cli import recovery
from finance_assets.cli.session import REFUSED, say
from finance_assets.errors import Refused
from finance_assets.local.home import Home


def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Save the running embedded stack to one file. It holds the books, the passwords and the master secret."""
    from finance_assets.local.backup import take

    with _tidy_when_terminated():
        taken = take(file)
    print(
        f"{file} holds the books as they stood at {taken.taken_at:%Y-%m-%d %H:%M:%S} UTC "
        f"({file.stat().st_size / 1e6:,.1f} MB).\n"
        "It is not encrypted, and has people's passwords and the master secret. Guard it as you do the stack."
    )
    if taken.missing:
        raise Refused(
            f"The bucket has lost {len(taken.missing):,} object(s) that the books refer to, such as "
            f"{taken.missing[0]}, so this backup lacks them too. Keep your earlier backups, and run `finance verify`."
        )


def restore(file: Annotated[Path, typer.Argument(help="What `finance backup` wrote.")]) -> None:
    """Restore a backup into a home that has no books, and leave its stack running."""
    from finance_assets.local import restore, stack

    with _tidy_when_terminated():
        manifest = restore.restore(file, say)
    say(
        "Postgres and the bucket are restored. ClickHouse starts empty, so its lines will be reported as missing and "
        "mended. If this is interrupted, run `finance up` and `finance rebuild`."
    )
    stack.up(ui=False)
    status = _rebuild()
    if manifest.had_ui:
        stack.up(ui=True)
    print(f"The stack in {Home().path} is restored and up. `finance status` gives its addresses.")
    raise typer.Exit(status)


def _rebuild() -> int:
    """A fault that the books had when they were saved is told, and they stay restored."""
    try:
        recovery.rebuild()
    except typer.Exit as ended:
        return ended.exit_code
    except Refused as refusal:
        say(str(refusal))
        return REFUSED
    return 0


@contextmanager
def _tidy_when_terminated() -> Iterator[None]:
    """What was half made is then removed, as it is after Ctrl-C."""
    endings = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    for each in endings:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in endings:
            signal.signal(each, signal.SIG_DFL)
