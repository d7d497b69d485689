"""What the entities share: the chart, and the price of a dollar."""

import csv
from calendar import SATURDAY, SUNDAY
from collections import defaultdict
from datetime import date, timedelta
from fractions import Fraction
from typing import NamedTuple

from finance_assets_tests.simulation.model.lines import EXPONENTS, last_day

WEEKEND = (SATURDAY, SUNDAY)


class Quote(NamedTuple):
    """The last before a month's end. Its `valid_to`, if it has one, is that end."""

    day: date
    per_dollar: Fraction
    has_valid_to: bool


class Market:
    def __init__(self, chart_csv):
        self.chart = {row["code"]: row for row in csv.DictReader(chart_csv.splitlines())}
        self.quotes = {}  # by currency and period
        self.quoted_days = defaultdict(set)  # by currency

    def per_dollar(self, currency, period):
        """None unless a quote serves the month's end."""
        if currency == "USD":
            return Fraction(1)
        if not (quote := self.quotes.get((currency, period))):
            return None
        gap = [last_day(period) - timedelta(n) for n in range((last_day(period) - quote.day).days)]
        serves = (
            quote.has_valid_to
            or all(day.weekday() in WEEKEND for day in gap)
            or any(0 < (day - quote.day).days <= 7 for day in self.quoted_days[currency])
        )
        return quote.per_dollar if serves else None

    def rate(self, currency, into, period):
        """Between minor units; None when there is none."""
        sold, bought = self.per_dollar(currency, period), self.per_dollar(into, period)
        return sold and bought and bought / sold * Fraction(10) ** (EXPONENTS[into] - EXPONENTS[currency])
