"""What an auditor asks of the seals: which there are, and what changed between two revisions."""

from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.core.mappings import MAPPINGS, SealedLine
from finance_assets.core.money import Amount
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.seal import seals
from finance_assets.seal.seal_format import CHART, RATES, VOUCHERS, SealedVoucher, TrialBalanceRow
from finance_assets.seal.seals import Revision

# Those of an account that a seal depends on.
ATTRIBUTES = ("type", "monetary", "by_party", "roles", "currency")


class AccountChange(NamedTuple):
    """The later revision's figures less the earlier one's."""

    account: str
    name: str
    opening_minor: Amount
    debit_minor: Amount
    credit_minor: Amount
    after_closing_minor: Amount


class AddedVoucher(NamedTuple):
    number: int
    id: str
    kind: str
    name: str
    total_minor: Amount
    prepared_by: str
    approved_by: str | None


def seal_list(books: Books, entity: Entity, first: int | None, last: int | None) -> Table:
    states = seals.month_states(books, entity, periods.current())
    current = {state.seal_hash for state in states if state.is_current}
    rows: Table = []
    for revision in seals.revisions(books, entity, first, last):
        seal = revision.seal
        rows.append(
            {
                "entity": entity.entity_id,
                "period": periods.label(revision.period),
                "revision": revision.revision,
                "current": revision.hash in current,
                "archived": bool(revision.objects),
                "sealed_at": seal["sealed_at"],
                "lines": seal["line_count"],
                "digest": seal["digest"],
                "seal": revision.hash,
            }
        )
    return rows


def seal_diff(books: Books, month: Month, old: int | None, new: int | None) -> dict[str, Table]:
    """By default, the latest revision against the one before it."""
    history = {
        found.revision: found for found in seals.revisions(books, month.entity, month.period, month.period)
    }
    new = new or len(history)
    old = old or new - 1
    if old not in history or new not in history or old >= new:
        raise Refused(
            "{month} has {count} revision(s).",
            month=month,
            count=len(history),
            remedy=Remedy("Name an --old and a later --new from `finance seal list`."),
        )
    earlier, later, currency = history[old], history[new], month.entity.currency
    accounts = account_changes(seals.trial_balance(books, earlier), seals.trial_balance(books, later))
    return {
        "revisions": [
            {"revision": each.revision, "seal": each.hash, "previous": each.seal["previous"]}
            for each in (earlier, later)
        ],
        "accounts": books.readable(accounts, currency),
        "vouchers": books.readable(_added_vouchers(books, earlier, later), currency),
        "rates": _rate_changes(books, earlier, later),
        "chart": [*_chart_changes(books, earlier, later), *_line_changes(books, earlier, later)],
    }


def account_changes(earlier: list[TrialBalanceRow], later: list[TrialBalanceRow]) -> list[AccountChange]:
    before, after = {row.account: row for row in earlier}, {row.account: row for row in later}
    changes = []
    for account, named in sorted((before | after).items()):
        absent = TrialBalanceRow(account, named.name, 0, 0, 0, 0, 0)
        old, new = before.get(account, absent), after.get(account, absent)
        differences = (
            new.opening_minor - old.opening_minor,
            new.debit_minor - old.debit_minor,
            new.credit_minor - old.credit_minor,
            new.after_closing_minor - old.after_closing_minor,
        )
        if any(differences):
            changes.append(AccountChange(account, named.name, *differences))
    return changes


def _added_vouchers(books: Books, earlier: Revision, later: Revision) -> list[AddedVoucher]:
    known = {voucher["number"] for voucher in seals.document(books, earlier, VOUCHERS)}
    vouchers: list[SealedVoucher] = seals.document(books, later, VOUCHERS)
    return sorted(
        AddedVoucher(
            number=voucher["number"],
            id=voucher["id"],
            kind=voucher["kind"],
            name=voucher["name"],
            total_minor=voucher["total_minor"],
            prepared_by=voucher["prepared_by"],
            approved_by=voucher["approved_by"],
        )
        for voucher in vouchers
        if voucher["number"] not in known
    )


def _rate_changes(books: Books, earlier: Revision, later: Revision) -> Table:
    before = {rate["currency"]: rate for rate in seals.document(books, earlier, RATES)}
    after = {rate["currency"]: rate for rate in seals.document(books, later, RATES)}
    changes: Table = []
    for currency in sorted(before | after):
        old, new = before.get(currency, {}), after.get(currency, {})
        if old.get("exactly") != new.get("exactly"):
            changes.append({"currency": currency, "old": old.get("rate"), "new": new.get("rate")})
    return changes


def _chart_changes(books: Books, earlier: Revision, later: Revision) -> Table:
    """Of the accounts that both have."""
    before = {account["code"]: account for account in seals.document(books, earlier, CHART)}
    after = {account["code"]: account for account in seals.document(books, later, CHART)}
    return [
        {"account": code, "attribute": name, "old": before[code][name], "new": after[code][name]}
        for code in sorted(before.keys() & after.keys())
        for name in ATTRIBUTES
        if before[code][name] != after[code][name]
    ]


def _line_changes(books: Books, earlier: Revision, later: Revision) -> Table:
    def kept(revision: Revision) -> dict[tuple[str, str], str]:
        has_any = MAPPINGS in revision.seal["documents"]
        rows: list[SealedLine] = seals.document(books, revision, MAPPINGS) if has_any else []
        return {(row["account"], row["scheme"]): row["line"] for row in rows}

    before, after = kept(earlier), kept(later)
    return [
        {"account": account, "attribute": scheme, "old": old, "new": new}
        for account, scheme in sorted(before | after)
        if (old := before.get((account, scheme))) != (new := after.get((account, scheme)))
    ]
