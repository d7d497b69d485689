"""The reports as pages and downloads, with the links that lead from a figure to its source."""

import io
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from starlette.responses import Response

from finance_assets.core import periods
from finance_assets.core.chart import load_chart
from finance_assets.desk.language import Language
from finance_assets.desk.visit import ROWS_PER_PAGE, Visit, link
from finance_assets.errors import Refused
from finance_assets.parties.ageing import AGED_TYPES, BUCKETS
from finance_assets.parties.register import Register
from finance_assets.posting import transactions
from finance_assets.reconcile import accounts, decisions, imports
from finance_assets.reports import formats
from finance_assets.reports.catalogue import REPORTS, ReportKind
from finance_assets.reports.names import with_names
from finance_assets.reports.reconciliation import reconciled
from finance_assets.reports.report import Report, Request, Row

# Shown by weight and by links instead.
HIDDEN = ("level", "section", "item")
ACCOUNT_TYPES = {"ageing": AGED_TYPES, "reconciliation": accounts.RECONCILED_TYPES}


def overview(visit: Visit) -> Response:
    request = _request(visit, REPORTS["by-month"])
    report = REPORTS["by-month"](visit.books, request)
    return visit.show(
        "overview.html",
        reports=REPORTS,
        request=request,
        report=report,
        dated=partial(_dated, visit.language),
        rows=list(report.rows()),
        month_of=periods.parse,
    )


def report(visit: Visit) -> Response:
    if (name := visit.given("name")) not in REPORTS:
        raise Refused(f"There is no report {name}.")
    kind, request = REPORTS[name], _request(visit, REPORTS[name])
    if form := visit.given("format"):
        whole = kind(visit.books, replace(request, for_people=form == "xlsx", is_hurried=False))
        return _download(visit, name, form, _named(visit, whole))
    chart = load_chart(visit.books, request.entity.chart)
    if (
        name == "reconciliation"
        and not request.account
        and (banks := accounts.with_statements(visit.books, request.entity))
    ):
        request = replace(request, account=banks[0].account, currency=banks[0].currency)
    values = {
        "name": name,
        "kind": kind,
        "request": request,
        "accounts": chart.postable(*ACCOUNT_TYPES.get(name, ())),
    }
    if kind.takes("account") and not request.account:
        return visit.show("report.html", **values)
    dated = partial(_dated, visit.language)
    start = (visit.page_number - 1) * ROWS_PER_PAGE
    # A statement has a row for each account, and is of no use in pieces.
    size = (
        5000
        if name in ("trial-balance", "balance-sheet", "income-statement") and not request.by
        else ROWS_PER_PAGE
    )
    try:
        found = kind(visit.books, replace(request, limit=start + size + 2))
        with closing(found.rows()) as every:  # type: ignore[type-var]
            rows = list(islice(every, start, start + size + 1))
            total = (
                next((row for row in chain(rows[-1:], every) if row["level"] == "total"), None)
                if name == "ageing"
                else None
            )
        # Only this page's parties are looked up, so the log says what was seen.
        found = _named(visit, replace(found, rows=lambda: iter(rows[:size]))).captioned(dated)
        shown = list(found.rows())
    except Refused as refusal:
        return visit.show("report.html", 400, **values, fault=str(refusal))
    if name == "reconciliation":
        values |= _matching(visit, request, chart.postable())
    return visit.show(
        "reconciliation.html" if name == "reconciliation" else "report.html",
        **values,
        report=found,
        dated=dated,
        columns=[column for column in found.columns if column not in HIDDEN],
        rows=shown,
        has_more=len(rows) > size,
        source_of=partial(_source_of, name, request, chart.by_party),
        buckets=total and {visit.language.label(bucket): total[bucket] for bucket in BUCKETS},
    )


def _dated(language: Language, when: int | date) -> str:
    return language.cell(when) if isinstance(when, date) else language.month(when, "yMMM")


def _named(visit: Visit, report: Report) -> Report:
    return with_names(report, Register(visit.books, visit.person)) if visit.given("names") else report


def _request(visit: Visit, kind: ReportKind) -> Request:
    options = {
        "first": visit.parsed("from", periods.parse),
        "account": visit.given("account"),
        "party": visit.whole("party"),
        "day": visit.parsed("day", date.fromisoformat),
        "currency": visit.given("currency") or None,
        "after_closing": bool(visit.given("after_closing")),
    }
    return Request(
        visit.entity,
        visit.month_in_hand,
        by=visit.given("by") if kind.takes(f"by_{visit.given('by')}") else "",
        for_people=True,
        is_hurried=not visit.given("fresh"),
        **{name: value for name, value in options.items() if kind.takes(name)},
    )


