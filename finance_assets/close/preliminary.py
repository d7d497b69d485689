"""The hourly work on a month, which freezes, posts and seals nothing."""

from typing import NamedTuple

from finance_assets.close import months, steps
from finance_assets.close.run import CloseRun
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.proof import year_positions
from finance_assets.seal import day_files
from finance_assets.stores import outages


class Refreshed(NamedTuple):
    line_count: int
    written_ahead: int


def months_to_refresh(books: Books, entity: Entity) -> list[Month]:
    """The open months that have lines, and any other of their fiscal year that has changed."""
    first_open = months.marks(books, entity).first_open
    wanted = periods.between(Month(entity, first_open).year_start, periods.current())
    return [
        month
        for month, change in months.changes(books, entity, wanted).items()
        if not change.is_fresh or (change.inputs and month.period >= first_open)
    ]


def refresh_month(books: Books, month: Month) -> Refreshed:
    run = CloseRun(books)
    line_count = int(steps.prove_lines(run, month).facts["lines"])
    steps.prove_balances(run, month)
    return Refreshed(line_count, _work_ahead(books, month))


def write_ahead(books: Books, month: Month) -> dict[str, str | int]:
    """What to show of it. Figures do not wait for a bucket that is down: the next hour or the close makes up for it."""
    try:
        return {"lines written ahead": _work_ahead(books, month)}
    except Exception as error:
        if not (cause := outages.explain(error)):
            raise
        return {"not written ahead": str(cause)}


def _work_ahead(books: Books, month: Month) -> int:
    year_positions.add_up(books, month)
    return day_files.write_finished(books, month)
