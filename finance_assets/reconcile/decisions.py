"""What a person decides about the items of a reconciliation, under their own login."""

from datetime import date
from pathlib import Path
from typing import Any

from finance_assets.core import periods
from finance_assets.core.records import JournalRow
from finance_assets.errors import BadFile, Refused
from finance_assets.reconcile import accounts
from finance_assets.reconcile.fees import OpenFees
from finance_assets.reconcile.reconciliation import Reconciliation
from finance_assets.stores.postgres import Postgres
from finance_assets.vouchers.journal_import import import_journal

MOST_ITEMS = 1000
LONGEST_NOTE = 1000


def match(person: Postgres, view: Reconciliation, names: list[str], note: str = "") -> None:
    """It counts from the month of its latest item."""
    items = _open(view, names)
    if gap := sum(item.amount_minor * (1 if item.side == "ledger" else -1) for item in items):
        raise Refused(
            f"The two sides differ by {view.books.major(abs(gap), view.bank.currency):,f} {view.bank.currency}. "
            "Book the difference first, or choose other items."
        )
    day = max(view.params["start"], *(item.day for item in items))
    _decide(person, view, periods.of(day), "MATCH", [item.item for item in items], note)


def unmatch(person: Postgres, view: Reconciliation, names: list[str], note: str = "") -> None:
    """No rule matches them again: they stay open until a person does."""
    wanted = _named(names)
    if missing := set(wanted) - {item.item for item in view.matched_items(wanted)}:
        raise Refused(f"{min(missing)} was not matched in {periods.label(view.period)} on {view.bank}.")
    _decide(person, view, view.period, "UNMATCH", wanted, note)


def explain(person: Postgres, view: Reconciliation, names: list[str], note: str) -> None:
    if not note.strip():
        raise Refused("An explanation needs a note.")
    wanted = _named(names)
    days = {payout.item: payout.day for payout in view.paid_out if payout.item in wanted}
    if others := [name for name in wanted if name not in days]:
        days |= {item.item: item.day for item in _open(view, others)}
    _decide(person, view, periods.of(min(days.values())), "EXPLAIN", wanted, note.strip())


def book(
    preparer: Postgres,
    view: Reconciliation,
    name: str,
    against: str,
    day: date | None = None,
    party: int = 0,
    cost_center: str = "",
) -> Any:
    """Prepare the voucher of a bank line, and return its id. The two match once it is posted."""
    books, bank = view.books, view.bank
    (item,) = _open(view, [name])
    if item.side != "bank":
        raise Refused(f"{item.item} is not a line of the bank's.")
    day, amount = day or item.day, books.major(item.amount_minor, bank.currency)
    details = bank.currency, None, party, cost_center, item.reference, item.description
    with accounts.locked(books.pg, bank.entity, bank.account), preparer.transaction():
        decisions = books.pg.rows("reconcile/decisions/decisions", **bank.params)
        earlier = [each for each in decisions if each.voucher_id and item.item in each.items]
        for decision in earlier:
            if decision.voucher_status not in ("REJECTED", "REVERSED"):
                raise Refused(f"That line is already booked, by voucher {decision.voucher_id}.")
        if item.kind == "fee":
            _require_no_fees_pending(view, decisions)
        entry = f"Bank line {item.item}{', again' * len(earlier)}"
        sides = (bank.account, amount), (against, -amount)
        rows = [JournalRow(entry, day, account, signed, *details) for account, signed in sides]
        voucher_id = _prepare(preparer, view, rows)
        period = periods.of(max(day, item.day))
        _decide(preparer, view, period, "MATCH", [item.item, f"{voucher_id}:1"], "", voucher_id)
    return voucher_id


