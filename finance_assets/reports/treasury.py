"""Valuation and market risk, computed by ClickHouse over a file's rows. These are estimates, so floats serve."""

import csv
import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation

from finance_assets.core.tables import Table
from finance_assets.currencies import minor_units
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.proof.digests import Engine

RATIO_PLACES = 8
LARGEST_PERCENT = 1000
Rows = Iterable[tuple[object, ...]]


def yearly_rate(text: str) -> float:
    is_percent = text.endswith("%")
    try:
        number = Decimal(text.removesuffix("%").replace(",", "."))
        # Without the sign, 12 is far more likely twelve per cent than 1,200.
        if 0 <= number <= (LARGEST_PERCENT if is_percent else 1):
            return float(number / 100 if is_percent else number)
    except InvalidOperation:
        pass
    raise Refused(
        "{text} is not a yearly rate.",
        text=text,
        remedy=Remedy("With --rate, write twelve per cent as 0.12 or 12%."),
    )


def loans(engine: Engine, flows: Rows, rate: float) -> Table:
    """A loan whose flows all have one sign has no rate of return."""
    with _as_csv(flows) as file:
        found = engine.rows("reports/treasury/loans", file=file, rate=rate)
    return [
        {
            "loan": row.loan,
            "currency": row.currency,
            "first_date": row.first_day,
            "flows": row.flows,
            "npv": _rounded(row.npv, minor_units().get(row.currency, 2)),
            "irr": _rounded(row.irr, RATIO_PLACES),
        }
        for row in found
    ]


def risk(engine: Engine, returns: Rows, confidence: float) -> Table:
    with _as_csv(returns) as file:
        found = engine.rows("reports/treasury/risk", file=file, tail=float(1 - Decimal(str(confidence))))
    return [
        {
            "portfolio": row.portfolio,
            "days": row.days,
            "var": _rounded(row.var, RATIO_PLACES),
            "volatility": _rounded(row.volatility, RATIO_PLACES),
            "correlation": _rounded(row.correlation, RATIO_PLACES),
        }
        for row in found
    ]


@contextmanager
def _as_csv(rows: Rows) -> Iterator[str]:
    def cell(value: object) -> object:
        if value is None:
            return math.nan
        return float(value) if isinstance(value, Decimal) else value

    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(cell, row) for row in rows)
        file.flush()
        yield file.name


def _rounded(value: float | None, places: int) -> Decimal | None:
    """Adding zero turns -0 into 0."""
    return None if value is None else Decimal(f"{value:.{places}f}") + 0
