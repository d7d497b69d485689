"""The trial balance, with subtotals by the chart's levels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.records import in_chunks
from finance_assets.core.tables import Row
from finance_assets.messages import Message
from finance_assets.reports.report import Report, Request, Span
from finance_assets.reports.scope import Scope, scope_of

FIGURES = ["opening", "debit", "credit", "closing"]
POSITION_BYTES = 20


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
        every = {
            row.account: (row.opening_minor, row.debit_minor, row.credit_minor) for row in scope.by_account()
        }
        by_account = {code: amounts for code, amounts in every.items() if any(amounts)}
        sizes = scope.figures.accounts_with_parties() if by_party else {}
        # An account whose parties add up to nothing still has them to show.
        netted = scope.figures.by_party([code for code in sizes if code not in by_account])
        by_account |= {row.account: (0, 0, 0) for row in netted}
        outlined = list(outline(scope, by_account))
        split = scope.chart.by_party.intersection(by_account) if by_party else set()
        in_order = (str(row["account"]) for row, _ in outlined if row["account"] in split)
        # Many small accounts share a query, and a page of a large one does not wait for the next.
        batches = in_chunks(in_order, lambda code: POSITION_BYTES * sizes.get(code, 0))
        parties = chain.from_iterable(map(scope.figures.by_party, batches))
        party = next(parties, None)
        for row, amounts in outlined:
            if row["account"] not in split:
                yield row | figures(*amounts) | {"party": ""}
            while party and party.account == row["account"]:
                own = figures(party.opening_minor, party.debit_minor, party.credit_minor)
                yield row | own | {"party": party.party or ""}
                party = next(parties, None)
        total = figures(*added(list(by_account.values()), width=3))
        yield {"level": "total", "account": "", "name": Message("Total"), **total, "party": ""}

    columns = ["level", "account", "name", *FIGURES]
    if by_party:
        columns.append("party")
    covers = {"opening": Span.on(periods.first_day(scope.figures.first)), "closing": scope.end}
    return scope.report("Trial balance", columns, rows, covers=covers)
