"""Adding, changing and removing accounts. A change that alters what the books mean carries a warning."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from finance_assets.core import changes, mapping_import, sources
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Change, Effect, Saving, Values
from finance_assets.core.chart import DEEPEST_LEVEL, Chart, load_chart, lock_charts, require_may_change
from finance_assets.core.records import RESULT_TYPES, ROLES, Account
from finance_assets.errors import BadFile, Problem
from finance_assets.messages import Message

# A file that renames this many of the accounts that it shares with a chart, and most of them, is another chart.
MANY_RENAMED = 5


class _User(NamedTuple):
    """Something other than a posting that depends on an account."""

    name: Message
    # A whole sentence, so that it still has a translation when a proposal has stored it as text.
    warning: Message


_USERS = {
    "bank_account": _User(Message("a bank statement"), Message("a bank statement uses it")),
    "rule": _User(Message("a posting rule"), Message("a posting rule uses it")),
    "schedule": _User(Message("a schedule"), Message("a schedule uses it")),
    "wallet": _User(Message("a wallet"), Message("a wallet uses it")),
}


def import_chart(
    books: Books, name: str, accounts: list[Account], path: Path, saving: Saving = SAVE
) -> Effect:
    """Accounts that the file leaves out stay."""
    require_may_change(books, name)
    with books.pg.transaction():
        lock_charts(books)
        stored = load_chart(books, name)
        in_use = dict(books.pg.rows("core/chart_import/accounts_in_use", **sources.PARAMS, chart=name))
        merged = _merged(stored, accounts)
        removed = [account for account in accounts if account.remove and account.code in stored.accounts]
        named_by = {
            code: _USERS[kind] for code, kind in books.pg.rows("core/chart_import/accounts_named", chart=name)
        }
        if problems := [
            *_structure_problems(books, merged),
            *_stranded_postings(books, name, stored, merged, in_use),
            *_still_needed(stored, merged, removed, in_use, named_by),
        ]:
            raise BadFile(path, problems)
        merged = mapping_import.carried_over(stored, merged, {each.code for each in accounts if each.is_puc})
        found = [
            *_changes(stored, merged, accounts, in_use, named_by),
            *mapping_import.changes_with_chart(stored, merged, in_use),
        ]

        def write(import_id: int) -> None:
            changed = {change.item for change in found}
            rows = [account._asdict() for code, account in merged.accounts.items() if code in changed]
            books.pg.run("core/chart_import/save_accounts", chart=name, accounts=books.pg.json(rows))
            books.pg.run(
                "core/chart_import/remove_accounts", chart=name, codes=[account.code for account in removed]
            )
            mapping_import.save_rows(books, name, stored, merged)

        return changes.save(books, saving, "chart imported", path, found, write, chart=name)


def values_of(account: Account | None) -> Values | None:
    """By the columns of a chart's file."""
    if account is None:
        return None
    return {
        "name": account.name,
        "type": account.type,
        "parent": account.parent,
        "monetary": account.monetary,
        "by_party": account.by_party,
        "currency": account.currency,
        "normal_side": account.normal_side,
        "role": account.roles,
    }


def _merged(stored: Chart, accounts: list[Account]) -> Chart:
    given = [
        account._replace(roles=tuple(sorted(account.roles))) for account in accounts if not account.remove
    ]
    moved_roles, removed = Chart(given).roles, {account.code for account in accounts if account.remove}
    kept = [
        account._replace(roles=tuple(role for role in account.roles if role not in moved_roles))
        for code, account in stored.accounts.items()
        if code not in removed
    ]
    return Chart([*kept, *given])


