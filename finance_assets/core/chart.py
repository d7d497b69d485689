"""The chart of accounts. What the close does with an account comes from its attributes, never its digits."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from finance_assets.core.books import Books
from finance_assets.core.entities import Entity
from finance_assets.core.records import SHARED_ROLES, Account
from finance_assets.errors import Refused
from finance_assets.messages import Message, from_json

DEEPEST_LEVEL = 20


class Chart:
    def __init__(
        self, accounts: Iterable[Account], mappings: Mapping[str, Mapping[str, str]] | None = None
    ) -> None:
        self.accounts = {account.code: account for account in accounts}
        # By scheme, the line of each account that has a row of its own.
        self.mappings = mappings or {}

    @cached_property
    def parents(self) -> set[str]:
        return {account.parent for account in self.accounts.values() if account.parent}

    @cached_property
    def by_party(self) -> set[str]:
        return {code for code, account in self.accounts.items() if account.by_party}

    @cached_property
    def roles(self) -> dict[str, str]:
        """The account of each role that only one may hold."""
        held = ((role, code) for code, account in self.accounts.items() for role in account.roles)
        return {role: code for role, code in held if role not in SHARED_ROLES}

    def holders(self, role: str) -> list[str]:
        return [code for code, account in self.accounts.items() if role in account.roles]

    def of_type(self, *types: str) -> list[str]:
        return [code for code, account in self.accounts.items() if account.type in types]

    def postable(self, *types: str) -> list[Account]:
        """In the order of their codes; of any type, where none is named."""
        found = [account for code, account in sorted(self.accounts.items()) if code not in self.parents]
        return [account for account in found if not types or account.type in types]

    def holder(self, role: str) -> str:
        if role not in self.roles:
            raise Refused(
                "No account has the role {role}, which a voucher needs now. "
                "Give it to one in the chart's `role` column and import the chart again.",
                role=role,
            )
        return self.roles[role]

    def lineage(self, code: str) -> list[str]:
        """The codes from the top of the chart down to this one. A cycle ends past DEEPEST_LEVEL."""
        path = [code]
        while len(path) <= DEEPEST_LEVEL and (account := self.accounts.get(path[0])) and account.parent:
            path.insert(0, account.parent)
        return path


# By name, each with its version.
_loaded: dict[str, tuple[object, Chart]] = {}


def load_chart(books: Books, name: str) -> Chart:
    version = books.pg.row("core/chart/chart_version", chart=name)
    known = _loaded.get(name)
    if not known or known[0] != version:
        rows = books.pg.rows("core/chart/accounts", chart=name)
        accounts = (Account(*row)._replace(roles=tuple(row.roles)) for row in rows)
        mappings = dict(books.pg.rows("core/chart/mappings", chart=name))
        known = _loaded[name] = version, Chart(accounts, mappings)
    return known[1]


def lock_charts(books: Books) -> None:
    """Until the transaction ends."""
    books.pg.run("core/chart/lock_charts")


def require_may_change(books: Books, chart: str) -> None:
    if books.person:
        books.person.call("require_may_change", "chart", chart)


def is_liability(books: Books, entity: Entity, code: str) -> bool:
    account = load_chart(books, entity.chart).accounts.get(code)
    return account is not None and account.type == "liability"


def posting_faults(
    books: Books, entity: Entity, postings: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], Message]:
    """Of these accounts, each with a currency, those that cannot take it, and why."""
    accounts = [account for account, _ in postings]
    currencies = [currency for _, currency in postings]
    rows = books.pg.rows(
        "core/chart/posting_faults", entity=entity.entity_id, accounts=accounts, currencies=currencies
    )
    return {(row.account, row.currency): from_json(row.cause) for row in rows}
