"""Figures as Dagster's UI shows them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import dagster as dg

from finance_assets.core.tables import Table

ROWS_SHOWN = 500


def as_metadata(shown: Mapping[str, object]) -> dict[str, Any]:
    return {
        title: _table(value) if isinstance(value, list) else value
        for title, value in shown.items()
        if value != []
    }


def _table(rows: Table) -> dg.TableMetadataValue:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    records = [dg.TableRecord({name: _cell(row.get(name)) for name in columns}) for row in rows[:ROWS_SHOWN]]
    if hidden := len(rows) - len(records):
        records.append(dg.TableRecord(dict.fromkeys(columns, "") | {columns[0]: f"and {hidden:,} more"}))
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in columns]))


def _cell(value: object) -> str:
    """Text, because a number would pass through a float on its way to the browser."""
    if isinstance(value, Decimal):
        return f"{value:,f}"
    return "" if value is None else str(value)
