"""What each party owes or is owed on an account, by the age of its oldest unpaid lines."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from finance_assets.errors import Refused
from finance_assets.ledger import money, periods
from finance_assets.ledger.books import Books
from finance_assets.reports.report import Report, Request, Row
from finance_assets.reports.scope import scope_of
from finance_assets.reports.trial_balance import added

BUCKETS = {"days_0_30": 0, "days_31_60": 31, "days_61_90": 61, "days_91_180": 91, "over_180": 181}
AMOUNTS = [*BUCKETS, "unapplied", "total"]


def ageing(books: Books, request: Request) -> Report:
    """Debts are positive, on a liability too. A generated opening has lost its dates, so every year is read."""
    scope = scope_of(books, replace(request, first=None), since=request.entity.first_period)
    scope.require_lines()
    account = scope.account()
    if account.type not in ("asset", "liability"):
        raise Refused(f"Only an asset or a liability can be aged: {account.code} is of type {account.type}.")
    end = periods.last_day(request.last)
    params = {
        **scope.params,
        "end": end,
        "side": 1 if account.type == "asset" else -1,
        "starts": [*BUCKETS.values()],
    }
    params["undone"] = [row.id for row in books.pg.rows("reports/undone_vouchers", **params)]

    def shown(amounts: list[int]) -> Row:
        return dict(zip(AMOUNTS, map(scope.major, amounts), strict=True))

    def rows() -> Iterator[Row]:
        totals = [0] * len(AMOUNTS)
        for row in books.clickhouse.stream("reports/ageing", **params):
            amounts = _at_book_value(row)
            totals = added([totals, amounts])
            oldest = row.oldest_days if any(row.buckets) else None
            yield {
                "level": "party",
                "party": row.party or None,
                "currency": row.currency,
                "oldest_days": oldest,
            } | shown(amounts)
        yield {"level": "total", "currency": "Total", **shown(totals)}

    columns = ["level", "party", "currency", *AMOUNTS, "oldest_days"]
    report = scope.report("Ageing", columns, rows, subject=f"{account.code} {account.name}")
    return replace(report, first=request.last)


def _at_book_value(row: Any) -> list[int]:
    """A revaluation is no new debt: it is shared among the buckets, which then add up to the ledger."""
    owed = sum(row.buckets)
    if owed <= 0 or row.booked_minor <= 0:
        return [*[0] * len(BUCKETS), row.booked_minor, row.booked_minor]
    so_far = [
        money.convert(own, Fraction(row.booked_minor, owed)) for own in accumulate(row.buckets, initial=0)
    ]
    return [*(after - before for before, after in pairwise(so_far)), 0, row.booked_minor]
