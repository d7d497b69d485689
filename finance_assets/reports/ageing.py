"""The ageing of an account, as a report."""

from collections.abc import Iterator
from dataclasses import replace

from finance_assets.core.books import Books
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.parties.ageing import AGED_TYPES, BUCKETS, aged
from finance_assets.reports.report import Report, Request
from finance_assets.reports.scope import scope_of
from finance_assets.reports.trial_balance import added

AMOUNTS = [*BUCKETS, "unapplied", "total"]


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

    def shown(amounts: list[int]) -> Row:
        return dict(zip(AMOUNTS, map(scope.major, [*amounts, sum(amounts)]), strict=True))

    def rows() -> Iterator[Row]:
        totals = [0] * (len(BUCKETS) + 1)
        for row in aged(books, scope.figures.last, account, scope.states.values()):
            amounts = [*row.buckets, row.unapplied_minor]
            totals = added([totals, amounts])
            who = {"level": "party", "party": row.party or None, "currency": row.currency}
            is_foreign = row.currency != request.entity.currency
            foreign = books.major(row.own_minor, row.currency) if is_foreign else None
            yield {**who, **shown(amounts), "oldest_days": row.oldest_days, "foreign_amount": foreign}
        yield {"level": "total", "currency": Message("Total"), **shown(totals)}

    columns = ["level", "party", "currency", *AMOUNTS, "oldest_days", "foreign_amount"]
    subject, covers = f"{account.code} {account.name}", scope.in_own_currency(*AMOUNTS)
    return scope.report("Ageing", columns, rows, subject=subject, span=scope.end, covers=covers)
