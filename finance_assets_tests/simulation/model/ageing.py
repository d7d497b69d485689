"""An account's debts by age. No line of a history has a reference."""

from collections import Counter, defaultdict
from fractions import Fraction

from finance_assets_tests.simulation.model.lines import last_day, rounded

OLDEST_DAYS = (30, 60, 90, 180, float("inf"))


def buckets(entries, revaluations, account, period):
    """In the functional currency, youngest first."""
    debts, foreign, booked = defaultdict(list), Counter(), Counter()
    for entry in _not_undone([entry for entry in entries if entry.period <= period]):
        for line in entry.lines:
            if line.account == account:
                foreign[line.party, line.currency] += line.own
                booked[line.party, line.currency] += line.local
                debts[line.party, line.currency].append(((last_day(period) - entry.day).days, line.own))
    for line in revaluations:
        booked[line.party, line.currency] += line.local * (line.account == account)
    totals = [0] * len(OLDEST_DAYS)
    for debtor, owed in foreign.items():
        if owed > 0 and booked[debtor] > 0:
            shared = 0
            for bucket, oldest in enumerate(OLDEST_DAYS):
                # Payments settle the oldest debts, so what is owed is the youngest.
                unpaid = min(owed, sum(own for age, own in debts[debtor] if own > 0 and age <= oldest))
                share = rounded(booked[debtor] * Fraction(unpaid, owed)) - shared
                totals[bucket] += share
                shared += share
    return totals


def _not_undone(entries):
    """A chain of reversals leaves its root standing, or nothing."""
    return [root for root, length in Counter(entry.root for entry in entries).items() if length % 2]
