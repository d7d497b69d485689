"""The ageing of an account, as a report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.parties.ageing import AGED_TYPES, BUCKETS, ageing_params
from finance_assets.reports.report import Report, Request
from finance_assets.reports.scope import scope_of
from finance_assets.reports.selection import Selection, columns_of


class _Ages(NamedTuple):
    level: str
    party: int | None
    currency: str
    days_0_30_minor: FunctionalAmount
    days_31_60_minor: FunctionalAmount
    days_61_90_minor: FunctionalAmount
    days_91_180_minor: FunctionalAmount
    over_180_minor: FunctionalAmount
    unapplied_minor: FunctionalAmount
    total_minor: FunctionalAmount
    oldest_days: int | None
    foreign_amount_minor: Amount | None


def ageing(books: Books, request: Request) -> Report:
    scope = scope_of(books, replace(request, first=None), since=request.entity.first_period)
    scope.require_lines()
    account = scope.account()
    if account.type not in AGED_TYPES:
        raise Refused(
            "Only an asset or a liability can be aged: {code} is of type {type}.",
            code=account.code,
            type=Message(account.type),
        )

    def parts() -> Iterator[Selection]:
        params = ageing_params(books, scope.figures.last, account, scope.states.values())
        yield scope.select(_Ages, "reports/ageing/parties_and_total", params, worded=_total_worded)

    subject, covers = f"{account.code} {account.name}", scope.in_own_currency(*BUCKETS, "unapplied", "total")
    return scope.report("Ageing", columns_of(_Ages), parts, subject=subject, span=scope.end, covers=covers)


def _total_worded(row: Row) -> Row:
    return {"currency": Message("Total")} if row["level"] == "total" else {}
