"""What a page's filters ask of a report."""

from datetime import date

from finance_assets.core import periods
from finance_assets.desk.visit import Visit
from finance_assets.reports.catalogue import ReportKind
from finance_assets.reports.report import Request


def requested(visit: Visit, kind: ReportKind) -> Request:
    """A filter that this report does not take is ignored, since links carry theirs from one report to the next."""
    return Request(
        visit.entity,
        visit.month_in_hand,
        first=visit.parsed("from", periods.parse) if kind.takes("first") else None,
        account=visit.given("account") if kind.takes("account") else "",
        party=visit.whole("party") if kind.takes("party") else None,
        day=visit.parsed("day", date.fromisoformat) if kind.takes("day") else None,
        currency=(visit.given("currency") or None) if kind.takes("currency") else None,
        by=visit.given("by") if kind.takes(f"by_{visit.given('by')}") else "",
        after_closing=kind.takes("after_closing") and bool(visit.given("after_closing")),
        for_people=True,
        is_hurried=not visit.given("fresh"),
    )
