"""A table's columns of money, whose cells or headings may carry a currency or a side."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from finance_assets.intake import cells
from finance_assets.intake.cells import Cell
from finance_assets.intake.headers import Source, split_currency
from finance_assets.intake.notation import PLAIN, Notation, without_marks
from finance_assets.intake.table import FileTable
from finance_assets.messages import Message


class WrittenAmount(NamedTuple):
    number: Decimal
    # As its cell or its heading gives them.
    currency: str | None
    side: str | None


def read_amounts(table: FileTable, *names: str) -> list[list[WrittenAmount | None]]:
    """Columns that share a decimal mark. Each is the sum of its sources, signed as the layout says."""
    return [_summed(table, name, table.number_notation(*names)) for name in names]


def read_currencies(table: FileTable, *amounts: Sequence[WrittenAmount | None]) -> list[str | None]:
    """Each row's, from the column `currency` and from what is written beside these amounts."""
    found = table.column("currency", cells.currency)
    for column in amounts:
        for index, amount in enumerate(column):
            if not (amount and amount.currency):
                continue
            if found[index] in (None, amount.currency):
                found[index] = amount.currency
            else:
                cause = Message("it is in both {one} and {other}", one=found[index], other=amount.currency)
                table.refuse(table.rows[index], None, cause)
    return found


def _summed(table: FileTable, name: str, notation: Notation[Decimal]) -> list[WrittenAmount | None]:
    is_point = notation.convention == "point"

    def parse(source: Source, of_heading: str | None, cell: Cell) -> WrittenAmount:
        if is_point and not source.is_turned and isinstance(cell, str) and PLAIN.fullmatch(cell):
            return WrittenAmount(Decimal(cell), of_heading, None)  # nearly every amount, so worth a short way
        number, currency, side = without_marks(cell)
        value = notation.parse(number)
        return WrittenAmount(-value if source.is_turned else value, currency or of_heading, side)

    columns = []
    for source in table.header.sources.get(name, []):
        _, of_heading = split_currency(table.header.headings[source.position])
        columns.append(table.column(name, partial(parse, source, of_heading), source))
    if len(columns) > 1:
        return list(map(_added, zip(*columns, strict=True)))
    return columns[0] if columns else [None] * len(table.rows)


def _added(parts: Iterable[WrittenAmount | None]) -> WrittenAmount | None:
    found = list(filter(None, parts))
    return found[0]._replace(number=sum((part.number for part in found), Decimal(0))) if found else None
