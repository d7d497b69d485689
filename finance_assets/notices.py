"""What a person should know of a file that is not refused, such as a column that was not read."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from finance_assets.messages import Message

_collected: ContextVar[list[Message] | None] = ContextVar("notices", default=None)


def notice(path: Path, text: Message) -> None:
    """It goes to standard error, unless someone is collecting."""
    if (found := _collected.get()) is None:
        print(f"{path}: {text}", file=sys.stderr)
    elif text not in found:
        found.append(text)


@contextmanager
def collected() -> Iterator[list[Message]]:
    found: list[Message] = []
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)
