"""Charts of accounts."""

import re
from collections.abc import Callable, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, TypeVar

from finance_assets.core.records import SHARED_ROLES, Account, known_code
from finance_assets.intake import cells, puc
from finance_assets.intake.headers import FileKind
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.table import FileTable
from finance_assets.messages import Message

T = TypeVar("T")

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


class _Word(Enum):
    """An empty cell keeps a value, so clearing one takes a word."""

    NONE = auto()


def _or_none(parse: Callable[[cells.Cell], T]) -> Callable[[cells.Cell], T | _Word]:
    return lambda cell: _Word.NONE if cells.fold(cell) in ("none", "ninguno", "ninguna") else parse(cell)


def _amended(old: T, stated: T | _Word | None) -> T | None:
    if stated is None:
        return old
    return None if isinstance(stated, _Word) else stated


class _Stated(NamedTuple):
    """What one row says of an account. None is an empty cell."""

    row: int
    code: str
    name: str | None
    type: str | None
    parent: str | _Word | None
    monetary: bool | _Word | None
    by_party: bool | None
    roles: tuple[str, ...] | _Word | None
    currency: str | _Word | None
    normal_side: str | _Word | None
    remove: bool | None

    def over(self, old: Account, is_puc: bool) -> Account:
        return Account(
            code=self.code,
            name=self.name or old.name,
            type=self.type or old.type,
            parent=_amended(old.parent, self.parent),
            monetary=_amended(old.monetary, self.monetary),
            by_party=old.by_party if self.by_party is None else self.by_party,
            roles=_amended(old.roles, self.roles) or (),
            currency=_amended(old.currency, self.currency),
            normal_side=_amended(old.normal_side, self.normal_side),
            row=self.row,
            remove=bool(self.remove),
            is_puc=is_puc,
        )


def read_chart(
    path: Path, options: ReadOptions, is_puc: bool = False, stored: Mapping[str, Account] | None = None
) -> list[Account]:
    """An account that is `stored` keeps whatever the file does not state."""
    stored = stored or {}
    table = FileTable(path, options, PUC_CHART if is_puc else CHART)
    rows = _stated(table, is_puc, stored)
    for name in table.kind.required:
        for each, cell in zip(rows, table.cells(name), strict=True):
            if cell == "" and each.code not in stored and (name == "code" or not each.remove):
                table.refuse(each.row, name, Message("it is empty"))
    table.refuse_repeats("code", [(each.row, each.code) for each in rows])
    sole_roles = [
        (each.row, role)
        for each in rows
        if isinstance(each.roles, tuple)
        for role in each.roles
        if role not in SHARED_ROLES
    ]
    table.refuse_repeats("role", sole_roles)
    table.check()
    rows = [each for each in rows if each.code in stored or not each.remove]
    # A role that the file gives to one account leaves the account that has it now.
    given_roles = {role for _, role in sole_roles}
    known = {
        code: old._replace(roles=tuple(role for role in old.roles if role not in given_roles))
        for code, old in stored.items()
    }
    if is_puc:
        given_names = {each.code: each.name for each in rows if each.name}
        known = puc.complete(known, given_names, {each.code for each in rows if each.remove}, given_roles)
    return [each.over(known.get(each.code) or Account(each.code, name="", type=""), is_puc) for each in rows]


def _stated(table: FileTable, is_puc: bool, stored: Mapping[str, Account]) -> list[_Stated]:
    codes = [code or "" for code in _codes(table, is_puc, stored)]
    all_codes = {*stored, *filter(None, codes)}
    columns = zip(
        table.rows,
        codes,
        table.column("name", cells.text),
        table.column("type", _type),
        table.column("parent", _or_none(lambda cell: known_code(cells.code(cell), all_codes))),
        table.column("monetary", _or_none(cells.yes_no)),
        table.column("by_party", cells.yes_no),
        table.column("role", _or_none(_roles)),
        table.column("currency", _or_none(cells.currency)),
        table.column("normal_side", _or_none(_side)),
        table.column("remove", cells.yes_no),
        strict=True,
    )
    return list(map(_Stated._make, columns))


def _codes(table: FileTable, is_puc: bool, stored: Mapping[str, Account]) -> list[str | None]:
    # Beside a code such as 1.1, a new 1.0 is meant as it is written.
    is_dotted = any(re.search(r"[.,](?!0$)", str(code)) for code in (*table.cells("code"), *stored))

    def parse(cell: cells.Cell) -> str:
        code = known_code(cells.code(cell), stored)
        if not is_dotted and code not in stored:
            code = re.sub(r"^([0-9]+)[.,]0$", r"\1", code)
        return puc.code(code) if is_puc else code

    return table.column("code", parse)
