"""Charts of accounts."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from finance_assets.core.records import SHARED_ROLES, Account, known_code
from finance_assets.intake import cells, puc
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import Table

CHART = FileKind(
    "chart",
    required={
        "code": "account? account_code account_number código cuenta? código_cuenta código_de_cuenta",
        "name": "account_name description? nombre nombre_cuenta nombre_de_cuenta nombre_de_la_cuenta "
        "denominación descripción?",
        "type": "account_type tipo tipo_de_cuenta",
    },
    optional={
        "parent": "parent_code parent_account padre cuenta_padre código_padre cuenta_superior",
        "monetary": "is_monetary monetaria monetario partida_monetaria",
        "by_party": "por_tercero por_terceros maneja_tercero maneja_terceros tercero terceros",
        "role": "roles rol función",
        "currency": "currency_code ccy moneda divisa",
        "normal_side": "normal_balance side naturaleza saldo_normal",
        "remove": "eliminar",
    },
    harmless="level nivel",
)
PUC_CHART = FileKind(
    "chart",
    required={name: CHART.required[name] for name in ("code", "name")},
    optional={"type": CHART.required["type"], **CHART.optional},
    harmless=CHART.harmless,
    bare_row=r"\d+",
)

_type = cells.one_of(
    {
        "asset": "assets activo activos",
        "liability": "liabilities pasivo pasivos",
        "equity": "patrimonio patrimonio_neto capital",
        "income": "revenue revenues ingreso ingresos",
        "expense": "expenses cost gasto gastos costo costos egreso egresos",
        "memo": "memorandum orden de_orden cuentas_de_orden",
        "clearing": "puente transitoria",
    }
)
_role = cells.one_of(
    {
        "profit": "utilidad",
        "loss": "pérdida",
        "retained_earnings": "resultados_acumulados",
        "fx_gain": "ganancia_en_cambio",
        "fx_loss": "pérdida_en_cambio",
        "rounding": "redondeo",
        "deferred_tax": "impuesto_diferido",
    }
)
_side = cells.one_of({"debit": "d dr db débito debe deudora", "credit": "c cr crédito haber acreedora"})


def _roles(cell: cells.Cell) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_role, re.split(r"[\s,;]+", str(cell)))))


def _or_none(parse: Callable[[cells.Cell], object], nothing: object = None) -> Callable[[cells.Cell], object]:
    """An empty cell keeps a value, so clearing one takes a word."""
    return lambda cell: (
        _Cleared(nothing) if cells.fold(cell) in ("none", "ninguno", "ninguna") else parse(cell)
    )


class _Cleared(NamedTuple):
    value: object


def read_chart(
    path: Path, options: ReadOptions, is_puc: bool = False, stored: Mapping[str, Account] | None = None
) -> list[Account]:
    """An account that is `stored` keeps whatever the file does not state."""
    stored = stored or {}
    table = Table(path, options, PUC_CHART if is_puc else CHART)
    rows = _stated(table, is_puc, stored)
    for name in table.kind.required:
        for row, cell in zip(rows, table.cells(name), strict=True):
            if cell == "" and row.get("code") not in stored and (name == "code" or not row.get("remove")):
                table.refuse(row["row"], name, "it is empty")
    table.refuse_repeats("code", [(row["row"], row.get("code")) for row in rows])
    roles = [(row["row"], role) for row in rows for role in row.get("roles", ())]
    table.refuse_repeats("role", [(row, role) for row, role in roles if role not in SHARED_ROLES])
    table.check()
    rows = [row for row in rows if row["code"] in stored or not row.get("remove")]
    # A role that the file gives to one account leaves the account that has it now.
    given_roles = {role for _, role in roles if role not in SHARED_ROLES}
    known = {
        code: old._replace(roles=tuple(role for role in old.roles if role not in given_roles))
        for code, old in stored.items()
    }
    if is_puc:
        known = puc.complete(known, rows, given_roles)
    return [known[row["code"]]._replace(**row) if row["code"] in known else Account(**row) for row in rows]


def _stated(table: Table, is_puc: bool, stored: Mapping[str, Account]) -> list[dict[str, Any]]:
    """Each row's cells that are not empty, by the field of an account."""
    codes = _codes(table, is_puc, stored)
    all_codes = {*stored, *filter(None, codes)}
    columns: dict[str, Sequence[object]] = {
        "code": codes,
        "name": table.column("name", cells.text),
        "type": table.column("type", _type),
        "parent": table.column("parent", _or_none(lambda cell: known_code(cells.code(cell), all_codes))),
        "monetary": table.column("monetary", _or_none(cells.yes_no)),
        "by_party": table.column("by_party", cells.yes_no),
        "roles": table.column("role", _or_none(_roles, ())),
        "currency": table.column("currency", _or_none(cells.currency)),
        "normal_side": table.column("normal_side", _or_none(_side)),
        "remove": table.column("remove", cells.yes_no),
        "row": table.rows,
    }
    return [
        {
            field: value.value if isinstance(value, _Cleared) else value
            for field, value in zip(columns, values, strict=True)
            if value is not None
        }
        for values in zip(*columns.values(), strict=True)
    ]


def _codes(table: Table, is_puc: bool, stored: Mapping[str, Account]) -> list[str | None]:
    # Beside a code such as 1.1, a new 1.0 is meant as it is written.
    is_dotted = any(re.search(r"[.,](?!0$)", str(code)) for code in (*table.cells("code"), *stored))

    def parse(cell: cells.Cell) -> str:
        code = known_code(cells.code(cell), stored)
        if not is_dotted and code not in stored:
            code = re.sub(r"^([0-9]+)[.,]0$", r"\1", code)
        return puc.code(code) if is_puc else code

    return table.column("code", parse)
