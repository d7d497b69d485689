"""The reports as pages, with the links that lead from a figure to its source."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice

from starlette.responses import Response

from finance_assets.core import periods
from finance_assets.core.chart import load_chart
from finance_assets.core.tables import Row
from finance_assets.desk import downloads, reconciliation
from finance_assets.desk.report_links import Links
from finance_assets.desk.requests import requested
from finance_assets.desk.visit import ROWS_PER_PAGE, Visit
from finance_assets.errors import Refused
from finance_assets.group.register import own_groups
from finance_assets.messages import translatable
from finance_assets.parties.ageing import AGED_TYPES, BUCKETS
from finance_assets.parties.register import Register
from finance_assets.posting import transactions
from finance_assets.reconcile import accounts
from finance_assets.reports import by_line
from finance_assets.reports.catalogue import REPORTS
from finance_assets.reports.histories import IFRS
from finance_assets.reports.names import with_names
from finance_assets.reports.report import Report

# These have a row for each account, and are of no use in pieces.
STATEMENTS = ("trial-balance", "balance-sheet", "income-statement", "cash-flow", "equity", "restatement")
ROWS_OF_A_STATEMENT = 5000
TITLES_BY_LINE = {"balance-sheet": by_line.POSITION, "income-statement": by_line.RESULTS}
WAYS = {
    "party": translatable("By party"),
    "day": translatable("By day"),
    "account": translatable("By account"),
    "month": translatable("By month"),
    "cost-center": translatable("By cost centre"),
}
ACCOUNT_TYPES = {"ageing": AGED_TYPES, "reconciliation": accounts.RECONCILED_TYPES}


def overview(visit: Visit) -> Response:
    request = requested(visit, REPORTS["by-month"])
    report = REPORTS["by-month"](visit.books, request)
    return visit.show(
        "overview.html",
        reports=REPORTS,
        titles_by_line=TITLES_BY_LINE,
        is_mapped=IFRS in load_chart(visit.books, request.entity.chart).mappings,
        groups=[group for group in own_groups(visit.books) if group.member(request.entity.entity_id)],
        request=request,
        report=report,
        rows=list(report.rows()),
        month_of=periods.parse,
    )


def report(visit: Visit) -> Response:
    if (name := visit.given("name")) not in REPORTS:
        raise Refused("There is no report {name}.", name=name)
    kind, request = REPORTS[name], requested(visit, REPORTS[name])
    if form := visit.given("format"):
        whole = kind(visit.books, replace(request, for_people=form == "xlsx", is_hurried=False))
        return downloads.download(visit, name, form, _named(visit, whole))
    chart = load_chart(visit.books, request.entity.chart)
    if name == "reconciliation" and not request.account:
        request = reconciliation.of_first_bank(visit, request)
    values: dict[str, object] = {
        "name": name,
        "kind": kind,
        "request": request,
        "ways": WAYS,
        "is_mapped": IFRS in chart.mappings,
        "groups": own_groups(visit.books) if kind.takes("group") else [],
        "accounts": chart.postable(*ACCOUNT_TYPES.get(name, ())),
    }
    if kind.takes("account") and not request.account:
        return visit.show("report.html", **values)
    start = (visit.page_number - 1) * ROWS_PER_PAGE
    size = ROWS_OF_A_STATEMENT if name in STATEMENTS and request.by != "party" else ROWS_PER_PAGE
    try:
        found = kind(visit.books, replace(request, limit=start + size + 2))
        with closing(found.rows()) as every:
            rows = list(islice(every, start, start + size + 1))
            buckets = _buckets(visit, chain(rows[-1:], every)) if name == "ageing" else None
        # Only this page's parties are looked up, so the log says what was seen.
        found = _named(visit, replace(found, parts=lambda: iter(rows[:size])))
        links = Links(visit, name, found, chart.by_party)
        found = found.captioned(visit.language.dated, visit.language)
        shown = list(found.rows())
    except Refused as refusal:
        return visit.show("report.html", 400, **values, fault=refusal.message)
    if name == "reconciliation":
        values |= reconciliation.matching(visit, request, chart.postable())
    return visit.show(
        "reconciliation.html" if name == "reconciliation" else "report.html",
        **values,
        report=found,
        columns=downloads.shown_columns(found),
        rows=shown,
        has_more=len(rows) > size,
        source_of=links.of_row,
        source_of_cell=links.of_cell if found.months else None,
        buckets=buckets,
    )


def _buckets(visit: Visit, rows: Iterable[Row]) -> Row | None:
    """An ageing's total by age, for its chart."""
    total = next((row for row in rows if row["level"] == "total"), None)
    return {visit.language.label(bucket): total[bucket] for bucket in BUCKETS} if total else None


def _named(visit: Visit, report: Report) -> Report:
    return with_names(report, Register(visit.books, visit.person)) if visit.given("names") else report


def payment(visit: Visit) -> Response:
    return visit.show("payment.html", payment=transactions.describe(visit.books, visit.given("id")))
