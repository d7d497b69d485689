"""A group's month: its members' seals, its checks, its vouchers and its own seal."""

from datetime import date

from starlette.responses import Response

from finance_assets.core import people, periods
from finance_assets.core.entities import Month
from finance_assets.core.mappings import IFRS
from finance_assets.core.schemes import scheme_named
from finance_assets.core.tables import Row, Table
from finance_assets.desk.visit import Visit
from finance_assets.errors import Refused
from finance_assets.group import checks, intercompany, vouchers
from finance_assets.group.register import Group, group_named, own_groups
from finance_assets.group.seals import GroupMonth, Survey
from finance_assets.group.vouchers import GroupVoucher
from finance_assets.messages import Message
from finance_assets.reports.catalogue import REPORTS

LINKED = ("balance-sheet", "income-statement", "equity", "cash-flow", "intercompany")


def tiles(visit: Visit, shown: list[int]) -> dict[Group, list[GroupMonth]]:
    """For the board. Whether a seal is current is left to the month's page, since it takes every member's mapping."""
    return {group: [GroupMonth(group, period) for period in shown] for group in own_groups(visit.books)}


def month(visit: Visit) -> Response:
    books, found = visit.books, _month(visit)
    group, period = found.group, found.period
    survey = Survey(books, group, period)
    current, waiting = survey.current_hash(period), survey.wait(period)
    results, fault = checks.passed(found) if current else [], None
    if found.has_subsidiary and not (current or waiting):
        results, fault = _checked_now(visit, found)
    shown = [each for each in survey.vouchers if each.period == period or each.status == "WAITING"]
    return visit.show(
        "group_month.html",
        month=found,
        reports={name: REPORTS[name].title for name in LINKED},
        earlier=GroupMonth(group, periods.shift(period, -1)) if period > group.first_period else None,
        later=GroupMonth(group, periods.shift(period, 1)) if period < periods.current() else None,
        members=[(each, Month(each.entity, period).page) for each in group.members_in(period)],
        member_seals=survey.member_seals(period),
        current=current,
        waiting=waiting,
        fault=fault,
        blind_spots=intercompany.blind_spots(group),
        has_failed=bool(fault or any(each.offenders for each in results)),
        results=results,
        revisions=[each for each in survey.revisions if each.period == period],
        vouchers=[_shown(visit, group, each) for each in shown],
    )


def decide(visit: Visit) -> Response:
    people.require_role(visit.person, "approver" if "approver" in visit.roles else "preparer")
    group = _month(visit).group
    voucher = vouchers.numbered(visit.books, group, visit.whole("number") or 0)
    match visit.given("move"):
        case "approve":
            vouchers.approve(visit.person, group, voucher._replace(digest=visit.given("digest")))
            return visit.done("Approved: {count:,}.", count=1)
        case "reject":
            vouchers.reject(visit.person, group, voucher, visit.given("reason")[:1000])
            return visit.done("The voucher is rejected.")
        case "reverse":
            day = visit.parsed("date", date.fromisoformat)
            vouchers.reverse(visit.person, group, voucher, day)
            page = GroupMonth(group, periods.of(day or voucher.date)).page
            return visit.done("The reversal waits for approval.", to=page)
    raise Refused("Choose at least one.")


def _month(visit: Visit) -> GroupMonth:
    found = GroupMonth(group_named(visit.books, visit.given("group")), periods.parse(visit.given("period")))
    Month(found.group.parent, found.period).require_books()
    return found


def _checked_now(visit: Visit, month: GroupMonth) -> tuple[list[checks.Result], Message | None]:
    """With why they could not run, as for an account that has no line."""
    try:
        checks.checked(visit.books, month)
    except checks.ChecksFailed as failed:
        return failed.results, None
    except Refused as refusal:
        return [], refusal.message
    return checks.passed(month), None


def _shown(visit: Visit, group: Group, voucher: GroupVoucher) -> tuple[Row, Table]:
    known, is_spanish = scheme_named(IFRS).mappable, visit.language.code == "es"
    names = {code: line.spanish if is_spanish else line.name for code, line in known.items()}
    lines = vouchers.shown_lines(visit.books, group, voucher.lines)
    named = [{"line": row["line"], "name": names.get(str(row["line"])), **row} for row in lines]
    return vouchers.heading(visit.books, group, voucher), named