def _changes(
    stored: Chart, merged: Chart, given: list[Account], in_use: Collection[str], named_by: dict[str, _User]
) -> Iterator[Change]:
    shared = [account for account in given if account.code in stored.accounts]
    renamed = sum(account.name != stored.accounts[account.code].name for account in shared)
    is_other_chart = bool(in_use) and renamed >= MANY_RENAMED and 2 * renamed > len(shared)
    padded = {code.lstrip("0"): code for code in stored.accounts if code.startswith("0")}
    for code in sorted(stored.accounts.keys() | merged.accounts.keys()):
        old, new = stored.accounts.get(code), merged.accounts.get(code)
        lost_roles = set(old.roles if old else ()) - set(new.roles if new else ())
        for change in changes.between(code, values_of(old), values_of(new)):
            is_recast = change.field in ("type", "by_party") or (change.field == "monetary" and change.old)
            warning: Message | str = ""
            if lost_roles and change.field in ("role", ""):
                warning = Message("it loses a role")
            elif is_recast and code in in_use:
                warning = Message("it has postings")
            elif change.field == "type" and code in named_by:
                warning = named_by[code].warning
            elif change.field == "name" and is_other_chart:
                warning = Message("most names differ: this may be another chart")
            elif not old and code in padded:
                warning = Message("it may be {code} without its zeros", code=padded[code])
            yield change._replace(warning=warning)


def _still_needed(
    stored: Chart, merged: Chart, removed: list[Account], in_use: Collection[str], named_by: dict[str, _User]
) -> Iterator[Problem]:
    for code, account in merged.accounts.items():
        parent = account.parent
        if parent in named_by and parent not in in_use and parent not in stored.parents:
            cause = Message(
                "{user} uses {parent}, so it cannot take {code} under it",
                user=named_by[parent].name,
                parent=parent,
                code=code,
            )
            yield Problem(account.row, "parent", cause)
    for account in removed:
        if account.code in in_use or account.code in named_by:
            user = Message("a posting") if account.code in in_use else named_by[account.code].name
            yield Problem(
                account.row,
                "remove",
                Message("{user} uses {code}, so it cannot be removed", user=user, code=account.code),
            )


def _structure_problems(books: Books, chart: Chart) -> Iterator[Problem]:
    for code, account in chart.accounts.items():
        if account.parent and account.parent not in chart.accounts:
            yield Problem(
                account.row,
                "parent",
                Message(
                    "{parent}, the parent of {code}, is not in the chart", parent=account.parent, code=code
                ),
            )
        if len(chart.lineage(code)) > DEEPEST_LEVEL:
            yield Problem(
                account.row,
                "parent",
                Message(
                    "{code} is its own ancestor, or over {most} levels deep", code=code, most=DEEPEST_LEVEL
                ),
            )
        if account.currency and account.currency not in books.minor_units:
            yield Problem(
                account.row,
                "currency",
                Message("{currency} is not an ISO 4217 currency", currency=account.currency),
            )
        for role in account.roles:
            if account.type not in ROLES[role] or code in chart.parents:
                cause = Message(
                    "{role} needs an income or expense account with no sub-accounts: not {code}"
                    if ROLES[role] == RESULT_TYPES
                    else "{role} needs an equity account with no sub-accounts: not {code}",
                    role=role,
                    code=code,
                )
                yield Problem(account.row, "role", cause)


def _stranded_postings(
    books: Books, name: str, stored: Chart, merged: Chart, in_use: dict[str, list[str]]
) -> Iterator[Problem]:
    signed_off = {code for (code,) in books.pg.rows("core/chart_import/accounts_signed_off", chart=name)}
    for code, account in merged.accounts.items():
        if account.parent in in_use:
            yield Problem(
                account.row,
                "parent",
                Message(
                    "{parent} has postings, so it cannot take {code} under it",
                    parent=account.parent,
                    code=code,
                ),
            )
        if account.currency and (others := set(in_use.get(code, ())) - {account.currency}):
            yield Problem(
                account.row,
                "currency",
                Message("{code} already has postings in {currencies}", code=code, currencies=sorted(others)),
            )
        old = stored.accounts.get(code, account)
        is_recast = (account.type, account.by_party) != (old.type, old.by_party)
        if is_recast and books.pg.rows("core/chart_import/wallet_of_account", chart=name, account=code):
            yield Problem(
                account.row,
                None,
                Message("{code} has wallets, so its type and by_party cannot change", code=code),
            )
        if code in signed_off:
            cause = Message(
                "{code} has lines in a finalised month: move its balance to a new account instead", code=code
            )
            if account.type != old.type:
                yield Problem(account.row, "type", cause)
            if account.by_party and not old.by_party:
                yield Problem(account.row, "by_party", cause)
