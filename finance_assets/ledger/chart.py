"""The chart of accounts. What the close does with an account comes from its attributes, never its digits."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from finance_assets.errors import BadFile, Problem, Refused
from finance_assets.ledger.books import Books
from finance_assets.ledger.entities import Entity
from finance_assets.ledger.records import ROLES, SHARED_ROLES, Account

DEEPEST_LEVEL = 20


class Chart:
    def __init__(self, accounts: Iterable[Account]) -> None:
        self.accounts = {account.code: account for account in accounts}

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
                f"No account has the role {role}, which a voucher needs now. "
                "Give it to one in the chart's `role` column and import the chart again."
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
    version = books.pg.row("setup/chart_version", chart=name)
    known = _loaded.get(name)
    if not known or known[0] != version:
        rows = books.pg.rows("setup/accounts", chart=name)
        accounts = (Account(*row[:6], tuple(row.roles), *row[7:]) for row in rows)  # type: ignore[call-arg]
        known = _loaded[name] = version, Chart(accounts)
    return known[1]


def posting_faults(
    books: Books, entity: Entity, postings: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """Of these accounts, each with a currency, those that cannot take it, and why."""
    accounts, currencies = ([posting[side] for posting in postings] for side in (0, 1))
    rows = books.pg.rows(
        "setup/posting_faults", entity=entity.entity_id, accounts=accounts, currencies=currencies
    )
    return {(row.account, row.currency): row.fault for row in rows}


def import_chart(books: Books, name: str, accounts: list[Account], path: Path, dry_run: bool = False) -> int:
    """Add and update accounts, and count those that changed. Accounts that the file leaves out stay."""
    with books.pg.transaction(force_rollback=dry_run):
        books.pg.run("setup/lock_charts")
        stored = load_chart(books, name)
        moved_roles = Chart(accounts).roles
        kept = [
            account._replace(roles=tuple(role for role in account.roles if role not in moved_roles))
            for account in stored.accounts.values()
        ]
        given = [account._replace(roles=tuple(sorted(account.roles))) for account in accounts]
        merged = Chart([*kept, *given])
        if problems := [
            *_structure_problems(books, merged),
            *_stranded_postings(books, name, stored, merged),
        ]:
            raise BadFile(path, problems)
        changed = [
            account._asdict()
            for code, account in merged.accounts.items()
            if account._replace(row=None) != stored.accounts.get(code)
        ]
        if changed:
            books.pg.run("setup/save_accounts", chart=name, accounts=books.pg.json(changed))
        books.pg.log("chart imported", chart=name, file=path.name, changed=changed)
    return len(changed)


def _structure_problems(books: Books, chart: Chart) -> Iterator[Problem]:
    for code, account in chart.accounts.items():
        if account.parent and account.parent not in chart.accounts:
            yield Problem(
                account.row, "parent", f"{account.parent}, the parent of {code}, is not in the chart"
            )
        if len(chart.lineage(code)) > DEEPEST_LEVEL:
            yield Problem(
                account.row, "parent", f"{code} is its own ancestor, or over {DEEPEST_LEVEL} levels deep"
            )
        if account.currency and account.currency not in books.minor_units:
            yield Problem(account.row, "currency", f"{account.currency} is not an ISO 4217 currency")
        for role in account.roles:
            if account.type not in ROLES[role] or code in chart.parents:
                types = " or ".join(ROLES[role])
                yield Problem(
                    account.row, "role", f"{role} needs an {types} account with no sub-accounts: not {code}"
                )


def _stranded_postings(books: Books, name: str, stored: Chart, merged: Chart) -> Iterator[Problem]:
    in_use = dict(books.pg.rows("setup/accounts_in_use", chart=name))
    signed_off = {row.account for row in books.pg.rows("setup/accounts_signed_off", chart=name)}
    for code, account in merged.accounts.items():
        if account.parent in in_use:
            yield Problem(
                account.row, "parent", f"{account.parent} has postings, so it cannot take {code} under it"
            )
        if account.currency and (others := set(in_use.get(code, ())) - {account.currency}):
            yield Problem(
                account.row, "currency", f"{code} already has postings in {', '.join(sorted(others))}"
            )
        old = stored.accounts.get(code, account)
        is_recast = (account.type, account.by_party) != (old.type, old.by_party)
        if is_recast and books.pg.rows("setup/wallet_of_account", chart=name, account=code):
            yield Problem(account.row, None, f"{code} has wallets, so its type and by_party cannot change")
        if code in signed_off:
            changes = {
                "type": account.type != old.type,
                "by_party": account.by_party and not old.by_party,
            }
            for column in filter(changes.get, changes):
                cause = f"{code} has lines in a finalised month: move its balance to a new account instead"
                yield Problem(account.row, column, cause)
