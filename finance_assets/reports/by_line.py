"""The four statements by the lines of a scheme, each with its dated comparatives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.schemes import Line
from finance_assets.core.tables import Row
from finance_assets.messages import Message, translatable
from finance_assets.reports.columns import (
    AMOUNT,
    PREVIOUS,
    Columns,
    columns_for,
    covered,
    each_month,
    months_asked,
    notes_on,
    spans,
    two_years,
    warnings_on,
)
from finance_assets.reports.histories import Read, read_history
from finance_assets.reports.line_rows import name_of, naming_columns, rows_of
from finance_assets.reports.report import Report, Request, Span
from finance_assets.statements import the_set
from finance_assets.statements.history import Cause, History
from finance_assets.statements.the_set import Column, Figure

POSITION = translatable("Statement of financial position")
RESULTS = translatable("Statement of comprehensive income")
EQUITY = translatable("Statement of changes in equity")
FLOWS = translatable("Statement of cash flows")


def position(books: Books, request: Request) -> Report:
    return position_of(read_history(books, request))


def results(books: Books, request: Request) -> Report:
    return results_of(read_history(books, request))


def equity(books: Books, request: Request) -> Report:
    return equity_of(read_history(books, request))


def cash_flows(books: Books, request: Request) -> Report:
    return cash_flows_of(read_history(books, request, flows=True))


def position_of(read: Read) -> Report:
    """`previous` is the last year-end. Where the books start later and none was imported, it is their opening."""
    request, history = read.request, read.history
    start = history.owner.fiscal_year_start(request.last)

    def at(period: int) -> Column:
        return Column(history.owner.fiscal_year_start(period), period)

    if request.by == "month":
        columns = each_month(map(at, periods.between(max(start, history.owner.first_period), request.last)))
    else:
        before = periods.shift(start, -1)
        if not history.comparatives.get("position"):
            before = max(before, history.eve)
        columns = Columns({AMOUNT: at(request.last), PREVIOUS: at(before)})
    figures = the_set.position(history, list(columns.by_name.values()))
    rows = list(rows_of(read, figures, list(columns.by_name)))
    notes = _on_comparatives(history, columns.by_name, history.eve)
    if any(row["level"] == "account" and row["line"] == "retained_earnings" for row in rows):
        notes.append(
            Message(
                "Closing vouchers do not count, so retained earnings hold all results since the books began."
            )
        )
    report = report_of(read, POSITION, Span.on(periods.last_day(request.last)), list(columns.by_name), rows)
    return replace(
        report,
        covers={
            name: Span.on(periods.last_day(each.last))
            for name, each in columns.by_name.items()
            if name not in columns.headings
        },
        notes=[*report.notes, *notes],
        headings=columns.headings,
        months=columns.by_name,
    )


def results_of(read: Read) -> Report:
    request, history = read.request, read.history
    of_results = set(history.scheme.under("results", "comprehensive_income"))
    booked = [each for each in history.movements if each.line in of_results]
    # The minority's share belongs to no cost centre.
    left_out = history.scheme.parts["attribution"] if request.needs_centres else []

    def figures(history: History, columns: Sequence[Column]) -> list[Figure]:
        return [each for each in the_set.results(history, columns) if each.line not in left_out]

    statements = columns_for(
        request, ((max(each.period, history.owner.first_period), each.cost_center) for each in booked)
    )
    return _over_months(read, RESULTS, figures, statements, brings_year_so_far(history))


def cash_flows_of(read: Read) -> Report:
    return _over_months(read, FLOWS, the_set.cash_flows, columns_for(read.request), has_year_so_far=False)


def equity_of(read: Read) -> Report:
    """For programs, a line is a component and a change, as in `capital.closing`. People get a matrix."""
    request, history = read.request, read.history
    years = two_years(months_asked(request))
    known = {name: covered(request, each, False) for name, each in years.items() if each.last > history.eve}
    if brings_year_so_far(history) and any(each.first <= history.eve < each.last for each in years.values()):
        month = Span.on(history.owner.first_period)
        note = Message("Equity at the start of {month} holds that year's earlier results.", month=month)
        read = replace(read, notes=[*read.notes, note])
    figures = the_set.equity(history, list(years.values()))
    components = {line: list(its) for line, its in groupby(figures, lambda each: each.component) if line}
    if not request.for_people:
        rows = [row for line, its in components.items() for row in _of_component(read, line, its)]
        return _dated(read, report_of(read, EQUITY, spans(known)[AMOUNT], list(years), rows), known)
    shown = {line: its for line, its in components.items() if line.adds or any(each.accounts for each in its)}
    rows = []
    for place, name in reversed(list(enumerate(known))):
        rows.append({"level": "group", "name": Message("{span}", span=spans(known)[name])})
        rows += (row | {"months": known[name]} for row in _matrix(read, shown, place))
    report = report_of(read, EQUITY, spans(known)[AMOUNT], [line.code for line in shown], rows)
    return replace(_dated(read, report, known), headings={line.code: name_of(line) for line in shown})


def brings_year_so_far(history: History) -> bool:
    """Whether its opening balances have income or expenses."""
    of_profit = set(history.scheme.under("results", "profit"))
    return any(each.period == history.eve and each.line in of_profit for each in history.movements)


def report_of(read: Read, title: str, span: Span, columns: list[str], rows: list[Row]) -> Report:
    owner = read.history.owner
    return Report(
        title,
        read.request,
        span,
        read.standing,
        [*naming_columns(read.request), *columns],
        lambda: iter(rows),
        currency=owner.currency,
        notes=read.notes,
        warnings=read.warnings,
        group=owner if owner.is_group else None,
    )


def _over_months(
    read: Read,
    title: str,
    figures_of: Callable[[History, Sequence[Column]], list[Figure]],
    statements: list[Columns],
    has_year_so_far: bool,
) -> Report:
    shape, rows, known = statements[0], list[Row](), {}
    for columns in statements:
        figures = figures_of(read.history, list(columns.by_name.values()))
        rows += ({**row, **columns.labels} for row in rows_of(read, figures, list(columns.by_name)))
    for (name, column), minor in zip(shape.by_name.items(), figures[0].amounts, strict=True):
        if minor is not None:
            is_imported = column.last <= read.history.eve
            known[name] = column if is_imported else covered(read.request, column, has_year_so_far)
    report = report_of(read, title, spans(known)[AMOUNT], [*shape.by_name, *shape.labels], rows)
    return replace(_dated(read, report, known), headings=shape.headings)


def _dated(read: Read, report: Report, known: Mapping[str, Column]) -> Report:
    on_comparatives = _on_comparatives(read.history, known, read.history.owner.first_period)
    return replace(
        report,
        covers=spans(known),
        notes=[*report.notes, *notes_on(read.request, known), *on_comparatives],
        warnings=[*report.warnings, *warnings_on(known)],
        months=known,
    )


def _on_comparatives(history: History, known: Mapping[str, Column], in_the_books_from: int) -> list[Message]:
    if PREVIOUS not in known:
        return []
    if known[PREVIOUS].last < in_the_books_from:
        return [Message("The comparatives were imported: they are from before the books start.")]
    if any(each.cause is Cause.RESTATED for each in history.movements):
        return [Message("The comparatives are restated for errors of earlier years.")]
    return []


def _of_component(read: Read, component: Line, figures: list[Figure]) -> Iterator[Row]:
    """All of equity repeats its components, so its rows are sums and have no accounts."""
    for row in rows_of(read, figures, [AMOUNT, PREVIOUS]):
        row["line"] = f"{component.code}.{row['line']}"
        if row["level"] != "account":
            row["name"] = Message("{component}: {change}", component=name_of(component), change=row["name"])
        if not component.adds:
            yield row
        elif row["level"] != "account":
            yield row | {"level": "total" if row["level"] == "total" else "subtotal"}


def _matrix(read: Read, components: Mapping[Line, list[Figure]], place: int) -> Iterator[Row]:
    """One year's changes. A row's `across` has the columns that its last one sums."""
    changes = {}
    for across in zip(*components.values(), strict=True):
        accounts = {
            key: [each.accounts[key][place] if key in each.accounts else 0 for each in across]
            for key in sorted({key for each in across for key, its in each.accounts.items() if its[place]})
        }
        changes[across[0].line.code] = Figure(
            across[0].line, [each.amounts[place] for each in across], accounts
        )
    if not changes["restated"].accounts:
        # The start is then said once.
        reported, opening = changes.pop("reported"), changes["opening"]
        changes["opening"] = reported._replace(line=opening.line._replace(adds=()))
    columns = [line.code for line in components]
    for row in rows_of(read, list(changes.values()), columns):
        yield row | {"across": columns[:-1]}
