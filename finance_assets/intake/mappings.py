"""Mappings, and the comparatives of the year before the books: the files that name a scheme's lines."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from finance_assets.core.chart import Chart
from finance_assets.core.records import Account, MappingRow, PublishedFigure, known_code
from finance_assets.core.schemes import Line, Scheme, scheme_named, shipped_schemes
from finance_assets.errors import Invalid
from finance_assets.intake import cells
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import FileTable
from finance_assets.messages import Message

_LINE = "línea rubro renglón partida concepto?"
MAPPING = FileKind(
    "mapping",
    required={
        "account": "code? account_code account_number cuenta código? código_cuenta código_de_cuenta",
        "line": f"{_LINE} código_agrupador",
    },
    optional={},
    harmless="name account_name nombre description descripción type tipo level nivel",
)
COMPARATIVES = FileKind(
    "comparatives",
    required={"line": _LINE, "amount": "importe valor monto saldo"},
    optional={"statement": "estado estado_financiero"},
    harmless="name nombre note notes nota notas level nivel",
)
STATEMENTS = {
    "position": "balance_sheet balance situación_financiera",
    "results": "income_statement resultados",
    "flows": "cash_flow cash_flows flujos flujos_de_efectivo",
}
# How published statements write a zero.
DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")


def read_mapping(path: Path, options: ReadOptions, scheme: str, chart: Chart) -> list[MappingRow]:
    """A row with an empty line changes nothing."""
    table = FileTable(path, options, MAPPING)
    table.require("account")
    accounts = table.column("account", lambda cell: known_code(cells.code(cell), chart.accounts))
    table.refuse_repeats("account", zip(table.rows, accounts, strict=True))
    found = []
    for row, code, written in zip(table.rows, accounts, table.column("line", cells.ledger_code), strict=True):
        if code and written:
            try:
                found.append(MappingRow(code, _line_for(chart.accounts.get(code), scheme, written), row))
            except Invalid as fault:
                table.refuse(row, "line", cells.said_of(written, fault.message))
    table.check()
    return found


def read_comparatives(path: Path, options: ReadOptions, scheme: Scheme) -> list[PublishedFigure]:
    """A row with no amount, such as a heading, is left out."""
    table = FileTable(path, options, COMPARATIVES)
    columns = zip(
        table.rows,
        table.column("statement", cells.one_of(STATEMENTS)),
        table.column("line", cells.text),
        *table.numbers("amount", absent=DASHES),
        strict=True,
    )
    found = []
    for row, part, written, amount in columns:
        if amount is None:
            continue
        try:
            found.append(PublishedFigure(*_published_line(scheme, part, written or ""), amount, row))
        except Invalid as fault:
            table.refuse(row, "line", cells.said_of(written or "", fault.message))
    table.refuse_repeats("line", [(each.row, each.line) for each in found])
    if not (found or table.problems):
        table.refuse(None, "amount", Message("it is empty"))
    table.check()
    return found


def _line_for(account: Account | None, scheme_name: str, written: str) -> str | None:
    if cells.fold(written) in ("none", "ninguno", "ninguna"):
        return None
    if scheme_name not in shipped_schemes():
        return written
    scheme = scheme_named(scheme_name)
    if named := _named(scheme.mappable.values(), written):
        # A liability and an expense may go by one name.
        return next((line for line in named if account and account.type in line.types), named[0]).code
    if _named((line for lines in scheme.parts.values() for line in lines), written):
        raise Invalid("is worked out from other lines, and takes no account")
    raise _unknown(scheme, scheme.mappable.values(), written)


def _published_line(scheme: Scheme, stated: str | None, written: str) -> tuple[str, str]:
    parts = [stated] if stated else list(STATEMENTS)
    named = [(part, line.code) for part in parts for line in _named(scheme.parts[part], written)]
    if not named:
        raise _unknown(scheme, [line for part in parts for line in scheme.parts[part]], written)
    if len(named) > 1:
        raise Invalid(
            "may be any of {lines}; write one of those, or say which statement it is in the column statement",
            lines=[code for _, code in named],
        )
    return named[0]


def _named(lines: Iterable[Line], written: str) -> list[Line]:
    return [line for line in lines if cells.fold(written) in _spellings(line)]


def _spellings(line: Line) -> list[str]:
    return [cells.fold(each) for each in (line.code, line.name, line.spanish)]


def _unknown(scheme: Scheme, lines: Iterable[Line], written: str) -> Invalid:
    codes = {spelling: line.code for line in lines for spelling in _spellings(line)}
    if close := get_close_matches(cells.fold(written)[:100], codes, n=1):
        return Invalid(
            "is no line of {scheme}; the nearest is {line}", scheme=scheme.name, line=codes[close[0]]
        )
    return Invalid("is no line of {scheme}; the workbook to fill in lists them", scheme=scheme.name)
