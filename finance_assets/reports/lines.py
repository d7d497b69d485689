"""The journal, and an account's ledger with its running balance. Both stream."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import chain
from typing import NamedTuple
from uuid import UUID

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.reports.report import Report, Request
from finance_assets.reports.scope import UNKNOWN_ACCOUNT, Scope, scope_of
from finance_assets.reports.selection import Selection, columns_of
from finance_assets.stores.clickhouse import EVERY

# Their numbers are in Postgres, and go to ClickHouse with the statement.
VOUCHERS_AT_ONCE = 20_000
# ClickHouse holds the lines of a running balance in memory until its statement ends.
BALANCES_AT_ONCE = 500_000
LAST_LINE = 2**32 - 1


class _JournalLine(NamedTuple):
    date: date
    source: str
    number: int | None
    id: UUID
    line: int
    account: str
    name: str
    party: int | None
    cost_center: str
    reference: str
    description: str
    currency: str
    # Debits are positive.
    foreign_amount_minor: Amount | None
    debit_minor: FunctionalAmount
    credit_minor: FunctionalAmount


class _LedgerLine(NamedTuple):
    level: str
    date: date
    source: str
    number: int | None
    id: UUID
    party: int | None
    cost_center: str
    reference: str
    description: str
    currency: str
    foreign_amount_minor: Amount | None
    debit_minor: FunctionalAmount
    credit_minor: FunctionalAmount
    balance_minor: FunctionalAmount


class _Day(NamedTuple):
    day: date
    line_count: int
    debit_minor: int
    credit_minor: int


class _Place(NamedTuple):
    """In the journal's order."""

    day: date
    instant_us: int
    id: UUID = UUID(int=0)
    line: int = LAST_LINE

    def as_params(self, prefix: str) -> dict[str, object]:
        return {f"{prefix}_{field}": value for field, value in self._asdict().items()}


def journal(books: Books, request: Request) -> Report:
    scope = scope_of(books, replace(request, account=""))
    scope.require_lines()
    chart = {
        "codes": list(scope.chart.accounts),
        "names": [account.name for account in scope.chart.accounts.values()],
        "unknown_account": str(UNKNOWN_ACCOUNT),
    }

    def parts() -> Iterator[Selection]:
        scopes = _of_each_centre(scope).values() if request.by == "cost-center" else [scope]
        for stretch in chain.from_iterable(map(_stretches, scopes)):
            yield scope.select(_JournalLine, "reports/lines/journal", stretch | chart, worded=scope.named)

    columns = columns_of(_JournalLine)
    return scope.report("Journal", columns, parts, covers=scope.in_own_currency("debit", "credit"))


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
        openings = [row for row in scope.by_account() if row.account == account.code]
    else:
        openings = list(scope.figures.by_party([account.code], request.party, request.centres))
    is_by_day = request.by == "day" and not day

    def parts() -> Iterator[Row | Selection]:
        if request.by != "cost-center":
            yield from _ledger(scope, sum(row.opening_minor for row in openings), is_by_day)
            return
        by_centre = {row.cost_center: row.opening_minor for row in openings if row.opening_minor}
        for centre, its_scope in _of_each_centre(scope, by_centre).items():
            for part in _ledger(its_scope, by_centre.get(centre, 0), is_by_day):
                yield part if isinstance(part, Selection) else part | {"cost_center": centre}

    if is_by_day:
        columns = ["level", "date", "description", "lines", "debit", "credit", "balance"]
    else:
        scope.require_lines()
        columns = columns_of(_LedgerLine)
    return scope.report(
        "Ledger",
        columns,
        parts,
        subject=f"{account.code} {account.name}",
        covers=scope.in_own_currency("debit", "credit", "balance"),
    )


def _ledger(scope: Scope, opening: int, is_by_day: bool) -> Iterator[Row | Selection]:
    """`opening` is that of the first month."""
    books, day, debit, credit = scope.books, scope.request.day, 0, 0
    days = (
        books.clickhouse.records(_Day, "reports/lines/account_days", **scope.params)
        if is_by_day or day
        else []
    )
    if day:
        opening += sum(row.debit_minor - row.credit_minor for row in days if row.day < day)
    yield {"level": "opening", "description": Message("Opening balance"), "balance": scope.major(opening)}
    if is_by_day:
        for row in days:
            debit, credit = debit + row.debit_minor, credit + row.credit_minor
            figures = _figures(scope, row.debit_minor, row.credit_minor, opening + debit - credit)
            yield {"level": "line", "date": row.day, "lines": row.line_count, **figures}
    else:
        for stretch in _stretches(scope):
            rest = stretch | {"limit": min(scope.request.limit, BALANCES_AT_ONCE)}
            while True:
                brought_forward = {"brought_forward": opening + debit - credit}
                yield scope.select(_LedgerLine, "reports/lines/ledger", rest | brought_forward)
                (moved,) = books.clickhouse.rows("reports/lines/moved", **rest)
                debit, credit = debit + moved.debit_minor, credit + moved.credit_minor
                if moved.line_count < rest["limit"]:
                    break
                rest = rest | _Place(*moved.last).as_params("after")
    totals = _figures(scope, debit, credit, opening + debit - credit)
    yield {"level": "total", "description": Message("Closing balance"), **totals}


def _of_each_centre(scope: Scope, also: Iterable[str] = ()) -> dict[str, Scope]:
    """For each cost centre that has lines, in order."""
    return {
        centre: replace(scope, request=replace(scope.request, cost_center=centre))
        for centre in scope.request.centres or sorted({*scope.centres_with_lines(), *also})
    }


def _stretches(scope: Scope) -> Iterator[dict[str, object]]:
    """The parameters of `reports/lines/stretch`, for one run of lines after another.

    Each lies in one month, so that a reader who stops early has not paid for the rest. It names its vouchers, so it
    has the same lines when it is read again, whatever is posted meanwhile.
    """
    books, request = scope.books, scope.request
    params = {**scope.params, "party": -1 if request.party is None else request.party}
    proved = [section for section, state in scope.states.items() if state.summary.line_count]
    for period in [periods.of(request.day)] if request.day else scope.months:
        # An empty month has no horizon that would keep later payments out.
        sources = [each.source for each in proved if each.period == period and each.source in scope.sources]
        wanted = params | {"sources": sources}
        after = _Place(request.day or periods.first_day(period), -EVERY)
        end = _Place(request.day or periods.last_day(period), EVERY)
        while sources and after != end:
            rest = wanted | after.as_params("after") | end.as_params("through")
            vouchers = books.clickhouse.records(
                _Place, "reports/lines/vouchers", **rest, most=VOUCHERS_AT_ONCE
            )
            through = vouchers[-1] if len(vouchers) == VOUCHERS_AT_ONCE else end
            ids = [voucher.id for voucher in vouchers]
            numbers = [row.voucher_no for row in books.pg.rows("reports/lines/voucher_numbers", ids=ids)]
            yield rest | through.as_params("through") | {"vouchers": ids, "numbers": numbers}
            after = through


def _figures(scope: Scope, debit: int, credit: int, balance: int) -> Row:
    return {"debit": scope.major(debit), "credit": scope.major(credit), "balance": scope.major(balance)}
