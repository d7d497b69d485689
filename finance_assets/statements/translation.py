"""Translates a history into a presentation currency, by IAS 21."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction

from finance_assets.core import money, periods
from finance_assets.core.books import Books
from finance_assets.core.rates import official_rates
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.statements.history import CASH, FX_ON_CASH, MINORITY, Cause, Flow, History, Movement

DIFFERENCES, RESERVE = "translation_differences", "translation_reserve"


class Rates:
    """Official rates between the minor units of two currencies. A month that is not over has those up to today."""

    def __init__(self, books: Books, currency: str, quote: str, first: int, last: int) -> None:
        if quote not in books.minor_units:
            raise Refused("{currency} is not an ISO 4217 currency", currency=quote)
        self.currency, self.quote, self.today = currency, quote, datetime.now(UTC).date()
        self._scale = money.minor_rate(Fraction(1), books.minor_units[currency], books.minor_units[quote])
        days = {day for period in periods.between(first, last) for day in self.days(period)}
        found = official_rates(books, quote, [(currency, day) for day in days])
        self._by_day = {day: rate for (_, day), rate in found.items()}
        self._means: dict[int, Fraction] = {}
        end = periods.last_day(last)
        if end < self.today and not books.pg.value("closing_quote", currency, quote, end)["reaches"]:
            self._by_day.pop(end, None)

    def on(self, day: date) -> Fraction:
        day = min(day, self.today)
        if day not in self._by_day:
            raise Refused(
                "Translating from {currency} to {quote} needs the official rate of {day}.",
                currency=self.currency,
                quote=self.quote,
                day=day,
                remedy=Remedy(
                    "Load it with `finance import rates FILE`.", desk="Upload the rates of that day."
                ),
            )
        return self._by_day[day] * self._scale

    def closing(self, period: int) -> Fraction:
        return self.on(periods.last_day(period))

    def mean(self, period: int) -> Fraction:
        """Over the days of the calendar."""
        if period not in self._means:
            days = self.days(period)
            self._means[period] = sum(map(self.on, days), Fraction(0)) / len(days)
        return self._means[period]

    def days(self, period: int) -> list[date]:
        first, last = (min(day, self.today) for day in (periods.first_day(period), periods.last_day(period)))
        return [first + timedelta(days) for days in range((last - first).days + 1)]


def translated(books: Books, history: History, currency: str) -> History:
    """Imported comparatives are left out, since the rates of their days are unknown."""
    owner = history.owner
    if currency == owner.currency:
        return history
    return at_rates(history, Rates(books, owner.currency, currency, owner.first_period, history.last))


def at_rates(history: History, rates: Rates) -> History:
    movements = list(_movements(history, rates))
    rest = Counter[int]()
    for each in movements:
        rest[each.period] -= each.minor
    movements += [
        Movement(period, "", "", RESERVE if period == history.eve else DIFFERENCES, minor)
        for period, minor in rest.items()
        if minor
    ]
    if history.owner.is_group:
        movements += list(_minority_at_closing_rate(history, movements, rates))
    flows = None if history.flows is None else _flows(history, movements, rates)
    owner = history.owner._replace(currency=rates.quote)
    return replace(history, owner=owner, movements=movements, flows=flows, comparatives={})


def _movements(history: History, rates: Rates) -> Iterator[Movement]:
    scheme, first_day = history.scheme, periods.first_day(history.owner.first_period)
    of_equity = scheme.under("position", "equity")
    held: dict[Movement, Counter[int]] = defaultdict(Counter)
    for each in history.movements:
        if scheme.in_position(each.line) not in of_equity:
            held[Movement(0, each.entity, each.account, each.line, 0, each.cost_center, other=each.other)][
                each.period
            ] += each.minor
        elif each.period == history.eve:
            yield each._replace(minor=money.convert(each.minor, rates.on(first_day)))
        else:
            rate = rates.on(each.day) if each.day and each.line in of_equity else rates.mean(each.period)
            yield each._replace(minor=money.convert(each.minor, rate))
    # An asset or a liability moves by whatever takes it from one closing rate to the next.
    for position, by_month in held.items():
        balance = worth = 0
        for period in periods.between(min(by_month), history.last):
            balance += by_month[period]
            before, worth = worth, 0
            if balance:
                worth = money.convert(
                    balance, rates.on(first_day) if period == history.eve else rates.closing(period)
                )
            if worth != before:
                yield position._replace(period=period, minor=worth - before)


def _minority_at_closing_rate(
    history: History, movements: list[Movement], rates: Rates
) -> Iterator[Movement]:
    """It holds a share of net assets, so it takes its part of the translation differences."""
    own, worth = ([each for each in its if each.line == MINORITY] for its in (history.movements, movements))
    taken = 0
    for period in periods.between(history.owner.first_period, history.last):
        balance, so_far = (sum(each.minor for each in its if each.period <= period) for its in (own, worth))
        if part := (balance and money.convert(balance, rates.closing(period))) - so_far - taken:
            taken += part
            yield Movement(period, "", "", MINORITY, part, cause=Cause.OCI)
            yield Movement(period, "", "", RESERVE, -part, cause=Cause.OCI)


def _flows(history: History, movements: list[Movement], rates: Rates) -> list[Flow]:
    flows = [
        flow._replace(minor=money.convert(flow.minor, rates.mean(flow.period)))
        for flow in history.flows or []
    ]
    rest = Counter[int]()
    for each in movements:
        if each.line == CASH and each.period > history.eve:
            rest[each.period] += each.minor
    for flow in flows:
        rest[flow.period] -= flow.minor
    return [*flows, *(Flow(period, "", "", FX_ON_CASH, minor) for period, minor in rest.items() if minor)]
