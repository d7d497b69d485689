"""The trial balance, with subtotals by the chart's levels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from finance_assets.ledger.books import Books
from finance_assets.reports.report import Report, Request, Row
from finance_assets.reports.scope import Scope, scope_of

FIGURES = ["opening", "debit", "credit", "closing"]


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

    def rows() -> Iterator[Row]:
        by_account = {row.account: row[2:5] for row in scope.by_account() if any(row[2:5])}
        # An account whose parties add up to nothing still has them to show.
        for code in scope.figures.accounts_with_parties() if by_party else ():
            if code not in by_account and next(scope.figures.by_party(code), None):
                by_account[code] = (0, 0, 0)
        for row, amounts in outline(scope, by_account):
            if by_party and row["level"] == "account" and row["account"] in scope.chart.by_party:
                for party in scope.figures.by_party(row["account"]):
                    yield row | figures(*party[2:5]) | {"party": party.party or ""}
            else:
                yield row | figures(*amounts) | {"party": ""}
        total = figures(*added(list(by_account.values()), width=3))
        yield {"level": "total", "account": "", "name": "Total", **total, "party": ""}

    return scope.report("Trial balance", ["level", "account", "name", *FIGURES, *["party"] * by_party], rows)