def _source_of(name: str, request: Request, by_party: set[str], row: Row) -> str | None:
    """One step nearer to where the row's figure comes from."""
    span = {
        "entity": request.entity.entity_id,
        "from": request.first and periods.label(request.first),
        "to": periods.label(request.last),
    }
    ledger = partial(
        link, "/reports/ledger", **span, account=request.account, after_closing="1" * request.after_closing
    )
    if row.get("id"):
        return f"/{'payments' if row.get('source', 'OPERATION') == 'OPERATION' else 'vouchers'}/{row['id']}"
    if row.get("period"):
        return link("/reports/income-statement", **span | {"from": row["period"], "to": row["period"]})
    if row.get("party") and (account := row.get("account", request.account)) in by_party:
        return ledger(account=account, party=row["party"])
    if row.get("level") == "account":
        return ledger(account=row["account"], by="day")
    return ledger(day=row["date"]) if name == "ledger" and row.get("date") else None


def _download(visit: Visit, name: str, form: str, report: Report) -> Response:
    language = visit.language

    def workbook(file: IO[bytes]) -> None:
        dated = partial(_dated, language)
        captioned = report.captioned(dated)
        rows, summary = map(language.row, captioned.rows()), list(map(language.row, report.summary))
        columns = [column for column in captioned.columns if column not in HIDDEN]
        formats.write_workbook(
            file,
            rows,
            columns,
            [*report.heading(language, dated), *map(language, report.warnings)],
            summary,
            language.label,
        )

    def text(file: IO[bytes]) -> None:
        with io.TextIOWrapper(file, "utf-8-sig" if form == "csv" else "utf-8", newline="") as written:
            (formats.write_csv if form == "csv" else formats.write_json)(
                written, report.rows(), report.columns
            )

    if form not in ("xlsx", "csv", "json"):
        raise Refused("A report comes as xlsx, csv or json.")
    # CSV and JSON have no place for a heading, so the name says what they cover and how far they can be relied on.
    standing = report.standing.kind + "-with-warnings" * bool(report.warnings)
    span = report.span.written(between="-to-") + "-after-closing" * report.request.after_closing
    file_name = f"{name}-{report.entity.entity_id}-{span}-{standing}.{form}"
    return visit.download(file_name, workbook if form == "xlsx" else text)


def _matching(visit: Visit, request: Request, postable: Any) -> dict[str, Any]:
    """What the rules matched by amount or a person by hand is what most needs a second look."""
    rule, reference = visit.given("rule"), visit.given("reference")
    view, matched = reconciled(visit.books, request), []
    if rule or reference:
        items = view.matched_items(
            rule="" if rule == "all" else rule, reference=reference, limit=ROWS_PER_PAGE
        )
        matched = [{**view.shown(item), "matched_by": item.matched_by} for item in items]
    listed = imports.listed(visit.books, request.entity, request.account, with_withdrawn=True)
    return {
        "matched": matched,
        "postable": postable,
        "has_fees": any(side.fees for side in view.open.values()),
        "payouts": sorted(view.payouts_shown(), key=lambda row: row["status"] == "arrived")[:ROWS_PER_PAGE],
        "imports": listed[::-1][:ROWS_PER_PAGE],
    }


def decide(visit: Visit) -> Response:
    view = reconciled(visit.books, _request(visit, REPORTS["reconciliation"]))
    items, decision = list(map(str, visit.form.getlist("item"))), visit.given("decision")
    if decision == "fees" or (decision == "book" and len(items) == 1):
        if not visit.given("against"):
            raise Refused(visit.language("Choose the account to book against."))
        details = visit.given("against"), visit.parsed("date", date.fromisoformat), visit.whole("party") or 0
        if decision == "fees":
            decisions.book_fees(visit.person, view, *details)
        else:
            decisions.book(visit.person, view, items[0], *details)
        return visit.done("The voucher waits for approval.")
    if decision not in ("match", "unmatch", "explain"):
        raise Refused(visit.language("Choose one bank line to book."))
    getattr(decisions, decision)(visit.person, view, items, visit.given("note"))
    return visit.done("The decision is recorded.")


def withdraw(visit: Visit) -> Response:
    if posted := imports.withdraw(visit.books, visit.person, visit.given("import"), visit.given("reason")):
        return visit.done(
            "It is withdrawn. Posted vouchers that were made of its lines stay: {}.", len(posted)
        )
    return visit.done("It is withdrawn.")


def payment(visit: Visit) -> Response:
    return visit.show("payment.html", payment=transactions.describe(visit.books, visit.given("id")))
