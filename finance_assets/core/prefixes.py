"""Tables by the first digits of an account's code, in which the longest prefix decides."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def by_prefix(prefixes: Mapping[T, str]) -> dict[str, T]:
    """From each value's prefixes, separated by spaces."""
    return {prefix: value for value, listed in prefixes.items() for prefix in listed.split()}


def longest(code: str, table: Mapping[str, T]) -> T | None:
    return next((table[code[:n]] for n in range(len(code), 0, -1) if code[:n] in table), None)
