"""The balance sheet and the income statement, each with the year before beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.records import RESULT_TYPES
from finance_assets.core.tables import Row
from finance_assets.messages import Message
from finance_assets.reports.report import Report, Request, Span
from finance_assets.reports.scope import Scope, scope_of
from finance_assets.reports.trial_balance import added, outline

COLUMNS = ["level", "section", "account", "name", "amount", "previous"]
DEBIT, CREDIT = 1, -1


class _Statement:
    """Rows from each account's two amounts, debits positive."""

    def __init__(self, scope: Scope, amounts: Mapping[str, Sequence[int]], has_previous: bool = True) -> None:
        self.scope, self.has_previous = scope, has_previous
        self.amounts = {code: pair for code, pair in amounts.items() if any(pair)}

    def of_type(self, *types: str) -> dict[str, Sequence[int]]:
        accounts = self.scope.chart.accounts
        # What a provisional opening transfers to a role that no account has yet is equity.
        return {
            code: pair
            for code, pair in self.amounts.items()
            if (accounts[code].type if code in accounts else "equity") in types
        }

    def accounts(self, section: str, side: int) -> Iterator[Row]:
        for row, pair in outline(self.scope, self.of_type(section)):
            yield {**row, "section": section, **self._shown(pair, side)}

    def line(self, level: str, section: str, name: Message, side: int, *types: str) -> Row:
        pair = added(list(self.of_type(*types or [section]).values()), width=2)
        return {"level": level, "section": section, "account": "", "name": name, **self._shown(pair, side)}

    def _shown(self, pair: Sequence[int], side: int) -> Row:
        sign = side if self.scope.request.for_people else DEBIT
        amount, previous = (self.scope.major(sign * minor) for minor in pair)
        return {"amount": amount, "previous": previous if self.has_previous else None}


def balance_sheet(books: Books, request: Request) -> Report:
    """`previous` is the opening of the fiscal year. Memo accounts are no part of it."""
    scope = scope_of(books, replace(request, first=None))

    def rows() -> Iterator[Row]:
        amounts = {
            row.account: (row.opening_minor + row.debit_minor - row.credit_minor, row.opening_minor)
            for row in scope.by_account()
        }
        sheet = _Statement(scope, amounts)
        for section in ("asset", "clearing"):
            yield from sheet.accounts(section, DEBIT)
        yield sheet.line("total", "asset", Message("Total assets"), DEBIT, "asset", "clearing")
        yield from sheet.accounts("liability", CREDIT)
        yield sheet.line("subtotal", "liability", Message("Total liabilities"), CREDIT)
        yield from sheet.accounts("equity", CREDIT)
        yield sheet.line("result", "equity", Message("Result of the year"), CREDIT, *RESULT_TYPES)
        yield sheet.line("subtotal", "equity", Message("Total equity"), CREDIT, "equity", *RESULT_TYPES)
        if any(added(list(sheet.of_type("memo").values()))):
            yield sheet.line("result", "memo", Message("Memo accounts that do not offset each other"), CREDIT)
        claims = ("liability", "equity", "memo", *RESULT_TYPES)
        yield sheet.line("total", "", Message("Total liabilities and equity"), CREDIT, *claims)

    eve = periods.first_day(scope.figures.first) - timedelta(days=1)
    covers = {"amount": scope.end, "previous": Span.on(eve)}
    return scope.report("Balance sheet", COLUMNS, rows, span=scope.end, covers=covers)


def income_statement(books: Books, request: Request) -> Report:
    """Closing vouchers never count. `previous` is the same months of the year before."""
    request = replace(request, after_closing=False)
    scope, year_before = scope_of(books, request), periods.shift(request.last, -12)
    now, then, warnings = _results(scope), None, []
    if year_before >= request.entity.first_period:
        first = request.first and periods.shift(request.first, -12)
        before = scope_of(books, replace(request, first=first, last=year_before))
        then = _results(before)
        if not before.seal:
            warnings.append(Message("The year before is preliminary."))
        if then.first > periods.shift(now.first, -12):
            warnings.append(Message("The year before has fewer months: the books start later."))
        warnings += [failure.message for failure in before.stale]

    def rows() -> Iterator[Row]:
        previous = then.by_account if then else {}
        amounts = {
            code: (now.by_account.get(code, 0), previous.get(code, 0))
            for code in now.by_account.keys() | previous.keys()
        }
        statement = _Statement(scope, amounts, has_previous=then is not None)
        yield from statement.accounts("income", CREDIT)
        yield statement.line("subtotal", "income", Message("Total income"), CREDIT)
        yield from statement.accounts("expense", DEBIT)
        yield statement.line("subtotal", "expense", Message("Total expenses"), DEBIT)
        yield statement.line("total", "", Message("Result"), CREDIT, *RESULT_TYPES)

    covers = {"amount": Span(now.first, request.last)}
    if then:
        covers["previous"] = Span(then.first, year_before)
    notes, start = [], request.entity.first_period
    if (then or now).first < start:
        notes.append(
            Message(
                "The months before {month} come from the imported opening balances.", month=Span.on(start)
            )
        )
    return scope.report(
        "Income statement",
        COLUMNS,
        rows,
        span=covers["amount"],
        covers=covers,
        notes=notes,
        warnings=warnings,
    )


class _Results(NamedTuple):
    # The first month that they cover, which may lie before the books' first.
    first: int
    by_account: dict[str, int]


def _results(scope: Scope) -> _Results:
    """Books that start in mid-year bring the year so far as their opening."""
    year_start, accounts = scope.figures.last.fiscal_year_start, set(scope.chart.of_type(*RESULT_TYPES))
    rows = [row for row in scope.by_account() if row.account in accounts]
    moved = {row.account: row.debit_minor - row.credit_minor for row in rows}
    if (scope.request.first or 0) <= year_start and any(row.opening_minor for row in rows):
        return _Results(year_start, {row.account: row.opening_minor + moved[row.account] for row in rows})
    return _Results(scope.figures.first, moved)


class _MonthTotals(NamedTuple):
    period: int
    income_minor: int = 0
    expenses_minor: int = 0
    payments: int = 0
    volume_minor: int = 0


def by_month(books: Books, request: Request) -> Report:
    """From balances alone, so that it is quick at any size."""
    scope = scope_of(books, request)
    types = {name: scope.chart.of_type(name) for name in RESULT_TYPES}
    found = {
        row.period: row
        for row in books.clickhouse.records(
            _MonthTotals, "reports/statements/by_month", None, **scope.params, **types
        )
    }
    sign = CREDIT if request.for_people else DEBIT

    def rows() -> Iterator[Row]:
        for period in scope.months:
            month = found.get(period, _MonthTotals(period))
            yield {
                "period": periods.label(period),
                "income": scope.major(sign * month.income_minor),
                "expenses": scope.major(month.expenses_minor),
                "result": scope.major(sign * (month.income_minor + month.expenses_minor)),
                "payments": month.payments,
                "volume": scope.major(month.volume_minor),
            }

    return scope.report(
        "Result by month", ["period", "income", "expenses", "result", "payments", "volume"], rows
    )
