"""Schemes: the lines to which a mapping takes accounts. Each is a file in this folder."""

import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

from finance_assets.errors import Refused


class Line(NamedTuple):
    code: str
    name: str
    spanish: str
    # A total: the earlier lines that it adds up.
    adds: tuple[str, ...] = ()
    # The types of account that may be mapped to it. A line with none takes no account.
    types: tuple[str, ...] = ()
    # People read a credit on it as positive.
    is_credit: bool = False
    # Of a line of results: the line of equity in which it accumulates.
    closes_to: str = ""
    # The line of cash flows for money that moves against it.
    flow: str = ""
    # Of a line of cash flows that is shown gross: the one for money that comes in.
    when_received: str = ""


class Scheme:
    def __init__(self, name: str, parts: dict[str, list[Line]]) -> None:
        self.name, self.parts = name, parts

    @cached_property
    def mappable(self) -> dict[str, Line]:
        return {line.code: line for lines in self.parts.values() for line in lines if line.types}

    def under(self, part: str, total: str) -> list[str]:
        """The lines that a total adds up, through its subtotals."""
        line = next(line for line in self.parts[part] if line.code == total)
        return [code for each in line.adds for code in self.under(part, each)] if line.adds else [total]

    def in_position(self, code: str) -> str:
        """The line of the position on which a mapped line's balance stands."""
        return self.mappable[code].closes_to or code


@cache
def shipped_schemes() -> tuple[str, ...]:
    names = (file.name for file in files(__name__).iterdir())
    return tuple(sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml")))


@cache
def scheme_named(name: str) -> Scheme:
    if name not in shipped_schemes():
        raise Refused("There is no scheme {name}. There is: {known}.", name=name, known=shipped_schemes())
    parts = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
    return Scheme(name, {part: list(map(_line, lines)) for part, lines in parts.items()})


def _line(keys: dict[str, object]) -> Line:
    return Line(**{key: tuple(value) if isinstance(value, list) else value for key, value in keys.items()})  # type: ignore[arg-type]
