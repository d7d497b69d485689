"""The bank reconciliation, as a report."""

from dataclasses import replace

from finance_assets.core.books import Books
from finance_assets.reconcile.accounts import bank_account
from finance_assets.reconcile.payouts import Payout
from finance_assets.reconcile.reconciliation import Reconciliation, reconcile
from finance_assets.reports.report import Report, Request, Standing
from finance_assets.reports.scope import scope_of

COLUMNS = ["side", "date", "reference", "amount", "description", "note", "item"]
PAYOUTS_NAMED = 20


def reconciled(books: Books, request: Request) -> Reconciliation:
    return reconcile(
        books, bank_account(books, request.entity, request.account, request.currency), request.last
    )


def reconciliation(books: Books, request: Request) -> Report:
    view, scope = reconciled(books, request), scope_of(books, replace(request, first=request.last))
    report = scope.report(
        "Bank reconciliation",
        COLUMNS,
        # The difference between the openings is in the summary. People can match it, so they see it here too.
        lambda: (
            view.shown(item)
            for item in view.open_items(limit=request.limit)
            if request.for_people or item.side != "opening"
        ),
        subject=f"{request.account} {scope.name_of(request.account)}",
        span=scope.end,
        currency=view.bank.currency,
        summary=view.tie(),
        warnings=[f"{warning[0].upper()}{warning[1:]}." for warning in view.warnings]
        + [_astray(view, payout) for payout in view.stray_payouts[:PAYOUTS_NAMED]],
    )
    # A seal stays current when statements or decisions come after it.
    sentence = "The ledger is sealed under {}. Statements and decisions are as they stand now."
    return replace(report, standing=Standing("current", sentence, scope.seal)) if scope.seal else report


def _astray(view: Reconciliation, payout: Payout) -> str:
    row = payout.shown(view.books, view.bank.currency, "")
    paid = f"Payout {payout.name} of {payout.day}, for {row['amount']:,f},"
    if payout.arrival:
        return f"{paid} differs: {row['account']} received {row['received']:,f}."
    return f"{paid} has not arrived."
