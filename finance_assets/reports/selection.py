"""Rows of a large report, which ClickHouse writes as CSV or JSON itself. Python reads them only for people."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from finance_assets.core.books import Books
from finance_assets.core.money import HeldIn
from finance_assets.core.tables import Row, amounts_of
from finance_assets.stores.sql import statement

CSV = {
    "format_custom_escaping_rule": "Raw",
    "format_custom_field_delimiter": ",",
    "format_tsv_null_representation": "",
    "output_format_decimal_trailing_zeros": 1,
}
JSON = {
    "output_format_json_quote_decimals": 1,
    "output_format_json_quote_64bit_integers": 0,
    "output_format_json_escape_forward_slashes": 0,
    "output_format_decimal_trailing_zeros": 1,
}


@dataclass(frozen=True)
class Selection:
    """A statement, whose record says how each column is written: as an amount, as text if it is a `str`, or as it is.

    A field's column in the report is its name without `_minor`.
    """

    books: Books
    functional: str
    record: type[Any]
    name: str
    params: Mapping[str, object]
    pieces: dict[str, str] | None
    # Gives a row's own words as messages, which the desk translates.
    worded: Callable[[Row], Row]

    @property
    def _amounts(self) -> dict[str, HeldIn]:
        record: type = self.record
        return amounts_of(record)

    def rows(self) -> Iterator[Row]:
        amounts = [(_column(field), held_in) for field, held_in in self._amounts.items()]
        columns = columns_of(self.record)
        ids = [column for column, kind in self.record.__annotations__.items() if kind is UUID]
        for found in self.books.clickhouse.stream_records(self.record, self.name, self.pieces, **self.params):
            row = dict(zip(columns, found, strict=True))
            for column, held_in in amounts:
                if row[column] is not None:
                    currency = found.currency if held_in is HeldIn.OWN_CURRENCY else self.functional
                    row[column] = self.books.major(row[column], currency)
            for column in ids:
                row[column] = str(row[column])
            yield row | self.worded(row)

    def as_csv(self, columns: Sequence[str]) -> Iterator[bytes]:
        return self._written(columns, "reports/selection/csv_text", "CustomSeparated", CSV)

    def as_json_lines(self, columns: Sequence[str]) -> Iterator[bytes]:
        return self._written(columns, "reports/selection/as_it_is", "JSONEachRow", JSON)

    def _written(
        self, columns: Sequence[str], text_rule: str, format: str, settings: Mapping[str, object]
    ) -> Iterator[bytes]:
        fields = {_column(field): field for field in self.record._fields}
        cells = ", ".join(f"{self._cell(fields[column], text_rule)} AS {column}" for column in columns)
        units = self.books.minor_units
        return self.books.clickhouse.written(
            "reports/selection/cells",
            {**(self.pieces or {}), "cells": cells, "statement": f"${{{self.name}}}"},
            format,
            settings,
            **self.params,
            every_currency=list(units),
            every_minor_units=list(units.values()),
        )

    def _cell(self, field: str, text_rule: str) -> str:
        held_in = self._amounts.get(field)
        if held_in is HeldIn.OWN_CURRENCY:
            rule = "reports/selection/own_amount"
        elif held_in is HeldIn.FUNCTIONAL_CURRENCY:
            rule = "reports/selection/functional_amount"
        elif self.record.__annotations__[field] in (str, str | None):
            rule = text_rule
        else:
            rule = "reports/selection/as_it_is"
        places = self.books.minor_units.get(self.functional, 0)
        return statement(rule, "clickhouse", {"value": f"selected.{field}", "places": f"{places:d}"})


def columns_of(record: type[Any]) -> list[str]:
    return list(map(_column, record._fields))


def _column(field: str) -> str:
    return field.removesuffix("_minor")
