"""Records as rows for a person to read."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from typing import Protocol, get_args, get_type_hints

from finance_assets.core.money import HeldIn

Row = dict[str, object]
Table = list[Row]


class Record(Protocol):
    """A named tuple."""

    def _asdict(self) -> dict[str, object]: ...


def readable_row(
    record: Record | Mapping[str, object], functional: str, major: Callable[[int, str], Decimal]
) -> Row:
    """Only a record's declared amounts are converted. A mapping's cells are taken as they are."""
    cells = record if isinstance(record, Mapping) else record._asdict()
    kind: type = type(record)
    amounts = {} if isinstance(record, Mapping) else amounts_of(kind)
    shown: Row = {}
    for name, value in cells.items():
        heading = name
        if held_in := amounts.get(name):
            heading, currency = name.removesuffix("_minor"), str(cells.get("currency") or functional)
            if held_in is HeldIn.FUNCTIONAL_CURRENCY:
                heading, currency = f"{heading.removesuffix('_lcy')} ({functional})", functional
            if isinstance(value, int | Decimal):
                value = major(int(value), currency)
        shown[heading.replace("_", " ")] = value
    return shown


@cache
def amounts_of(record: type) -> dict[str, HeldIn]:
    def held_in(hint: object) -> HeldIn | None:
        """Also of `Amount | None`."""
        if isinstance(hint, HeldIn):
            return hint
        return next(filter(None, map(held_in, get_args(hint))), None)

    hints = get_type_hints(record, include_extras=True)
    return {name: found for name, hint in hints.items() if (found := held_in(hint))}
