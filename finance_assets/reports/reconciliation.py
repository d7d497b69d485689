"""The bank reconciliation, as a report."""

from dataclasses import replace

from finance_assets.core.books import Books
from finance_assets.messages import Message, translatable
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
    if view.is_stale and not scope.is_replica_behind:  # CDC caught up between the two
        view = reconciled(books, request)
    report = scope.report(
        translatable("Bank reconciliation"),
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
        warnings=[caveat.sentence for caveat in view.caveats]
        + [_astray(view, payout) for payout in view.stray_payouts[:PAYOUTS_NAMED]],
    )
    if not scope.seal:
        return report
    # A seal stays current when statements or decisions come after it.
    sealed = Message(
        "The ledger is sealed under {seal}. Statements and decisions are as they stand now.", seal=scope.seal
    )
    return replace(report, standing=Standing("current", sealed))


def _astray(view: Reconciliation, payout: Payout) -> Message:
    amount = view.books.major(payout.paid_minor, view.bank.currency)
    if arrival := payout.arrival:
        return Message(
            "Payout {name} of {day}, for {amount}, differs: {account} received {received}.",
            name=payout.name,
            day=payout.day,
            amount=amount,
            account=arrival.account,
            received=view.books.major(arrival.amount_minor, arrival.currency),
        )
    return Message(
        "Payout {name} of {day}, for {amount}, has not arrived.",
        name=payout.name,
        day=payout.day,
        amount=amount,
    )
