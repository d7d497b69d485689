"""The trial balance, with subtotals by the chart's levels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from finance_assets.errors import Refused
from finance_assets.ledger import periods, seals
from finance_assets.ledger.books import Books
from finance_assets.ledger.chart import load_chart
from finance_assets.ledger.controls import ControlFailed
from finance_assets.ledger.entities import Entity, Month
from finance_assets.ledger.figures import Figures, final_opening
from finance_assets.ledger.journal import refresh_what_can_be
from finance_assets.ledger.standing import ATTEMPTS

COLUMNS = ["level", "account", "name", "opening", "debit", "credit", "closing"]


@dataclass(frozen=True)
class TrialBalance:
    figures: Figures
    seal: str | None
    # Why some figures are the last good ones instead of the latest.
    stale: list[ControlFailed]

    @property
    def title(self) -> str:
        entity, first, last = self.figures.last.entity, self.figures.first, self.figures.last.period
        owner = ", tax id ".join(filter(None, (entity.name, entity.tax_id)))
        return (
            f"Trial balance of {owner}, {periods.label(first)} to {periods.label(last)}, in {entity.currency}"
        )

    @property
    def standing(self) -> str:
        if self.stale:
            months = ", ".join(sorted({periods.label(failure.check.month.period) for failure in self.stale}))
            return f"Stale: {months} could not be brought up to date, so its last good figures are shown."
        if self.seal:
            return f"Sealed under {self.seal}."
        if self.figures.is_provisional:
            return "Preliminary, with a provisional opening: the year before has no current seal."
        return "Preliminary: the last month has no current seal."

    def rows(self, by_party: bool = False) -> Iterator[dict[str, Any]]:
        """Each group comes before its accounts; the total comes last."""
        chart = self.figures.chart
        totals: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0, 0, 0])
        by_account = {row.account: row[2:5] for row in self._by_account() if any(row[2:5])}
        # An account whose parties add up to nothing still has them to show.
        for code in self.figures.accounts_with_parties() if by_party else ():
            if code not in by_account and next(self.figures.by_party(code), None):
                by_account[code] = (0, 0, 0)
        for code, amounts in by_account.items():
            lineage = tuple(chart.lineage(code))
            for depth in range(len(lineage) + 1):
                totals[lineage[:depth]] = [
                    a + b for a, b in zip(totals[lineage[:depth]], amounts, strict=True)
                ]
        grand_total = totals.pop((), [0, 0, 0])
        blank = {"party": ""} if by_party else {}
        for lineage in sorted(totals):
            code = lineage[-1]
            if by_party and code in by_account and code in chart.by_party:
                for row in self.figures.by_party(code):
                    yield self._row("account", code, row[2:5], party=row.party or "")
            else:
                yield self._row("account" if code in by_account else "group", code, totals[lineage], **blank)
        yield self._row("total", "", grand_total, **blank) | {"name": "Total"}

    def _by_account(self) -> list[Any]:
        """A provisional opening takes two queries, and a voucher posted between them unbalances it."""
        for _ in range(ATTEMPTS):
            rows = self.figures.by_account()
            if not sum(row.opening_minor for row in rows):
                return rows
            self.figures.forget()
        raise Refused("The opening balances do not add up to zero. Run `finance rebuild`.")

    def _row(self, level: str, code: str, amounts: Any, **party: Any) -> dict[str, Any]:
        account = self.figures.chart.accounts.get(code)
        opening, debit, credit = amounts
        books, currency = self.figures.books, self.figures.last.entity.currency
        figures = (
            books.major(minor, currency) for minor in (opening, debit, credit, opening + debit - credit)
        )
        name = account.name if account else "Not in the chart"
        return dict(zip(COLUMNS, (level, code, name, *figures), strict=True)) | party


def trial_balance(
    books: Books, entity: Entity, first: int | None, last: int, after_closing: bool = False
) -> TrialBalance:
    """Bring the balances that it needs up to date, and return the report ready to be read."""
    month = Month(entity, last)
    if not entity.first_period <= last <= periods.shift(periods.current(), 24):
        start = periods.label(entity.first_period)
        raise Refused(f"{entity.entity_id} has no books for {periods.label(last)}: they start in {start}.")
    first = max(first or month.year_start, entity.first_period)
    if not month.year_start <= first <= last:
        year = f"{periods.label(month.year_start)} to {periods.label(last)}"
        raise Refused(f"A trial balance lies within one fiscal year: choose a --from in {year}.")
    states = seals.month_states(books, entity, last)
    chart = load_chart(books, entity.chart)
    figures = Figures(books, chart, first, month, final_opening(month, states), after_closing)
    stale = refresh_what_can_be(books, entity, chart, figures.sections)
    # Asked again: a voucher may have been posted, and read, since.
    state = seals.month_states(books, entity, last)[-1] if states[-1].is_current else states[-1]
    return TrialBalance(figures, state.seal_hash if state.is_current else None, stale)
