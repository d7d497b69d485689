"""Holds the two sides of a pair of members against each other, and tells a difference from what rates explain."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from finance_assets.core import money
from finance_assets.group.exchange import Exchange


class Claim(NamedTuple):
    """A change in what one member says that the other owes it, in the currency in which it is owed."""

    period: int
    currency: str
    minor: int


class Dealing(NamedTuple):
    """What one member booked in a month on one account, with the other as its party."""

    period: int
    entity: str
    currency: str
    minor: int | Fraction


def unmatched_balances(claims: Sequence[Claim], months: Iterable[int], exchange: Exchange) -> Iterator[int]:
    """At the end of each month, in the group's currency. Claims in the same currency must cancel exactly."""
    for period in months:
        net = Counter[str]()
        for claim in claims:
            if claim.period <= period:
                net[claim.currency] += claim.minor
        left = [currency for currency, minor in net.items() if minor]
        gap = sum(money.convert(net[currency], exchange.closing(currency, period)) for currency in left)
        yield 0 if len(left) > 1 and abs(gap) <= rounding(left, period, exchange) else gap


def rounding(currencies: Iterable[str], period: int, exchange: Exchange) -> Fraction:
    """One minor unit of each, in the group's currency."""
    return sum((max(exchange.closing(currency, period), Fraction(1)) for currency in currencies), Fraction(0))


def unmatched_dealings(
    dealings: Iterable[Dealing], own: str, others: str, exchange: Exchange
) -> Counter[int]:
    """What each month adds to the difference, in the group's currency. `own` and `others` are the pair's currencies.

    Each side was booked at some day's rate, and is translated at the month's mean. So in two currencies the sides
    agree when they are no further apart than the month's rates were. A later month may make up for earlier ones.
    """
    by_month: dict[int, list[Dealing]] = defaultdict(list)
    for each in dealings:
        by_month[each.period].append(each)
    added, open_months = Counter[int](), list[int]()
    open_gap = open_slack = Fraction(0)
    for period, of_month in sorted(by_month.items()):
        gap, slack = _gap_and_slack(of_month, own, others, exchange)
        if abs(open_gap + gap) < min(abs(gap), abs(open_gap)):
            drift = abs(open_gap) * exchange.spread(own, others, [*open_months, period])
            if abs(open_gap + gap) < 1 + open_slack + slack + drift:
                added[period] = -added.total()
                open_months, open_gap, open_slack = [], Fraction(0), Fraction(0)
                continue
        if abs(gap) >= 1 + slack:
            added[period] = money.convert(gap.numerator, exchange.mean(own, period) / gap.denominator)
            open_months, open_gap, open_slack = [*open_months, period], open_gap + gap, open_slack + slack
    return added


def _gap_and_slack(
    of_month: list[Dealing], own: str, others: str, exchange: Exchange
) -> tuple[Fraction, Fraction]:
    """Both in the currency `own`."""
    if own == others:
        return Fraction(sum(each.minor for each in of_month)), Fraction(0)
    period, gap = of_month[0].period, Fraction(0)
    rate = exchange.mean(others, period) / exchange.mean(own, period)
    turnover: dict[str, Fraction] = defaultdict(Fraction)
    for each in of_month:
        worth = each.minor * (Fraction(1) if each.currency == own else rate)
        gap += worth
        turnover[each.entity] += abs(worth)
    moved = max(turnover.values()) * exchange.spread(own, others, [period])
    return gap, moved + len(of_month) * max(rate, Fraction(1))