def book_fees(
    preparer: Postgres,
    view: Reconciliation,
    against: str,
    day: date | None = None,
    party: int = 0,
    cost_center: str = "",
) -> Any:
    """Prepare one voucher for the fees that are open at the month's end, and return its id."""
    books, bank = view.books, view.bank
    with accounts.locked(books.pg, bank.entity, bank.account), preparer.transaction():
        decisions = books.pg.rows("reconcile/decisions/decisions", **bank.params)
        _require_no_fees_pending(view, decisions)
        standing = [each for each in decisions if each.voucher_status in ("WAITING", "POSTED")]
        booked = [item for each in standing for item in each.items]
        fees = OpenFees(books.clickhouse, "finance.bank_items", view.params, [], decisions, booked)
        if not (unbooked := fees.unbooked()):
            raise Refused(f"{bank} has no fees to book at the end of {periods.label(view.period)}.")
        in_month = [row.last_day for row in fees.fees if row.month == view.period]
        day = day or max(in_month, default=periods.last_day(view.period))
        if periods.of(day) < view.period:
            raise Refused(f"Date the voucher in {periods.label(view.period)} or later.")
        earlier = sum(each.kind == "FEES" and each.period == view.period for each in decisions)
        entry = f"Fees of {bank} to {periods.label(view.period)}{f', no. {earlier + 1}' * bool(earlier)}"
        rows = [
            JournalRow(
                *(entry, day, account, books.major(signed, bank.currency), bank.currency, None),
                *(party, cost_center, payout, f"Fees of payout {payout}" if payout else "Fees"),
            )
            for payout, minor in unbooked.items()
            for account, signed in ((bank.account, -minor), (against, minor))
        ]
        voucher_id = _prepare(preparer, view, rows)
        imports = sorted({f"{row.id}:0" for row in fees.fees})[:MOST_ITEMS] or [f"{voucher_id}:0"]
        _decide(preparer, view, view.period, "FEES", imports, "", voucher_id)
    return voucher_id


def _require_no_fees_pending(view: Reconciliation, decisions: list[Any]) -> None:
    """Fees stay open in this month's report while their voucher waits, or is dated later."""
    for each in decisions:
        if each.kind == "FEES" and each.voucher_status == "WAITING":
            raise Refused(f"Voucher {each.voucher_id} books fees of {view.bank}. Approve or reject it first.")
        if (
            each.kind == "FEES"
            and each.voucher_status == "POSTED"
            and each.voucher_id not in view.params["fee_vouchers"]
        ):
            raise Refused(
                f"Voucher {each.voucher_id} of {each.voucher_day} has booked fees of {view.bank}. "
                "Book any others from that month's report."
            )


def _prepare(preparer: Postgres, view: Reconciliation, rows: list[JournalRow]) -> Any:
    if rows[0].account == rows[1].account:
        raise Refused(f"It cannot be booked against {rows[0].account} itself.")
    try:
        (voucher_id,) = import_journal(
            view.books, preparer, view.bank.entity, rows, Path(rows[0].entry)
        ).voucher_ids
    except BadFile as refusal:
        raise Refused(f"It cannot be booked: {refusal.problems[0].cause.split(': ', 1)[-1]}.") from None
    return voucher_id


def _named(names: list[str]) -> list[str]:
    wanted = list(dict.fromkeys(name.strip().lower() for name in names))
    if not 1 <= len(wanted) <= MOST_ITEMS:
        raise Refused(f"Choose from 1 to {MOST_ITEMS:,} items.")
    return wanted


def _open(view: Reconciliation, names: list[str]) -> list[Any]:
    wanted = _named(names)
    items = list(view.open_items(wanted))
    if missing := set(wanted) - {item.item for item in items}:
        raise Refused(
            f"{min(missing)} is not an open item of {view.bank} at the end of {periods.label(view.period)}. "
            "If it is matched, unmatch it first."
        )
    return items


def _decide(
    person: Postgres,
    view: Reconciliation,
    period: int,
    kind: str,
    items: list[str],
    note: str,
    voucher: Any = None,
) -> None:
    if len(note) > LONGEST_NOTE:
        raise Refused(f"A note holds at most {LONGEST_NOTE:,} characters.")
    person.run(
        "reconcile/decisions/decide",
        **view.bank.params,
        period=period,
        kind=kind,
        items=items,
        note=note,
        voucher=voucher,
    )
