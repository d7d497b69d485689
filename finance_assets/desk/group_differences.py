"""A member's differences with the rest of its group, for its month's page."""

from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.group.intercompany import blind_spots
from finance_assets.group.register import Group
from finance_assets.messages import Message
from finance_assets.reports import intercompany
from finance_assets.reports.report import Request


class Differences(NamedTuple):
    group: Group
    # None where the members could not be compared.
    rows: Table | None
    warnings: list[Message]


def of_month(books: Books, month: Month) -> list[Differences]:
    groups = intercompany.groups_of(books, month.entity.entity_id, month.period)
    return [_in_group(books, group, month) for group in groups]


def _in_group(books: Books, group: Group, month: Month) -> Differences:
    """Another member's fault must not take this month's page away."""
    try:
        report = intercompany.of_member(books, group, Request(month.entity, month.period, is_hurried=True))
    except Refused as refusal:
        return Differences(group, None, [refusal.message])
    stale = [report.standing.message] if report.standing.kind in ("stale", "behind") else []
    return Differences(group, [row for row in report.rows() if row["difference"]], stale + blind_spots(group))
