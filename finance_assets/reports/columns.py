"""The columns of a statement of results or flows: two years, each month, or each cost centre."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.entities import Month
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.reports.report import Request, Span, centre_named
from finance_assets.statements.the_set import Column

AMOUNT, PREVIOUS = "amount", "previous"


class Columns(NamedTuple):
    by_name: dict[str, Column]
    headings: Mapping[str, Message] = {}
    # What every row of these columns also says.
    labels: Mapping[str, str] = {}


def months_asked(request: Request) -> Column:
    """Up to twelve, by default the fiscal year so far."""
    month = Month(request.entity, request.last)
    month.require_books()
    first = request.first or month.fiscal_year_start
    if not 0 <= periods.months_from(max(first, request.entity.first_period), request.last) < 12:
        raise Refused(
            "A statement covers from one to twelve months",
            start=Span.on(periods.shift(request.last, -11)),
            last=Span.on(request.last),
            remedy=Remedy(
                "choose a --from in {start} to {last}.", desk="start it in a month from {start} to {last}."
            ),
        )
    return Column(first, request.last, request.cost_center)


def year_before(column: Column) -> Column:
    return column._replace(first=periods.shift(column.first, -12), last=periods.shift(column.last, -12))


def two_years(column: Column) -> dict[str, Column]:
    return {AMOUNT: column, PREVIOUS: year_before(column)}


def each_month(columns: Iterable[Column]) -> Columns:
    by_name = {periods.label(column.last): column for column in columns}
    return Columns(
        by_name, {name: Message("{span}", span=Span.on(each.last)) for name, each in by_name.items()}
    )


def columns_for(request: Request, booked: Iterable[tuple[int, str]] = ()) -> list[Columns]:
    """One statement, but for programs one for each cost centre: a user's text names no column of theirs.

    `booked` has the month and the cost centre of each result.
    """
    whole = months_asked(request)
    if request.by == "month":
        whole = whole._replace(first=max(whole.first, request.entity.first_period))
        months = each_month(
            whole._replace(first=each, last=each) for each in periods.between(whole.first, whole.last)
        )
        return [Columns(months.by_name | {AMOUNT: whole}, months.headings)]
    if request.by != "cost-center":
        return [Columns(two_years(whole))]
    since = (whole if request.for_people else year_before(whole)).first
    centres = request.centres or sorted({centre for period, centre in booked if period >= since}) or [""]
    if not request.for_people:
        return [
            Columns(two_years(whole._replace(cost_center=each)), labels={"cost_center": each})
            for each in centres
        ]
    names = {f"centre {each}": each for each in centres}
    by_name = {name: whole._replace(cost_center=centre) for name, centre in names.items()}
    return [
        Columns(by_name | {AMOUNT: whole}, {name: centre_named(centre) for name, centre in names.items()})
    ]


def covered(request: Request, column: Column, has_year_so_far: bool) -> Column:
    """Of a column's months, those that the books know. Opening balances may bring the results of their year so far."""
    start = Month(request.entity, request.entity.first_period)
    if has_year_so_far and column.first <= start.fiscal_year_start:
        return column._replace(first=start.fiscal_year_start)
    return column._replace(first=max(column.first, start.period))


def spans(known: Mapping[str, Column]) -> dict[str, Span]:
    return {name: Span(known[name].first, known[name].last) for name in (AMOUNT, PREVIOUS) if name in known}


def notes_on(request: Request, known: Mapping[str, Column]) -> list[Message]:
    start = request.entity.first_period
    if any(column.first < start <= column.last for column in known.values()):
        return [
            Message(
                "The months before {month} come from the imported opening balances.", month=Span.on(start)
            )
        ]
    return []


def warnings_on(known: Mapping[str, Column]) -> list[Message]:
    if PREVIOUS in known and known[PREVIOUS].first > year_before(known[AMOUNT]).first:
        return [Message("The year before has fewer months: the books start later.")]
    return []
