"""The four statements of a history, for any columns. Debits are positive, and so is money that comes in."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.schemes import Line
from finance_assets.statements.history import CASH, MINORITY, Cause, History, Movement

# By line, entity and account.
Amounts = Counter[tuple[str, str, str]]


class Column(NamedTuple):
    """Whole months. A position stands at the end of the last."""

    first: int
    last: int
    cost_center: str | None = None


class Figure(NamedTuple):
    line: Line
    # One for each column. None where neither the books nor the imported comparatives reach it.
    amounts: list[int | None]
    # By entity and account. A total has none.
    accounts: dict[tuple[str, str], list[int]]
    # In the changes in equity: the line of the position whose changes these are.
    component: Line | None = None


def position(history: History, columns: Sequence[Column]) -> list[Figure]:
    def amounts(column: Column) -> Amounts:
        held = (each for each in _of_centre(history, column) if each.period <= column.last)
        return _summed(held, lambda each: history.scheme.in_position(each.line))

    return _statement(history, "position", columns, amounts, known_from=history.eve)


def results(history: History, columns: Sequence[Column]) -> list[Figure]:
    def amounts(column: Column) -> Amounts:
        return _summed(_within(history, column), lambda each: each.line)

    figures = _statement(history, "results", columns, amounts, known_from=history.owner.first_period)
    return [*figures, *_attribution(history, columns, figures)] if history.owner.is_group else figures


def cash_flows(history: History, columns: Sequence[Column]) -> list[Figure]:
    def amounts(column: Column) -> Amounts:
        assert history.flows is not None
        found, start = Amounts(), max(column.first, history.owner.first_period)
        for flow in history.flows:
            if start <= flow.period <= column.last:
                found[flow.line, flow.entity, flow.account] += flow.minor
        before = (each for each in history.movements if each.line == CASH and each.period < start)
        found.update(_summed(before, lambda each: "opening_cash"))
        return found

    return _statement(history, "flows", columns, amounts, known_from=history.owner.first_period)


def equity(history: History, columns: Sequence[Column]) -> list[Figure]:
    """For each line of equity and then for all of it: where it started, what moved it, and where it ended."""
    scheme = history.scheme
    of_profit, of_results = scheme.under("results", "profit"), scheme.under("results", "comprehensive_income")

    def change(each: Movement, column: Column) -> str:
        if each.period < max(column.first, history.owner.first_period):
            return "restated" if each.cause is Cause.RESTATED else "reported"
        if each.line in of_results:
            return "profit" if each.line in of_profit else "oci"
        return "other" if each.cause is Cause.RESTATED else each.cause.value

    def of_component(component: Line) -> Iterator[Figure]:
        lines = scheme.under("position", component.code)
        moved = [each for each in history.movements if scheme.in_position(each.line) in lines]
        amounts = [
            _summed((each for each in moved if each.period <= column.last), partial(change, column=column))
            if column.last >= history.owner.first_period
            else None
            for column in columns
        ]
        for figure in _laid_out(scheme.parts["equity"], amounts):
            yield figure._replace(component=component)

    components = {*scheme.under("position", "equity"), "equity"}
    return [
        figure
        for line in scheme.parts["position"]
        if line.code in components
        for figure in of_component(line)
    ]


def _of_centre(history: History, column: Column) -> Iterator[Movement]:
    return (each for each in history.movements if column.cost_center in (None, each.cost_center))


def _within(history: History, column: Column) -> Iterator[Movement]:
    """Books that start in mid-year bring that year's income and expenses so far among their opening balances."""
    owner = history.owner
    has_year_so_far = column.first <= owner.fiscal_year_start(owner.first_period)
    brought = history.scheme.under("results", "profit") if has_year_so_far else []
    for each in _of_centre(history, column):
        if each.line in brought if each.period == history.eve else column.first <= each.period <= column.last:
            yield each


def _summed(movements: Iterable[Movement], line_of: Callable[[Movement], str]) -> Amounts:
    amounts = Amounts()
    for each in movements:
        amounts[line_of(each), each.entity, each.account] += each.minor
    return amounts


def _statement(
    history: History,
    part: str,
    columns: Sequence[Column],
    amounts: Callable[[Column], Amounts],
    known_from: int,
) -> list[Figure]:
    found = [amounts(each) if each.last >= known_from else _imported(history, part, each) for each in columns]
    return _laid_out(history.scheme.parts[part], found)


def _imported(history: History, part: str, column: Column) -> Amounts | None:
    start = history.owner.fiscal_year_start(history.owner.first_period)
    year = Column(periods.shift(start, -12), periods.shift(start, -1))
    asked = column._replace(first=year.first) if part == "position" else column
    if asked != year or not (by_line := history.comparatives.get(part)):
        return None
    return Amounts({(line, "", ""): minor for line, minor in by_line.items()})


def _laid_out(lines: list[Line], columns: list[Amounts | None]) -> list[Figure]:
    accounts: dict[str, dict[tuple[str, str], list[int]]] = {line.code: {} for line in lines}
    for place, column in enumerate(columns):
        for (code, entity, account), minor in (column or {}).items():
            if minor and code in accounts:
                accounts[code].setdefault((entity, account), [0] * len(columns))[place] = minor
    sums: dict[str, list[int]] = {}
    for line in lines:
        parts = [sums[code] for code in line.adds] or list(accounts[line.code].values())
        sums[line.code] = [sum(part[place] for part in parts) for place in range(len(columns))]
    return [
        Figure(
            line,
            [
                None if column is None else minor
                for column, minor in zip(columns, sums[line.code], strict=True)
            ],
            dict(sorted(accounts[line.code].items())),
        )
        for line in lines
    ]


def _attribution(history: History, columns: Sequence[Column], figures: list[Figure]) -> list[Figure]:
    totals = {figure.line.code: figure.amounts for figure in figures}
    shared = {"profit": [Cause.PROFIT], "comprehensive_income": [Cause.PROFIT, Cause.OCI]}

    def amounts(place: int, column: Column) -> Amounts | None:
        found = Amounts()
        for total, causes in shared.items():
            if (whole := totals[total][place]) is None:
                return None
            theirs = sum(
                e.minor for e in _within(history, column) if e.line == MINORITY and e.cause in causes
            )
            found[f"minority_{total}", "", ""], found[f"owners_{total}", "", ""] = theirs, whole - theirs
        return found

    return _laid_out(history.scheme.parts["attribution"], [amounts(*each) for each in enumerate(columns)])
