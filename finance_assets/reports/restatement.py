"""The comparative year as it was reported, beside the same year with its errors corrected."""

from collections.abc import Iterator
from dataclasses import replace

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message
from finance_assets.reports import by_line
from finance_assets.reports.columns import covered, notes_on
from finance_assets.reports.histories import Read, read_history
from finance_assets.reports.line_rows import rows_of
from finance_assets.reports.report import Report, Request, Span
from finance_assets.statements import the_set
from finance_assets.statements.the_set import Column, Figure

COLUMNS = ["reported", "correction", "restated"]
STATEMENTS = {
    "position": (by_line.POSITION, the_set.position),
    "results": (by_line.RESULTS, the_set.results),
    "flows": (by_line.FLOWS, the_set.cash_flows),
}


def restatement(books: Books, request: Request) -> Report:
    """With the corrections that are booked through the last month."""
    month = Month(request.entity, request.last)
    month.require_books()
    year = Column(periods.shift(month.fiscal_year_start, -12), periods.shift(month.fiscal_year_start, -1))
    if year.last < request.entity.first_period:
        raise Refused(
            "{month} is in the first year of the books, so there is no earlier one to restate.",
            month=Span.on(month.period),
        )
    reported = read_history(books, request, flows=True, restated=False)
    restated = read_history(books, request, flows=True)
    if _marks(reported, year) != _marks(restated, year):
        raise Refused(
            "The books of {month} kept changing while they were being read. Try again.", month=month
        )
    rows: list[Row] = []
    for section, (title, figures_of) in STATEMENTS.items():
        if request.for_people:
            rows.append({"level": "group", "name": Message(title)})
        figures = _compared(figures_of(reported.history, [year]), figures_of(restated.history, [year]))
        rows += (row | {"section": section} for row in rows_of(restated, list(figures), COLUMNS))
    known = covered(request, year, by_line.brings_year_so_far(restated.history))
    report = by_line.report_of(restated, "Restatement", Span(known.first, known.last), COLUMNS, rows)
    if any(row.get("correction") for row in rows):
        note = Message("With the corrections booked through {month}.", month=Span.on(month.period))
    else:
        note = Message("No correction booked through {month} changes a line.", month=Span.on(month.period))
    return replace(
        report,
        columns=["level", "section", *report.columns[1:]],
        notes=[*report.notes, *notes_on(request, {"reported": known}), note],
        months={"reported": known},
    )


def _marks(read: Read, year: Column) -> dict[object, list[str]]:
    """What is posted into that year between the two readings would pass for a correction."""
    states = (each for scope in read.scopes.values() for each in scope.states.values())
    return {each.section: each.parts[1:] for each in states if each.section.period <= year.last}


def _compared(reported: list[Figure], restated: list[Figure]) -> Iterator[Figure]:
    def three(before: int, after: int) -> list[int]:
        return [before, after - before, after]

    for old, new in zip(reported, restated, strict=True):
        accounts = {
            key: three(old.accounts.get(key, [0])[0], new.accounts.get(key, [0])[0])
            for key in sorted(old.accounts.keys() | new.accounts.keys())
        }
        yield Figure(old.line, [*three(old.amounts[0] or 0, new.amounts[0] or 0)], accounts)
