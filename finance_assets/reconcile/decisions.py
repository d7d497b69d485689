"""What a person decides about the items of a reconciliation, under their own login."""

from datetime import date
from pathlib import Path
from uuid import UUID

from finance_assets.core import periods
from finance_assets.core.records import JournalRow
from finance_assets.errors import BadFile, Refused
from finance_assets.reconcile import accounts
from finance_assets.reconcile.decided import Decision, DecisionKind, all_fees_of, decisions_on
from finance_assets.reconcile.fees import OpenFees
from finance_assets.reconcile.reconciliation import OpenItem, Reconciliation
from finance_assets.stores.postgres import Postgres
from finance_assets.vouchers.journal_import import import_journal

MOST_ITEMS = 1000
LONGEST_NOTE = 1000


def match(person: Postgres, view: Reconciliation, names: list[str], note: str = "") -> None:
    """It counts from the month of its latest item."""
    items = _open(view, names)
    in_ledger = sum(item.amount_minor for item in items if item.side == "ledger")
    at_bank = sum(item.amount_minor for item in items if item.side != "ledger")
    if in_ledger != at_bank:
        raise Refused(
            "The two sides differ by {amount} {currency}. Book the difference first, or choose other items.",
            amount=view.books.major(abs(in_ledger - at_bank), view.bank.currency),
            currency=view.bank.currency,
        )
    day = max(view.month.start, *(item.day for item in items))
    _decide(person, view, periods.of(day), "MATCH", [item.item for item in items], note)


def unmatch(person: Postgres, view: Reconciliation, names: list[str], note: str = "") -> None:
    """No rule matches them again: they stay open until a person does."""
    wanted = _named(names)
    if missing := set(wanted) - {item.item for item in view.matched_items(wanted)}:
        raise Refused(
            "{item} was not matched in {month} on {account}.",
            item=min(missing),
            month=periods.label(view.period),
            account=view.bank,
        )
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
) -> UUID:
    """Prepare the voucher of a bank line, and return its id. The two match once it is posted."""
    books, bank = view.books, view.bank
    (item,) = _open(view, [name])
    if item.side != "bank":
        raise Refused("{item} is not a line of the bank's.", item=item.item)
    day = day or item.day
    with accounts.locked(books.pg, bank.entity, bank.account), preparer.transaction():
        decisions = decisions_on(books, bank)
        earlier = [each for each in decisions if each.voucher_id and item.item in each.items]
        for decision in earlier:
            if decision.voucher_status not in ("REJECTED", "REVERSED"):
                raise Refused(
                    "That line is already booked, by voucher {voucher}.", voucher=decision.voucher_id
                )
        if item.kind == "fee":
            _require_no_fees_pending(view, decisions)
        # Each attempt has a name of its own, or it would be taken for the same voucher.
        entry = f"Bank line {item.item}" + "".join(", again" for _ in earlier)
        line = JournalRow(
            entry,
            day,
            bank.account,
            books.major(item.amount_minor, bank.currency),
            bank.currency,
            party=party,
            cost_center=cost_center,
            reference=item.reference,
            description=item.description,
        )
        voucher_id = _prepare(preparer, view, [line], against)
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
) -> UUID:
    """Prepare one voucher for the fees that are open at the month's end, and return its id."""
    books, bank = view.books, view.bank
    with accounts.locked(books.pg, bank.entity, bank.account), preparer.transaction():
        decisions = decisions_on(books, bank)
        _require_no_fees_pending(view, decisions)
        standing = [each for each in decisions if each.voucher_status in ("WAITING", "POSTED")]
        booked = [item for each in standing for item in each.items]
        fees = OpenFees(books.clickhouse, "finance.bank_items", view.month, [], decisions, without=booked)
        unbooked, month = fees.unbooked(), periods.label(view.period)
        if not unbooked:
            raise Refused("{account} has no fees to book at the end of {month}.", account=bank, month=month)
        last_days = [group.last_day for group in fees.groups if group.month == view.period]
        day = day or max(last_days, default=periods.last_day(view.period))
        if periods.of(day) < view.period:
            raise Refused("Date the voucher in {month} or later.", month=month)
        entry = f"Fees of {bank} to {month}"
        if earlier := [each for each in decisions if each.kind == "FEES" and each.period == view.period]:
            entry += f", no. {len(earlier) + 1}"
        lines = [
            JournalRow(
                entry,
                day,
                bank.account,
                books.major(-cost_minor, bank.currency),
                bank.currency,
                party=party,
                cost_center=cost_center,
                reference=payout,
                description=f"Fees of payout {payout}" if payout else "Fees",
            )
            for payout, cost_minor in unbooked.items()
        ]
        voucher_id = _prepare(preparer, view, lines, against)
        # With no fee open, the voucher corrects an earlier one. A decision must still name something.
        named = sorted({all_fees_of(group.id) for group in fees.groups}) or [all_fees_of(voucher_id)]
        _decide(preparer, view, view.period, "FEES", named[:MOST_ITEMS], "", voucher_id)
    return voucher_id


