"""Mappings take a chart's accounts to the lines of a scheme. An account with no row has its nearest ancestor's."""

import json
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from finance_assets.core.books import Books
from finance_assets.core.chart import Chart, load_chart
from finance_assets.core.entities import Month
from finance_assets.core.records import Account
from finance_assets.core.schemes import Scheme, scheme_named, shipped_schemes
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy

IFRS = "ifrs"
# The seal's document.
MAPPINGS = "mappings.json"
# The closing voucher moves results through these, and the statements show all results on one line.
CLOSING_ROLES, RETAINED = ("profit", "loss", "retained_earnings"), "retained_earnings"


class Placing(NamedTuple):
    """Where a mapping puts an account."""

    line: str
    # The account whose row says so: itself, or an ancestor.
    given_on: str
    # Why it cannot stand there. It then counts as having no line.
    fault: Message | None


class SealedLine(TypedDict):
    """A row of MAPPINGS."""

    scheme: str
    account: str
    line: str


def lines_of(books: Books, month: Month, scheme: Scheme) -> dict[str, str]:
    """The line of each account that takes postings and has one.

    A month that is signed off has those that its seal kept, and today's only for accounts that had none then.
    """
    chart = load_chart(books, month.entity.chart)
    kept = _signed_off(books, month, scheme.name)
    if not kept:
        _require_results_retained(chart, scheme.name)
    found = lines_in(chart, scheme.name) | kept
    return {code: line for code, line in found.items() if code not in chart.parents}


def lines_in(chart: Chart, scheme: str) -> dict[str, str]:
    """By account, parents included."""
    return {code: placing.line for code, placing in placings(chart, scheme).items() if not placing.fault}


def placings(chart: Chart, scheme: str) -> dict[str, Placing]:
    """Of each account that a row covers."""
    rows, found = chart.mappings.get(scheme, {}), {}
    for code, account in chart.accounts.items() if rows else ():
        given_on = next((each for each in reversed(chart.lineage(code)) if each in rows), None)
        if given_on and (given_on == code or needs_line(account, scheme)):
            found[code] = Placing(rows[given_on], given_on, misfit(account, scheme, rows[given_on]))
    return found


def needs_line(account: Account, scheme: str) -> bool:
    """Memo accounts are in no statement, but a regulator's scheme may ask for them."""
    return account.type != "memo" or scheme not in shipped_schemes()


def misfit(account: Account, scheme: str, line: str) -> Message | None:
    """Why the account cannot stand on the line. A scheme that is not shipped takes anything."""
    if scheme not in shipped_schemes():
        return None
    known = scheme_named(scheme).mappable.get(line)
    if not known or account.type not in known.types:
        return Message(
            "{line} does not take {account}, whose type is {type}",
            line=line,
            account=account.code,
            type=Message(account.type),
        )
    if line != RETAINED and (roles := [role for role in account.roles if role in CLOSING_ROLES]):
        return Message(
            "{account} has the role {role}, so its line must be retained_earnings, not {line}",
            account=account.code,
            role=roles[0],
            line=line,
        )
    return None


def for_seal(chart: Chart) -> Iterator[SealedLine]:
    for scheme in sorted(chart.mappings):
        for account, line in lines_in(chart, scheme).items():
            yield SealedLine(scheme=scheme, account=account, line=line)


def _signed_off(books: Books, month: Month, scheme: str) -> dict[str, str]:
    found = books.pg.row("core/mappings/signed_off", **month.params, document=MAPPINGS)
    rows: list[SealedLine] = json.loads(found.content) if found else []
    return {row["account"]: row["line"] for row in rows if row["scheme"] == scheme}


def _require_results_retained(chart: Chart, scheme: str) -> None:
    """A role may have moved since the mapping was imported."""
    holders = {chart.roles[role] for role in CLOSING_ROLES if role in chart.roles}
    for code, placing in placings(chart, scheme).items():
        if code in holders and placing.fault:
            raise Refused(
                "The mapping to {scheme} no longer fits the chart: {fault}.",
                scheme=scheme,
                fault=placing.fault,
                remedy=Remedy(
                    "Correct it with `finance import mapping FILE --scheme {scheme}`.",
                    desk="Upload a mapping that corrects it.",
                ),
            )
