"""The four statements as a seal's documents: the fiscal year so far, and the year before."""

from finance_assets.core import periods
from finance_assets.seal.group_format import CASH_FLOWS, EQUITY, POSITION, RESULTS
from finance_assets.seal.seal_format import as_text
from finance_assets.statements import the_set
from finance_assets.statements.history import History
from finance_assets.statements.the_set import Column, Figure


def documents(history: History) -> dict[str, str]:
    start = history.owner.fiscal_year_start(history.last)
    year, start_before = Column(start, history.last), periods.shift(start, -12)
    same_months = Column(start_before, periods.shift(history.last, -12))
    last_year = Column(start_before, periods.shift(start, -1))
    statements = (
        (POSITION, the_set.position, [year, last_year]),
        (RESULTS, the_set.results, [year, same_months]),
        (EQUITY, the_set.equity, [year, same_months]),
        (CASH_FLOWS, the_set.cash_flows, [year, same_months]),
    )
    return {name: _text(columns, make(history, columns)) for name, make, columns in statements}


def _text(columns: list[Column], figures: list[Figure]) -> str:
    spans = [{"from": periods.label(each.first), "to": periods.label(each.last)} for each in columns]
    return as_text({"columns": spans, "lines": [_line(figure) for figure in figures]})


def _line(figure: Figure) -> dict[str, object]:
    return {
        **({"component": figure.component.code} if figure.component else {}),
        "line": figure.line.code,
        "name": figure.line.name,
        "amounts_minor": figure.amounts,
        "accounts": [
            {"entity": entity, "account": account, "amounts_minor": amounts}
            for (entity, account), amounts in figure.accounts.items()
        ],
    }
