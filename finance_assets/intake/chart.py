"""Charts of accounts."""

import re
from pathlib import Path

from finance_assets.errors import Refused
from finance_assets.intake import cells, puc
from finance_assets.intake.headers import Layout
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import Table
from finance_assets.ledger.records import Account

LAYOUT = Layout(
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
    },
)
PUC_LAYOUT = Layout(
    required={name: LAYOUT.required[name] for name in ("code", "name")},
    optional={"type": LAYOUT.required["type"], **LAYOUT.optional},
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
    }
)
_side = cells.one_of({"debit": "d dr db débito debe deudora", "credit": "c cr crédito haber acreedora"})


def _roles(cell: cells.Cell) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_role, re.split(r"[\s,;]+", str(cell)))))


def read_chart(path: Path, options: ReadOptions, preset: str | None = None) -> list[Account]:
    if preset not in (None, "puc"):
        raise Refused(f"There is no preset {preset!r}. The only one is puc.")
    table = Table(path, options, PUC_LAYOUT if preset else LAYOUT)
    table.require(*table.layout.required)
    stated = {
        "code": table.column("code", puc.code if preset else cells.code),
        "name": table.column("name", cells.text),
        "type": table.column("type", _type),
        "parent": table.column("parent", cells.code),
        "monetary": table.column("monetary", cells.yes_no),
        "by_party": table.column("by_party", cells.yes_no),
        "roles": table.column("role", _roles),
        "currency": table.column("currency", cells.currency),
        "normal_side": table.column("normal_side", _side),
        "row": table.rows,
    }
    rows = [
        {field: value for field, value in zip(stated, values, strict=True) if value is not None}
        for values in zip(*stated.values(), strict=True)
    ]
    _refuse_repeats(table, "code", [(row["row"], row["code"]) for row in rows if "code" in row])
    _refuse_repeats(table, "role", [(row["row"], role) for row in rows for role in row.get("roles", ())])
    table.check()
    if preset:
        taken = {role for row in rows for role in row.get("roles", ())}
        derived = puc.derive({row["code"]: row["name"] for row in rows}, taken)
        return [derived[row["code"]]._replace(**row) for row in rows]
    return [Account(**row) for row in rows]


def _refuse_repeats(table: Table, name: str, values: list[tuple[int, str]]) -> None:
    first: dict[str, int] = {}
    for row, value in values:
        if first.setdefault(value, row) != row:
            table.refuse(row, name, f"{cells.show(value)} is already on row {first[value]}")
