"""Valuation and market risk, computed by ClickHouse over a file's rows. These are estimates, so floats serve."""

import csv
import math
import tempfile
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from finance_assets.core.tables import Table
from finance_assets.currencies import minor_units
from finance_assets.errors import Refused
from finance_assets.proof.digests import Engine

RATIO_PLACES = 8


def yearly_rate(text: str) -> float:
    try:
        rate = Decimal(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        if 0 <= rate <= (10 if text.endswith("%") else 1):
            return float(rate)
    except InvalidOperation:
        pass
    raise Refused(f"--rate {text} is not a yearly rate. Write twelve per cent as 0.12 or 12%.")


def loans(engine: Engine, flows: Iterable[Any], rate: float) -> Table:
    """A loan whose flows all have one sign has no rate of return."""
    return [
        {
            "loan": row.loan,
            "currency": row.currency,
            "first_date": row.first_day,
            "flows": row.flows,
            "npv": _rounded(row.npv, minor_units().get(row.currency, 2)),
            "irr": _rounded(row.irr, RATIO_PLACES),
        }
        for row in _over(engine, "reports/treasury/loans", flows, rate=rate)
    ]


def risk(engine: Engine, returns: Iterable[Any], confidence: float) -> Table:
    return [
        {
            "portfolio": row.portfolio,
            "days": row.days,
            **{
                name: _rounded(getattr(row, name), RATIO_PLACES)
                for name in ("var", "volatility", "correlation")
            },
        }
        for row in _over(engine, "reports/treasury/risk", returns, tail=float(1 - Decimal(str(confidence))))
    ]


def _over(engine: Engine, name: str, rows: Iterable[Any], **params: Any) -> list[Any]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [float(cell) if isinstance(cell, Decimal) else math.nan if cell is None else cell for cell in row]
            for row in rows
        )
        file.flush()
        return engine.rows(name, file=file.name, **params)


def _rounded(value: float | None, places: int) -> Decimal | None:
    return None if value is None else Decimal(f"{value:.{places}f}") + 0
