"""The trial balance, with subtotals by the chart's levels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from finance_assets.close.figures import BY_PARTY
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.money import FunctionalAmount
from finance_assets.core.records import in_chunks
from finance_assets.core.tables import Row
from finance_assets.messages import Message
from finance_assets.reports.report import Report, Request, Span
from finance_assets.reports.scope import Scope, scope_of
from finance_assets.reports.selection import Selection

FIGURES = ["opening", "debit", "credit", "closing"]
POSITION_BYTES = 20


class _WithParty(NamedTuple):
    level: str
    account: str
    name: str
    opening_minor: FunctionalAmount
    debit_minor: FunctionalAmount
    credit_minor: FunctionalAmount
    closing_minor: FunctionalAmount
    party: int | Literal[""]
    depth: int


def outline(scope: Scope, by_account: Mapping[str, Sequence[int]]) -> Iterator[tuple[Row, list[int]]]:
    """Each account with its amounts, after the groups that it belongs to with their sums."""
    members = defaultdict(list)
    for code, amounts in by_account.items():
        lineage = tuple(scope.chart.lineage(code))
        for depth in range(len(lineage)):
            members[lineage[: depth + 1]].append(amounts)
    for (*above, code), below in sorted(members.items()):
        level = "account" if code in by_account else "group"
        yield (
            {"level": level, "account": code, "name": scope.name_of(code), "depth": len(above)},
            added(below),
        )


def added(rows: Sequence[Sequence[int]], width: int = 0) -> list[int]:
    return [sum(column) for column in zip(*rows, strict=True)] or [0] * width


def trial_balance(books: Books, request: Request) -> Report:
    scope, by_party = scope_of(books, request), request.by == "party"

    def figures(opening: int, debit: int, credit: int) -> Row:
        return dict(
            zip(FIGURES, map(scope.major, (opening, debit, credit, opening + debit - credit)), strict=True)
        )

    def parts() -> Iterator[Row | Selection]:
        by_centre: dict[str, dict[str, Sequence[int]]] = defaultdict(dict)
        for each in scope.by_account():
            if any(moved := (each.opening_minor, each.debit_minor, each.credit_minor)):
                by_centre[each.account][each.cost_center] = moved
        by_account = {code: added(list(centres.values())) for code, centres in by_centre.items()}
        if by_party:
            yield from _with_parties(scope, by_account)
        elif request.by == "cost-center":
            for row, amounts in outline(scope, by_account):
                for centre, its in by_centre.get(str(row["account"]), {"": amounts}).items():
                    yield row | figures(*its) | {"cost_center": centre}
        else:
            yield from (row | figures(*amounts) for row, amounts in outline(scope, by_account))
        total = figures(*added(list(by_account.values()), width=3))
        yield {
            "level": "total",
            "account": "",
            "name": Message("Total"),
            **total,
            "party": "",
            "cost_center": "",
        }

    columns = ["level", "account", "name", *FIGURES]
    if request.by:
        columns.append("party" if by_party else "cost_center")
    covers = {"opening": Span.on(periods.first_day(scope.figures.first)), "closing": scope.end}
    return scope.report("Trial balance", columns, parts, covers=covers)


def _with_parties(scope: Scope, by_account: Mapping[str, Sequence[int]]) -> Iterator[Selection]:
    sizes = scope.figures.accounts_with_parties()
    # An account whose parties add up to nothing still has them to show.
    centres = scope.request.centres
    netted = scope.figures.by_party([code for code in sizes if code not in by_account], centres=centres)
    by_account = {**by_account, **{row.account: (0, 0, 0) for row in netted}}
    split, params = scope.chart.by_party.intersection(by_account), scope.figures.params
    # Many small accounts share a query, and a page of a large one does not wait for the next.
    for some in in_chunks(
        outline(scope, by_account), lambda item: POSITION_BYTES * sizes.get(str(item[0]["account"]), 0)
    ):
        rows = [row for row, _ in some]
        outlined = {
            "codes": [row["account"] for row in rows],
            "levels": [row["level"] for row in rows],
            "names": [str(row["name"]) for row in rows],
            "depths": [row["depth"] for row in rows],
            "amounts": [amounts for _, amounts in some],
            "accounts": [row["account"] for row in rows if row["account"] in split],
            "party": -1,
            "centres": centres,
        }
        yield scope.select(
            _WithParty, "reports/trial_balance/with_parties", params | outlined, BY_PARTY, scope.named
        )
