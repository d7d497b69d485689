"""The balance sheet and the income statement, each with the year before beside it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.records import RESULT_TYPES
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.reports.columns import (
    AMOUNT,
    PREVIOUS,
    Columns,
    columns_for,
    covered,
    months_asked,
    notes_on,
    spans,
    warnings_on,
    year_before,
)
from finance_assets.reports.report import Report, Request, Span
from finance_assets.reports.scope import Scope, scope_of
from finance_assets.reports.trial_balance import added, outline
from finance_assets.statements.the_set import Column

NAMING = ["level", "section", "account", "name"]
DEBIT, CREDIT = 1, -1


class _Statement:
    """Rows from each account's amount in each column, debits positive."""

    def __init__(
        self,
        scope: Scope,
        amounts: Mapping[str, Sequence[int]],
        columns: Sequence[str] = (AMOUNT, PREVIOUS),
        empty: Collection[str] = (),
    ) -> None:
        self.scope, self.columns, self.empty = scope, columns, empty
        self.amounts = {code: figures for code, figures in amounts.items() if any(figures)}

    def of_type(self, *types: str) -> dict[str, Sequence[int]]:
        accounts = self.scope.chart.accounts
        # What a provisional opening transfers to a role that no account has yet is equity.
        return {
            code: figures
            for code, figures in self.amounts.items()
            if (accounts[code].type if code in accounts else "equity") in types
        }

    def accounts(self, section: str, side: int) -> Iterator[Row]:
        for row, figures in outline(self.scope, self.of_type(section)):
            yield {**row, "section": section, **self._shown(figures, side)}

    def line(self, level: str, section: str, name: Message, side: int, *types: str) -> Row:
        figures = added(list(self.of_type(*types or [section]).values()), width=len(self.columns))
        return {"level": level, "section": section, "account": "", "name": name, **self._shown(figures, side)}

    def _shown(self, figures: Sequence[int], side: int) -> Row:
        sign = side if self.scope.request.for_people else DEBIT
        return {
            column: None if column in self.empty else self.scope.major(sign * minor)
            for column, minor in zip(self.columns, figures, strict=True)
        }


def balance_sheet(books: Books, request: Request) -> Report:
    """`previous` is the opening of the fiscal year. Memo accounts are no part of it."""
    _refuse_ways(request, "account", "month")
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
    return scope.report("Balance sheet", [*NAMING, AMOUNT, PREVIOUS], rows, span=scope.end, covers=covers)


class _Result(NamedTuple):
    period: int
    # By the opening balances of books that start in mid-year.
    is_brought: bool
    account: str
    centre: str
    minor: int


def income_statement(books: Books, request: Request) -> Report:
    """Closing vouchers never count. `previous` is the same months of the year before."""
    _refuse_ways(request, "account")
    request, whole, start = (
        replace(request, after_closing=False),
        months_asked(request),
        request.entity.first_period,
    )
    scope, earliest, warnings = _scope_over(books, request, whole), whole, []
    if PREVIOUS in columns_for(request)[0].by_name and year_before(whole).last >= start:
        earliest = year_before(whole)
        before = _scope_over(books, request, earliest)
        if not before.seal:
            warnings.append(Message("The year before is preliminary."))
        warnings += [failure.message for failure in before.stale]
    results = books.clickhouse.records(
        _Result,
        "reports/statements/results",
        **scope.params,
        since=earliest.first,
        by_centre=request.needs_centres,
        accounts=scope.chart.of_type(*RESULT_TYPES),
    )
    statements = columns_for(request, ((each.period, each.centre) for each in results))
    shape, has_year_so_far = statements[0], any(each.is_brought for each in results)
    known = {
        name: covered(request, each, has_year_so_far)
        for name, each in shape.by_name.items()
        if each.last >= start
    }
    first_year = Month(request.entity, start).fiscal_year_start

    def counts(each: _Result, column: Column) -> bool:
        if column.last < start or column.cost_center not in (None, each.centre):
            return False
        return column.first <= first_year if each.is_brought else column.first <= each.period <= column.last

    def rows_of(columns: Columns) -> Iterator[Row]:
        amounts: dict[str, list[int]] = defaultdict(lambda: [0] * len(columns.by_name))
        for each in results:
            for place, column in enumerate(columns.by_name.values()):
                if counts(each, column):
                    amounts[each.account][place] += each.minor
        statement = _Statement(scope, amounts, list(columns.by_name), columns.by_name.keys() - known.keys())
        yield from statement.accounts("income", CREDIT)
        yield statement.line("subtotal", "income", Message("Total income"), CREDIT)
        yield from statement.accounts("expense", DEBIT)
        yield statement.line("subtotal", "expense", Message("Total expenses"), DEBIT)
        yield statement.line("total", "", Message("Result"), CREDIT, *RESULT_TYPES)

    report = scope.report(
        "Income statement",
        [*NAMING, *shape.by_name, *shape.labels],
        lambda: ({**row, **columns.labels} for columns in statements for row in rows_of(columns)),
        span=spans(known)[AMOUNT],
        covers=spans(known),
        notes=notes_on(request, known),
        warnings=[*warnings, *warnings_on(known)],
    )
    return replace(report, request=request, headings=shape.headings, months=known)


def _scope_over(books: Books, request: Request, column: Column) -> Scope:
    """Its months may lie in two fiscal years."""
    return scope_of(books, replace(request, first=None, last=column.last), since=column.first)


def _refuse_ways(request: Request, *ways: str) -> None:
    if request.by in ways:
        raise Refused(
            "Only a statement by the lines of a scheme is split this way.",
            remedy=Remedy("Add --scheme ifrs.", desk="Choose the IFRS lines."),
        )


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
