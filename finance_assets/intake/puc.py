"""Colombia's Plan Único de Cuentas for merchants, in which a code's digits say what the account is.

In each table the longest prefix of a code decides.
"""

import re
from collections.abc import Collection, Mapping, Set

from finance_assets.core.prefixes import by_prefix, longest
from finance_assets.core.records import Account
from finance_assets.errors import Invalid
from finance_assets.intake import cells

# Production costs (7) pass to inventories, so nothing may remain there at year-end.
TYPES = by_prefix(
    {
        "asset": "1",
        "liability": "2",
        "equity": "3",
        "income": "4",
        "expense": "5 6",
        "clearing": "7",
        "memo": "8 9",
    }
)
# IAS 21: a right to receive, or a duty to pay, a fixed number of units of currency. None marks
# groups that hold both kinds, so that a foreign balance there stops the close until someone decides.
# 2805 is one: an advance is settled in goods, but a wallet is paid back in money.
MONETARY = by_prefix(
    {
        True: "11 1215 1220 1225 1230 1235 1240 1250 1255 13 21 22 23 24 25 26 28 29",
        False: "1205 1210 1330 1340 14 15 16 17 18 19 27",
        None: "1245 1260 1295 1299 1895 2805 2910",
    }
)
# Receivables, loans and payables are kept by who owes or is owed; taxes and allowances are not.
BY_PARTY = by_prefix({True: "13 21 22 23 28", False: "1355 1399 2365 2367 2368 2370"})
# Beside the classes: allowances, accumulated depreciation, losses, returns and contra accounts.
SIDES = by_prefix(
    {
        "debit": "1 5 6 7 8 3610 3710 4175 4275 94 95 96",
        "credit": "2 3 4 9 1299 1399 1499 1592 1597 1598 1599 1698 1699 1798 1899 6225 84 85 86",
    }
)
ROLES = {
    "profit": ("360505", "3605"),
    "loss": ("361005", "3610"),
    "retained_earnings": ("370505", "3705"),
    "fx_gain": ("421020",),
    "fx_loss": ("530525",),
    "rounding": ("429581",),
}
# Income tax, current or deferred, is no part of the profit that is taxed.
INCOME_TAX_GROUP = "54"
# Banks and remittances in "moneda nacional", whatever a company has renamed them to.
PESO_ACCOUNTS = ("111005", "111505")


def code(cell: cells.Cell) -> str:
    if not re.fullmatch("[1-9][0-9]{0,29}", written := cells.code(cell)):
        raise Invalid("is not a PUC code: digits only, starting with the class, 1 to 9")
    return written


def complete(
    stored: Mapping[str, Account],
    given_names: Mapping[str, str],
    removed: Set[str],
    given_roles: Collection[str],
) -> dict[str, Account]:
    """What each row's account is, before what the row states. A stored one keeps its attributes."""
    names = {code: old.name for code, old in stored.items() if re.fullmatch(r"[1-9][0-9]*", code)}
    names |= given_names
    names = {code: name for code, name in names.items() if code not in removed}
    # A role stays where it is, unless its account is being subdivided.
    subdivided = {
        code
        for code, old in stored.items()
        if old.roles and any(other.startswith(code) for other in names.keys() - stored.keys())
    }
    held = {role for code in stored.keys() - subdivided - removed for role in stored[code].roles}
    accounts = derive(names, {*given_roles, *held})
    for code, old in stored.items():
        usual = accounts.get(code, old)
        accounts[code] = old._replace(
            parent=usual.parent, roles=usual.roles if code in subdivided else old.roles
        )
    return accounts


def derive(names: Mapping[str, str], taken_roles: Collection[str]) -> dict[str, Account]:
    """The accounts with these codes and names. Roles that the file gives itself are not given again."""
    codes = {code: code for code in names}
    parents = {code: longest(code[:-1], codes) for code in names}
    leaves = names.keys() - parents.values()
    in_pesos = (*PESO_ACCOUNTS, *(code for code, name in names.items() if _is_named_in_pesos(name)))
    accounts = {
        code: Account(
            code,
            name,
            TYPES[code[0]],
            parents[code],
            longest(code, MONETARY),
            bool(longest(code, BY_PARTY)),
            roles=("deferred_tax",) if code in leaves and code.startswith(INCOME_TAX_GROUP) else (),
            currency="COP" if code.startswith(in_pesos) else None,
            normal_side=_marked_side(name) or longest(code, SIDES),
        )
        for code, name in names.items()
    }
    for code in sorted(names, key=len):  # an auxiliary account keeps the side of a marked parent
        parent = parents[code]
        if parent and len(code) > 6 and len(parent) >= 6 and not _marked_side(names[code]):
            accounts[code] = accounts[code]._replace(normal_side=accounts[parent].normal_side)
    for role, (usual, *others) in ROLES.items():
        # Only leaves take postings: a subdivided account passes its role to its only leaf, if so.
        holders = [leaf for leaf in leaves if leaf.startswith(usual) or leaf in others]
        if len(holders) == 1 and role not in taken_roles:
            accounts[holders[0]] = accounts[holders[0]]._replace(roles=(role,))
    return accounts


def _is_named_in_pesos(name: str) -> bool:
    words = cells.fold(name)
    return "monedanacional" in words and "extranjera" not in words


def _marked_side(name: str) -> str | None:
    """The PUC marks accounts that run against their class."""
    return {"(DB)": "debit", "(CR)": "credit"}.get(name[-4:].upper())
