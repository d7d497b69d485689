"""The group's own vouchers, for fair values, unrealised margins and the like. Their lines name lines of the scheme."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.schemes import Scheme
from finance_assets.core.tables import Row, Table
from finance_assets.errors import Refused
from finance_assets.group.register import Group
from finance_assets.messages import Message, Remedy
from finance_assets.seal.group_format import VoucherLine
from finance_assets.statements.history import CASH, MINORITY, RETAINED, Cause, Movement
from finance_assets.stores.postgres import Postgres


class GroupVoucher(NamedTuple):
    number: int
    name: str
    date: date
    lines: list[VoucherLine]
    digest: str
    reverses: int | None
    status: str
    prepared_by: str
    prepared_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    reason: str

    @property
    def period(self) -> int:
        return periods.of(self.date)


def listed(books: Books, group: Group, through: int = 999912) -> list[GroupVoucher]:
    return books.pg.records(GroupVoucher, "group/vouchers/listed", group=group.group_id, through=through)


def numbered(books: Books, group: Group, number: int) -> GroupVoucher:
    for voucher in listed(books, group):
        if voucher.number == number:
            return voucher
    raise Refused(
        "{group} has no voucher {number}.",
        group=group.group_id,
        number=number,
        remedy=Remedy("`finance group voucher list {group}` shows them."),
    )


def line_fault(scheme: Scheme, line: str) -> Message | None:
    if line == CASH:
        return Message("a group's voucher moves no cash")
    if line not in scheme.mappable:
        return Message(
            "{line} is not a line of the scheme {scheme} that takes amounts", line=line, scheme=scheme.name
        )
    return None


def approve(approver: Postgres, group: Group, voucher: GroupVoucher) -> None:
    approver.call("approve_group_voucher", group.group_id, voucher.number, voucher.digest)


def reject(person: Postgres, group: Group, voucher: GroupVoucher, reason: str) -> None:
    person.call("reject_group_voucher", group.group_id, voucher.number, reason)


def reverse(preparer: Postgres, group: Group, voucher: GroupVoucher, day: date | None) -> int:
    """The number of the reversal, which waits for approval."""
    return int(preparer.value("reverse_group_voucher", group.group_id, voucher.number, day))


def movements(books: Books, group: Group, scheme: Scheme, through: int) -> list[Movement]:
    """Of those that are posted, in the group's currency, with no entity or account. Each month's add up to zero."""
    net = Counter[Movement]()
    for voucher in listed(books, group, through):
        if voucher.status == "POSTED":
            for each in _movements(voucher, scheme):
                net[each._replace(minor=0)] += each.minor
    found = [each._replace(minor=minor) for each, minor in net.items() if minor]
    for each in found:
        if fault := line_fault(scheme, each.line):
            raise Refused(
                "A voucher of {group} in {month} must be reversed: {cause}.",
                group=group.group_id,
                month=periods.label(each.period),
                cause=fault,
            )
    return found


def _movements(voucher: GroupVoucher, scheme: Scheme) -> Iterator[Movement]:
    amounts, of_equity = Counter[str](), scheme.under("position", "equity")
    for line in voucher.lines:
        amounts[line["line"]] += line["amount_minor"]
    # Beside a change of profit, a transfer between the owners and the minority is the minority's share of it.
    changes_profit = any(amounts[line] for line in scheme.under("results", "profit"))
    is_shared = changes_profit and amounts[MINORITY] == -amounts[RETAINED]
    for code, minor in amounts.items():
        cause = Cause.PROFIT if is_shared and code in (MINORITY, RETAINED) else Cause.OTHER
        day = voucher.date if code in of_equity else None
        yield Movement(voucher.period, "", "", code, minor, day=day, cause=cause)


def heading(books: Books, group: Group, voucher: GroupVoucher) -> Row:
    total = sum(max(line["amount_minor"], 0) for line in voucher.lines)
    shown = {name: value for name, value in voucher._asdict().items() if name != "lines"}
    return shown | {"total": books.major(total, group.currency), "currency": group.currency}


def shown_lines(books: Books, group: Group, lines: list[VoucherLine]) -> Table:
    return [
        {
            "line": line["line"],
            "debit": books.major(max(line["amount_minor"], 0), group.currency) or None,
            "credit": books.major(max(-line["amount_minor"], 0), group.currency) or None,
            "description": line["description"],
        }
        for line in lines
    ]
