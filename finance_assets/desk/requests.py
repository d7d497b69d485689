"""What a page's filters ask of a report."""

from datetime import date

from finance_assets.core import periods
from finance_assets.desk.visit import Visit
from finance_assets.group.register import group_named
from finance_assets.reports.catalogue import ReportKind
from finance_assets.reports.report import Request


def requested(visit: Visit, kind: ReportKind) -> Request:
    """A filter that this report does not take is ignored, since links carry theirs from one report to the next."""
    group = (
        group_named(visit.books, visit.given("group"))
        if kind.takes("group") and visit.given("group")
        else None
    )
    return Request(
        group.parent if group else visit.entity,
        visit.month_in_hand,
        first=visit.parsed("from", periods.parse) if kind.takes("first") else None,
        account=visit.given("account") if kind.takes("account") else "",
        party=visit.whole("party") if kind.takes("party") else None,
        day=visit.parsed("day", date.fromisoformat) if kind.takes("day") else None,
        currency=(visit.given("currency") or None) if kind.takes("currency") else None,
        by=visit.given("by") if visit.given("by") in kind.ways else "",
        after_closing=kind.takes("after_closing") and bool(visit.given("after_closing")),
        for_people=True,
        is_hurried=not visit.given("fresh"),
        group=group,
        scheme=visit.given("scheme") if kind.takes("scheme") else "",
        presentation=visit.given("in").upper() if kind.takes("presentation") else "",
        cost_center=_cost_centre(visit) if kind.takes("cost_center") else None,
        line=visit.given("line") if kind.takes("by_account") else "",
    )


def of_centre(centre: str | None) -> dict[str, str | None]:
    """For a link. An empty field asks for every cost centre, so the lines that have none need a name of their own."""
    return {"cost_center": centre, "no_cost_center": "1" if centre == "" else None}


def _cost_centre(visit: Visit) -> str | None:
    return visit.given("cost_center") or ("" if visit.given("no_cost_center") else None)