def _require_no_fees_pending(view: Reconciliation, decisions: list[Decision]) -> None:
    """Fees stay open in this month's report while their voucher waits, or is dated later."""
    for each in decisions:
        if each.kind != "FEES":
            continue
        if each.voucher_status == "WAITING":
            raise Refused(
                "Voucher {voucher} books fees of {account}. Approve or reject it first.",
                voucher=each.voucher_id,
                account=view.bank,
            )
        if each.voucher_status == "POSTED" and each.voucher_id not in view.month.fee_vouchers:
            raise Refused(
                "Voucher {voucher} of {day} has booked fees of {account}. Book any others from that month's report.",
                voucher=each.voucher_id,
                day=each.voucher_day,
                account=view.bank,
            )


def _prepare(preparer: Postgres, view: Reconciliation, lines: list[JournalRow], against: str) -> UUID:
    """One voucher of these lines on the bank's account, each followed by its opposite on the other."""
    if against == view.bank.account:
        raise Refused("It cannot be booked against {account} itself.", account=against)
    rows = []
    for line in lines:
        rows += [line, line._replace(account=against, amount=line.amount.copy_negate())]
    try:
        submitted = import_journal(view.books, preparer, view.bank.entity, rows, Path(rows[0].entry))
    except BadFile as refusal:
        # The person gave no file, and did not name the entry.
        problem = refusal.problems[0].cause
        raise Refused("It cannot be booked: {cause}.", cause=problem.values.get("cause", problem)) from None
    (voucher_id,) = submitted.voucher_ids
    return voucher_id


def _named(names: list[str]) -> list[str]:
    wanted = list(dict.fromkeys(name.strip().lower() for name in names))
    if not 1 <= len(wanted) <= MOST_ITEMS:
        raise Refused("Choose from 1 to {count:,} items.", count=MOST_ITEMS)
    return wanted


def _open(view: Reconciliation, names: list[str]) -> list[OpenItem]:
    wanted = _named(names)
    items = list(view.open_items(wanted))
    if missing := set(wanted) - {item.item for item in items}:
        raise Refused(
            "{item} is not an open item of {account} at the end of {month}. If it is matched, unmatch it first.",
            item=min(missing),
            account=view.bank,
            month=periods.label(view.period),
        )
    return items


def _decide(
    person: Postgres,
    view: Reconciliation,
    period: int,
    kind: DecisionKind,
    items: list[str],
    note: str,
    voucher: UUID | None = None,
) -> None:
    if len(note) > LONGEST_NOTE:
        raise Refused("A note holds at most {count:,} characters.", count=LONGEST_NOTE)
    person.run(
        "reconcile/decisions/decide",
        **view.bank.params,
        period=period,
        kind=kind,
        items=items,
        note=note,
        voucher=voucher,
    )
