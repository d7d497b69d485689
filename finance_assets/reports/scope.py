"""The months that a report covers, brought up to date, and whether they are sealed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from finance_assets.close.figures import AccountFigures, Figures, final_opening
from finance_assets.close.snapshot import ATTEMPTS
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import Chart, load_chart
from finance_assets.core.checks import ControlFailed
from finance_assets.core.entities import Month, Section
from finance_assets.core.records import Account
from finance_assets.core.sources import SOURCES, Treatment, treated_as
from finance_assets.core.tables import Row
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.proof.journal import refresh_what_can_be
from finance_assets.proof.last_good import while_replica_is_behind
from finance_assets.proof.sections import SectionState, horizons
from finance_assets.reports.report import Report, Request, Span, Standing
from finance_assets.reports.selection import Selection
from finance_assets.seal import seals

# Proving a month of this many lines again takes about a third of a second.
LINES_PROVED_IN_A_HURRY = 200_000
UNKNOWN_ACCOUNT = Message("Not in the chart")


@dataclass(frozen=True)
class Scope:
    request: Request
    figures: Figures
    states: dict[Section, SectionState]
    seal: str | None
    # Why some figures are the last good ones instead of the latest.
    stale: list[ControlFailed]
    is_replica_behind: bool = False

    @property
    def books(self) -> Books:
        return self.figures.books

    @property
    def chart(self) -> Chart:
        return self.figures.chart

    @property
    def months(self) -> list[int]:
        return periods.between(self.figures.first, self.request.last)

    @property
    def end(self) -> Span:
        return Span.on(periods.last_day(self.request.last))

    @property
    def sources(self) -> list[str]:
        movements = treated_as(Treatment.MOVEMENT)
        if self.request.after_closing:
            movements += treated_as(Treatment.CLOSING)
        return movements

    @property
    def params(self) -> dict[str, object]:
        return {
            **self.figures.last.params,
            **horizons(self.states.values()),
            "first": self.figures.first,
            "first_period": self.request.entity.first_period,
            "sources": self.sources,
            "account": self.request.account,
            "centres": self.request.centres,
            "limit": self.request.limit,
        }

    @property
    def standing(self) -> Standing:
        if self.stale:
            months = sorted({failure.check.month.period for failure in self.stale})
            message = Message(
                "Stale: {months} could not be brought up to date, so its last good figures are shown.",
                months=[Span.on(period) for period in months],
            )
            return Standing("stale", message)
        if self.is_replica_behind:
            message = Message(
                "Stale: the copy of the payments is behind, so the last good figures are shown, with the payments up "
                "to {instant} UTC. If it goes on, tell an engineer.",
                instant=f"{self._proved_up_to:%Y-%m-%d %H:%M}",
            )
            return Standing("stale", message)
        if self.seal:
            return Standing("sealed", Message("Sealed under {seal}.", seal=self.seal))
        if behind := [s.horizon for s in self.states.values() if s.horizon and not s.is_fresh]:
            instant = f"{min(behind):%Y-%m-%d %H:%M}"
            return Standing(
                "behind", Message("Preliminary, with the payments up to {instant} UTC.", instant=instant)
            )
        if self.figures.is_provisional:
            message = Message("Preliminary, with a provisional opening: the year before has no current seal.")
            return Standing("preliminary", message)
        return Standing("preliminary", Message("Preliminary: the last month has no current seal."))

    @property
    def _proved_up_to(self) -> datetime:
        """Of the months that have changed since they were proved, or else of all that are open."""
        with_horizon = [(s.is_fresh, s.horizon) for s in self.states.values() if s.horizon]
        return min(with_horizon)[1]

    def major(self, minor: int) -> Decimal:
        return self.books.major(minor, self.request.entity.currency)

    def in_own_currency(self, *columns: str) -> dict[str, str]:
        """For `covers`, where a row also names a foreign currency."""
        return dict.fromkeys(columns, self.request.entity.currency)

    def name_of(self, code: str) -> str | Message:
        return self.chart.accounts[code].name if code in self.chart.accounts else UNKNOWN_ACCOUNT

    def named(self, row: Row) -> Row:
        return {"name": self.name_of(str(row["account"]))}

    def select(
        self,
        record: type,
        name: str,
        params: Mapping[str, object],
        pieces: dict[str, str] | None = None,
        worded: Callable[[Row], Row] = lambda row: {},
    ) -> Selection:
        return Selection(self.books, self.request.entity.currency, record, name, params, pieces, worded)

    def account(self) -> Account:
        code = self.request.account
        if code not in self.chart.accounts or code in self.chart.parents:
            raise Refused(
                "'{code}' is not an account of the chart that takes postings.",
                code=code,
                remedy=Remedy(
                    "Name with --account an account of the chart that has no sub-accounts.",
                    desk="Choose one from the list.",
                ),
            )
        return self.chart.accounts[code]

    def by_account(self) -> list[AccountFigures]:
        """And by cost centre, where the request names any.

        A provisional opening takes two queries, and a voucher posted between them unbalances it.
        """
        for _ in range(ATTEMPTS):
            rows = self.figures.by_account(self.request.needs_centres)
            if not sum(row.opening_minor for row in rows):
                return [row for row in rows if self.request.cost_center in (None, row.cost_center)]
        raise Refused(
            "The opening balances do not add up to zero.",
            remedy=Remedy("Run `finance rebuild`.", desk="Ask an engineer to rebuild the balances."),
        )

    def centres_with_lines(self, **instead: object) -> list[str]:
        """In the report's months, and on its account if it has one."""
        return [
            row.cost_center
            for row in self.books.clickhouse.rows("reports/scope/centres", **self.params | instead)
        ]

    @property
    def warnings(self) -> list[Message]:
        failures = [failure.message for failure in self.stale]
        if not self.request.cost_center:
            return failures
        ever = self.centres_with_lines(first=0, account="", sources=[source.name for source in SOURCES])
        return [*failures, *unknown_centre(self.request, ever)]

    def require_lines(self) -> None:
        """Last good balances can stand in for a month's figures, but nothing can for its lines."""
        if self.stale:
            raise self.stale[0]

    def report(
        self,
        title: str,
        columns: list[str],
        parts: Callable[[], Iterator[Row | Selection]],
        *,
        subject: str = "",
        span: Span | None = None,
        currency: str = "",
        covers: Mapping[str, Span | str] | None = None,
        notes: Iterable[Message] = (),
        summary: Iterable[Row] = (),
        warnings: Iterable[Message] = (),
    ) -> Report:
        """The keywords are fields of `Report`. Without a span, it covers what was asked for."""
        day = self.request.day
        asked = Span.on(day) if day else Span(self.figures.first, self.request.last)
        return Report(
            title,
            self.request,
            span or asked,
            self.standing,
            columns,
            parts,
            subject,
            currency,
            covers or {},
            list(notes),
            list(summary),
            [*self.warnings, *warnings],
        )


