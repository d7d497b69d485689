"""The rates from any currency to a group's. Each currency's are read once."""

from collections.abc import Callable, Iterable
from datetime import date
from fractions import Fraction
from functools import cache

from finance_assets.core import periods
from finance_assets.statements.history import History
from finance_assets.statements.translation import Rates, at_rates

PAR = Fraction(1)


class Exchange:
    """Between minor units."""

    def __init__(self, currency: str, first_period: int, rates_of: Callable[[str], Rates]) -> None:
        self.currency, self.first_period = currency, first_period
        self._read, self._crossed = cache(rates_of), cache(self._daily_cross_rates)
        self.used: set[str] = set()

    def translated(self, history: History) -> History:
        own = history.owner.currency
        return history if own == self.currency else at_rates(history, self._rates_of(own))

    def on(self, currency: str, day: date) -> Fraction:
        return PAR if currency == self.currency else self._rates_of(currency).on(day)

    def mean(self, currency: str, period: int) -> Fraction:
        return PAR if currency == self.currency else self._rates_of(currency).mean(period)

    def closing(self, currency: str, period: int) -> Fraction:
        """Opening balances stand at the first day's rate."""
        return self.on(currency, max(periods.last_day(period), periods.first_day(self.first_period)))

    def spread(self, one: str, another: str, months: Iterable[int]) -> Fraction:
        """By how much the highest rate between two currencies exceeded the lowest: 0.02 is 2%."""
        if one == another:
            return Fraction(0)
        rates = [rate for period in months for rate in self._crossed(one, another, period)]
        return max(rates) / min(rates) - 1

    def _rates_of(self, currency: str) -> Rates:
        self.used.add(currency)
        return self._read(currency)

    def _daily_cross_rates(self, one: str, another: str, period: int) -> set[Fraction]:
        days = self._rates_of(another if one == self.currency else one).days(period)
        return {self.on(one, day) / self.on(another, day) for day in days}
