"""Posting rules and schedules."""

import re
from decimal import Decimal
from pathlib import Path

from finance_assets.core.records import RulePart, ScheduleRow
from finance_assets.errors import Invalid
from finance_assets.intake import cells
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import FileTable

RULES = FileKind(
    "rules",
    required={
        "rule": "regla",
        "valid_from": "from desde vigente_desde",
        "part": "parte concepto",
        "kind": "type tipo",
        "account": "cuenta",
    },
    optional={"percent": "porcentaje tarifa", "fixed": "fijo valor_fijo", "currency": "moneda", "base": ""},
)
SCHEDULES = FileKind(
    "schedules",
    required={
        "name": "nombre",
        "kind": "type tipo",
        "debit": "debit_account débito cuenta_débito",
        "credit": "credit_account crédito cuenta_crédito",
        "start": "from inicio desde",
    },
    optional={
        "amount": "importe valor monto",
        "months": "meses",
        "end": "to fin hasta",
        "percent": "percents porcentaje porcentajes tarifa",
        "aged_account": "cuenta_de_cartera",
        "party": "tercero",
        "cost_center": "cost_centre centro_de_costo centro_de_costos",
    },
    personal=("party",),
)
PART_KINDS = {
    "deducted": "descontado",
    "added": "adicional",
    "withheld": "retenido",
    "recoverable": "descontable recuperable",
    "escrow": "custodia",
}
SCHEDULE_KINDS = {
    "straight_line": "accrual deferral depreciation lineal causación diferido depreciación amortización",
    "reversing": "reversible",
    "provision": "provisión deterioro",
    "income_tax": "impuesto_de_renta renta",
}
ZERO = Decimal(0)


def read_rules(path: Path, options: ReadOptions) -> list[RulePart]:
    table = FileTable(path, options, RULES)
    table.require(*RULES.required)
    columns = zip(
        table.column("rule", cells.ledger_code),
        *table.dates("valid_from"),
        table.column("part", cells.ledger_code),
        table.column("kind", cells.one_of(PART_KINDS)),
        table.column("account", cells.code),
        (
            found[0] if found else ZERO
            for found in table.column("percent", lambda cell: _percents(cell, most=1))
        ),
        (fixed or ZERO for fixed in table.numbers("fixed")[0]),
        table.column("currency", cells.currency),
        (base or "amount" for base in table.column("base", cells.code)),
        table.rows,
        strict=True,
    )
    table.check()
    return list(map(RulePart._make, columns))


def read_schedules(path: Path, options: ReadOptions) -> list[ScheduleRow]:
    table = FileTable(path, options, SCHEDULES)
    table.require(*SCHEDULES.required)
    names = table.column("name", cells.ledger_code)
    table.refuse_repeats("name", zip(table.rows, names, strict=True))
    columns = zip(
        names,
        table.column("kind", cells.one_of(SCHEDULE_KINDS)),
        table.column("debit", cells.code),
        table.column("credit", cells.code),
        *table.months("start", "end"),
        *table.numbers("amount"),
        table.column("months", cells.whole_number),
        (found or [] for found in table.column("percent", _percents)),
        (account or "" for account in table.column("aged_account", cells.code)),
        (party or 0 for party in table.column("party", cells.pseudonym)),
        (centre or "" for centre in table.column("cost_center", cells.ledger_code)),
        table.rows,
        strict=True,
    )
    table.check()
    return list(map(ScheduleRow._make, columns))


def _percents(cell: cells.Cell, most: int = 5) -> list[Decimal]:
    """No percentage reaches a thousand, so a comma can only be the decimal mark."""
    if isinstance(cell, Decimal) and 0 < cell <= 1:  # a cell formatted as 35% holds 0.35
        raise Invalid(
            "may be {number:f}% or {percent:f}%; format the column as text and type it again",
            number=cell,
            percent=cell * 100,
        )
    found = re.split(r"[\s/]+", re.sub(r" ?%", "", str(cell)))
    if len(found) > most or not all(re.fullmatch(r"\d{1,3}([.,]\d{1,10})?", each) for each in found):
        raise Invalid(
            "is not a percentage, such as 2.9"
            if most == 1
            else "is not percentages separated by spaces, such as 2.9"
        )
    return [Decimal(each.replace(",", ".")) for each in found]
