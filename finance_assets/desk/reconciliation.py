"""What the bank reconciliation's page has besides its report, and the decisions that people take there."""

from dataclasses import replace
from datetime import date

from starlette.responses import Response

from finance_assets.core.records import Account
from finance_assets.desk.requests import requested
from finance_assets.desk.visit import ROWS_PER_PAGE, Visit
from finance_assets.errors import Refused
from finance_assets.reconcile import accounts, decisions, imports
from finance_assets.reports.catalogue import REPORTS
from finance_assets.reports.reconciliation import reconciled
from finance_assets.reports.report import Request

DECISIONS = {"match": decisions.match, "unmatch": decisions.unmatch, "explain": decisions.explain}


def of_first_bank(visit: Visit, request: Request) -> Request:
    banks = accounts.with_statements(visit.books, request.entity)
    return replace(request, account=banks[0].account, currency=banks[0].currency) if banks else request


def matching(visit: Visit, request: Request, postable: list[Account]) -> dict[str, object]:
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
    view = reconciled(visit.books, requested(visit, REPORTS["reconciliation"]))
    if view.is_stale:  # a bank line whose payment is still on its way would be booked a second time
        raise Refused(
            "The latest payments have not reached the ledger yet, so an item may only seem open. "
            "Decide once they have."
        )
    items, decision = list(map(str, visit.form.getlist("item"))), visit.given("decision")
    if decision == "fees" or (decision == "book" and len(items) == 1):
        if not visit.given("against"):
            raise Refused("Choose the account to book against.")
        details = visit.given("against"), visit.parsed("date", date.fromisoformat), visit.whole("party") or 0
        if decision == "fees":
            decisions.book_fees(visit.person, view, *details)
        else:
            decisions.book(visit.person, view, items[0], *details)
        return visit.done("The voucher waits for approval.")
    if decision not in DECISIONS:
        raise Refused("Choose one bank line to book.")
    DECISIONS[decision](visit.person, view, items, visit.given("note"))
    return visit.done("The decision is recorded.")


def withdraw(visit: Visit) -> Response:
    if posted := imports.withdraw(visit.books, visit.person, visit.given("import"), visit.given("reason")):
        return visit.done(
            "It is withdrawn. Posted vouchers that were made of its lines stay: {count}.", count=len(posted)
        )
    return visit.done("It is withdrawn.")
