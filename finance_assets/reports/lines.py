"""The journal, and an account's ledger with its running balance. Both stream."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.sources import OPERATION
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.reports.report import Report, Request
from finance_assets.reports.scope import Scope, scope_of

DETAILS = ["party", "cost_center", "reference", "description", "currency", "foreign_amount"]


class _Line(NamedTuple):
    day: date
    source: str
    id: str
    line_no: int
    account: str
    party: int
    cost_center: str
    reference: str
    description: str
    currency: str
    # In the line's own currency, debits positive. The two sides below are in the entity's.
    own_minor: int
    debit_minor: int
    credit_minor: int


class _Day(NamedTuple):
    day: date
    line_count: int
    debit_minor: int
    credit_minor: int


def journal(books: Books, request: Request) -> Report:
    scope = scope_of(books, replace(request, account=""))
    scope.require_lines()
    columns = ["date", "source", "number", "id", "line", "account", "name", *DETAILS, "debit", "credit"]
    covers = scope.in_own_currency("debit", "credit")
    return scope.report("Journal", columns, lambda: (row for _, row in _lines(scope)), covers=covers)


def ledger(books: Books, request: Request) -> Report:
    scope = scope_of(books, request)
    account, day = scope.account(), request.day
    if request.party is not None and (not account.by_party or request.by or day):
        raise Refused(
            "The ledger cannot be shown for one party.",
            remedy=Remedy(
                "--party goes with an account that the chart keeps by_party, and not with --by or --day.",
                desk="Choose an account that is kept by party, and neither a day nor “By day”.",
            ),
        )
    if request.party is None:
        opening = sum(row.opening_minor for row in scope.by_account() if row.account == account.code)
    else:
        opening = sum(row.opening_minor for row in scope.figures.by_party([account.code], request.party))
    days = (
        books.clickhouse.records(_Day, "reports/lines/account_days", **scope.params)
        if request.by or day
        else []
    )
    if day:
        opening += sum(row.debit_minor - row.credit_minor for row in days if row.day < day)
    is_by_day = bool(request.by) and not day

    def by_day() -> Iterator[tuple[_Day, Row]]:
        for row in days:
            yield row, {"date": row.day, "lines": row.line_count, **_sides(scope, row)}

    def rows() -> Iterator[Row]:
        balance, debit, credit = opening, 0, 0
        yield {"level": "opening", "description": Message("Opening balance"), "balance": scope.major(balance)}
        for moved, row in by_day() if is_by_day else _lines(scope):
            debit, credit = debit + moved.debit_minor, credit + moved.credit_minor
            balance = opening + debit - credit
            yield {"level": "line", **row, "balance": scope.major(balance)}
        totals = {"debit": scope.major(debit), "credit": scope.major(credit), "balance": scope.major(balance)}
        yield {"level": "total", "description": Message("Closing balance"), **totals}

    if is_by_day:
        details = ["description", "lines"]
    else:
        scope.require_lines()
        details = ["source", "number", "id", *DETAILS]
    return scope.report(
        "Ledger",
        ["level", "date", *details, "debit", "credit", "balance"],
        rows,
        subject=f"{account.code} {account.name}",
        covers=scope.in_own_currency("debit", "credit", "balance"),
    )


def _lines(scope: Scope) -> Iterator[tuple[_Line, Row]]:
    """A month at a time, so that a reader who stops early has not paid for the rest."""
    books, request = scope.books, scope.request
    for period in [periods.of(request.day)] if request.day else scope.months:
        params = {
            **scope.params,
            "first_day": request.day or periods.first_day(period),
            "last_day": request.day or periods.last_day(period),
            "party": -1 if request.party is None else request.party,
        }
        numbers = dict(books.pg.rows("reports/lines/voucher_numbers", **params))
        for line in books.clickhouse.stream_records(_Line, "reports/lines/lines", **params):
            is_foreign = line.currency != request.entity.currency
            yield (
                line,
                {
                    "date": line.day,
                    "source": line.source,
                    "number": numbers.get(line.id) if line.source != OPERATION.name else None,
                    "id": line.id,
                    "line": line.line_no,
                    "account": line.account,
                    "name": scope.name_of(line.account),
                    "party": line.party or None,
                    "cost_center": line.cost_center,
                    "reference": line.reference,
                    "description": line.description,
                    "currency": line.currency,
                    "foreign_amount": books.major(line.own_minor, line.currency) if is_foreign else None,
                    **_sides(scope, line),
                },
            )


def _sides(scope: Scope, row: _Line | _Day) -> Row:
    return {"debit": scope.major(row.debit_minor), "credit": scope.major(row.credit_minor)}
