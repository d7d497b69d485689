"""The files that `finance analyse` reads: loans' cash flows, and portfolios' daily returns."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from finance_assets.currencies import minor_units
from finance_assets.intake import cells
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import FileTable
from finance_assets.messages import Message

CASH_FLOWS = FileKind(
    "loans",
    required={"loan": "loan_id préstamo crédito", "date": "payment_date fecha fecha_de_pago"},
    optional={
        "amount": "cash_flow flujo flujo_de_caja importe valor monto",
        "amount_minor": "cash_flow_minor",
        "currency": "moneda divisa",
    },
)
RETURNS = FileKind(
    "returns",
    required={
        "portfolio": "portfolio_id portafolio cartera",
        "date": "return_date fecha",
        "return": "daily_return rendimiento retorno rentabilidad",
    },
    optional={"benchmark": "benchmark_return índice rendimiento_del_índice"},
)


class CashFlow(NamedTuple):
    loan: str
    day: date
    # Empty where the file names none.
    currency: str
    # In major units.
    amount: Decimal


class DailyReturn(NamedTuple):
    """Returns are fractions, such as 0.015."""

    portfolio: str
    day: date
    own: Decimal
    benchmark: Decimal | None


def read_cash_flows(path: Path, options: ReadOptions) -> Iterator[CashFlow]:
    """A bad file raises after its last row."""
    table = FileTable(path, options, CASH_FLOWS, chunked=True)
    column = "amount_minor" if "amount_minor" in table.headings else "amount"
    if ("amount" in table.headings) == ("amount_minor" in table.headings):
        table.refuse(
            None, None, Message("it needs one column of amounts: amount, or amount_minor with currency")
        )
        table.check()
    currencies: dict[str, str | None] = {}
    for rows in table.chunks():
        table.require("loan", "date", column)
        if column == "amount_minor":
            table.require("currency")
        for row, loan, day, amount, currency in zip(
            rows,
            table.column("loan", cells.code),
            *table.dates("date"),
            *table.numbers(column),
            table.column("currency", cells.currency),
            strict=True,
        ):
            if currency and currency not in minor_units():
                table.refuse(
                    row, "currency", Message("{currency} is not an ISO 4217 currency", currency=currency)
                )
            elif loan and currencies.setdefault(loan, currency) != currency:
                table.refuse(
                    row, "currency", Message("loan {loan} has flows in another currency too", loan=loan)
                )
            elif loan and day and amount is not None and not table.problems:
                if column == "amount_minor":
                    amount = amount.scaleb(-minor_units()[currency])
                yield CashFlow(loan, day, currency or "", amount)
    table.check()


def read_returns(path: Path, options: ReadOptions) -> Iterator[DailyReturn]:
    """A bad file raises after its last row."""
    table = FileTable(path, options, RETURNS, chunked=True)
    seen = set()
    for rows in table.chunks():
        table.require(*RETURNS.required)
        for row, portfolio, day, own, benchmark in zip(
            rows,
            table.column("portfolio", cells.code),
            *table.dates("date"),
            *table.numbers("return", "benchmark"),
            strict=True,
        ):
            if portfolio and day and own is not None:
                if (key := hash((portfolio, day))) in seen:
                    table.refuse(
                        row,
                        "date",
                        Message("{portfolio} already has a return for {day}", portfolio=portfolio, day=day),
                    )
                if own < -1:
                    table.refuse(
                        row,
                        "return",
                        Message("{own:f} loses more than everything; write 1.5% as 0.015", own=own),
                    )
                seen.add(key)
                yield DailyReturn(portfolio, day, own, benchmark)
    table.check()