def unknown_centre(request: Request, known: Collection[str]) -> list[Message]:
    """A mistyped cost centre would otherwise pass for one with nothing to show."""
    if not request.cost_center or request.cost_center in known:
        return []
    return [
        Message(
            "Nothing is booked to the cost centre {code}. Check how it is written.", code=request.cost_center
        )
    ]


def scope_of(books: Books, request: Request, since: int | None = None, also: Sequence[Section] = ()) -> Scope:
    """`since`: the report also reads lines from that month on, though it may lie in an earlier year."""
    entity, last = request.entity, request.last
    month = Month(entity, last)
    month.require_books()
    first = max(request.first or month.year_start, entity.first_period)
    if not month.year_start <= first <= last:
        raise Refused(
            "A report lies within one fiscal year",
            start=Span.on(month.year_start),
            last=Span.on(last),
            remedy=Remedy(
                "choose a --from in {start} to {last}.", desk="start it in a month from {start} to {last}."
            ),
        )
    if request.day and not first <= periods.of(request.day) <= last:
        raise Refused("{day} is not in the months of this report.", day=request.day)
    months = seals.month_states(books, entity, last)
    chart = load_chart(books, entity.chart)
    figures = Figures(books, chart, first, month, final_opening(month, months), request.after_closing)
    sections = list(dict.fromkeys([*also, *figures.sections]))
    if since:
        earliest_year = Month(entity, max(since, entity.first_period)).year_start
        sections = list(dict.fromkeys([*sections, *month.sections_since(earliest_year)]))
    most_lines = LINES_PROVED_IN_A_HURRY if request.is_hurried else None
    last_good = while_replica_is_behind(books, entity, chart, sections)
    states, stale = (
        (last_good, []) if last_good else refresh_what_can_be(books, entity, chart, sections, most_lines)
    )
    # Asked again: a voucher may have been posted, and read, since.
    state = seals.month_states(books, entity, last)[-1] if months[-1].is_current else months[-1]
    return Scope(
        request, figures, states, state.seal_hash if state.is_current else None, stale, bool(last_good)
    )
