"""Charts of accounts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from finance_assets.intake import cells, puc
from finance_assets.intake.headers import Layout
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import Table
from finance_assets.ledger.records import SHARED_ROLES, Account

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
        "deferred_tax": "impuesto_diferido",
    }
)
_side = cells.one_of({"debit": "d dr db débito debe deudora", "credit": "c cr crédito haber acreedora"})


def _roles(cell: cells.Cell) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_role, re.split(r"[\s,;]+", str(cell)))))


def read_chart(
    path: Path, options: ReadOptions, is_puc: bool = False, stored: Mapping[str, Account] | None = None
) -> list[Account]:
    """An account that is `stored` keeps what the file has no column for."""
    table = Table(path, options, PUC_LAYOUT if is_puc else LAYOUT)
    table.require(*table.layout.required)
    stated = {
        "code": table.column("code", puc.code if is_puc else cells.code),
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
    rows: list[dict[str, Any]] = [
        {field: value for field, value in zip(stated, values, strict=True) if value is not None}
        for values in zip(*stated.values(), strict=True)
    ]
    table.refuse_repeats("code", [(row["row"], row.get("code")) for row in rows])
    roles = [(row["row"], role) for row in rows for role in row.get("roles", ())]
    table.refuse_repeats("role", [(row, role) for row, role in roles if role not in SHARED_ROLES])
    table.check()
    kept = {name.replace("role", "roles") for name in LAYOUT.columns.keys() - table.headings.keys()}
    stored = stored or {}
    names = {code: old.name for code, old in stored.items() if re.fullmatch(r"[1-9][0-9]*", code)}
    names |= {row["code"]: row["name"] for row in rows}
    for row in rows:
        if old := stored.get(row["code"]):
            # The PUC's codes give the parents, and an account that is subdivided passes its roles on.
            is_subdivided = old.roles and any(code.startswith(old.code) for code in names.keys() - {old.code})
            derived = {"parent", *["roles"] * bool(is_subdivided)} if is_puc else set()
            row |= {field: getattr(old, field) for field in kept - derived}
            if is_puc:  # the preset's pesos could exclude postings that the account already has
                row.setdefault("currency", old.currency)
    if is_puc:
        usual = puc.derive(names, {role for row in rows for role in row.get("roles", ())})
        return [usual[row["code"]]._replace(**row) for row in rows]
    return [Account(**row) for row in rows]
