"""Amounts are in minor units, debits positive. A period is a month as an integer: 202412."""

import calendar
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import NamedTuple

PERIODS = (202411, 202412, 202501, 202502)
EXPONENTS = {"COP": 2, "USD": 2, "JPY": 0}


class Line(NamedTuple):
    account: str
    cost_center: str
    currency: str
    party: int
    own: int
    local: int

    def negated(self):
        return self._replace(own=-self.own, local=-self.local)

    def settled_in(self, functional_currency):
        return self._replace(currency=functional_currency, own=self.local)


@dataclass(eq=False)
class Entry:
    """A payment or a person's voucher. An opening's day may be before the books begin."""

    source: str
    day: date
    lines: list[Line]
    reverses: "Entry | None" = None
    # The credit accounts of the provisions and taxes that had taken effect when it was posted.
    after_effect_on: frozenset[str] = frozenset()

    @property
    def period(self):
        return max(period_of(self.day), PERIODS[0])

    @property
    def root(self):
        return self.reverses.root if self.reverses else self

    def reversal(self, day):
        return Entry(self.source, day, [line.negated() for line in self.lines], self)


def period_of(day):
    return day.year * 100 + day.month


def first_day(period):
    return date(*divmod(period, 100), 1)


def last_day(period):
    year, month = divmod(period, 100)
    return date(year, month, calendar.monthrange(year, month)[1])


def following(period):
    return PERIODS[PERIODS.index(period) + 1]


def rounded(amount):
    """Half away from zero."""
    whole = int(abs(amount) + Fraction(1, 2))
    return whole if amount >= 0 else -whole


def balance(lines, *accounts):
    return sum(line.local for line in lines if line.account in accounts)
