"""An in-memory ledger that follows the accounting rules and imports nothing of the product.

Amounts are in minor units, debits positive. A period is a month as an integer: 202412.
"""

import csv
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

PERIODS = (202411, 202412, 202501, 202502)
EXPONENTS = {"COP": 2, "USD": 2, "JPY": 0}
GENERATED = ("FX", "CLOSING", "OPENING")
MOVEMENTS = ("OPERATION", "ADJUSTMENT", "FX")
RESULTS = ("income", "expense")


class Line(NamedTuple):
    account: str
    cost_center: str
    currency: str
    party: int
    own: int
    local: int

    def negated(self):
        return self._replace(own=-self.own, local=-self.local)


def following(period):
    return PERIODS[PERIODS.index(period) + 1]


def rounded(amount):
    """Half away from zero."""
    whole = int(abs(amount) + Fraction(1, 2))
    return whole if amount >= 0 else -whole


class Market:
    """What the entities share: the chart, and the price of a dollar at each month's end."""

    def __init__(self, chart_csv):
        self.chart = {row["code"]: row for row in csv.DictReader(chart_csv.splitlines())}
        self.per_dollar = {("USD", period): Fraction(1) for period in PERIODS}

    def rate(self, currency, quote, period):
        """Between minor units; None when there is none."""
        if {(currency, period), (quote, period)} <= self.per_dollar.keys():
            scale = Fraction(10) ** (EXPONENTS[quote] - EXPONENTS[currency])
            return self.per_dollar[quote, period] / self.per_dollar[currency, period] * scale
        return None


class Model:
    """One entity. Its first fiscal year starts with the first period, and the second follows `year_end`."""

    def __init__(self, market, name, currency, year_end, revalue):
        self.market, self.name, self.currency = market, name, currency
        self.year_end, self.revalue = year_end, revalue
        self.lines = defaultdict(list)  # by period and source
        self.pending = {}  # by id: a payment's period and lines
        self.finalized = 0

    def positions(self, lines):
        sums = defaultdict(lambda: [0, 0])
        for line in lines:
            party = line.party if self._account(line)["by_party"] == "yes" else 0
            sums[*line[:3], party][0] += line.own
            sums[*line[:3], party][1] += line.local
        return sorted(Line(*position, *amounts) for position, amounts in sums.items() if any(amounts))

    def year_start(self, period):
        return PERIODS[0] if period <= self.year_end else following(self.year_end)

    def year_to(self, period, *last_sources):
        """The year's lines; of its last month, only those of some sources."""
        start = self.year_start(period)
        earlier = [self.lines[p, source] for p in PERIODS if start <= p < period for source in MOVEMENTS]
        groups = [self.opening(start), *earlier, *(self.lines[period, source] for source in last_sources)]
        return [line for group in groups for line in group]

    def opening(self, start):
        """Until the year before is signed off, it follows from that year as it stands."""
        if start == PERIODS[0] or self.finalized >= self.year_end:
            return self.lines[start, "OPENING"]
        return self.positions([*self.year_to(self.year_end, *MOVEMENTS), *self._closing_target()])

    def settle(self, period, kind="OPENING"):
        """Post what is due, month by month, up to one kind of voucher. Returns what was due."""
        due = []
        for month in PERIODS[: PERIODS.index(period) + 1]:
            for each in GENERATED[: GENERATED.index(kind) + 1] if month == period else GENERATED:
                if month > self.finalized and (month == self.year_end or self._is_monthly_fx(each)):
                    posted = self.lines[following(month) if each == "OPENING" else month, each]
                    complement = self.positions([*self._target(month, each), *map(Line.negated, posted)])
                    posted += complement
                    due += [(month, each)] * bool(complement)
        return due

    def obstacles(self, period):
        """The controls that must keep a month from being sealed."""
        found = set()
        if any(month <= period for month, _ in self.pending.values()):
            found.add("nothing_pending")
        if period == self.year_end or self.revalue == "monthly":
            for position in self._foreign(period, *MOVEMENTS):
                monetary = self._account(position)["monetary"]
                if not monetary:
                    found.add("monetary_accounts_declared")
                elif monetary == "yes" and position.own and not self._rate(position, period):
                    found.add("rates_present")
        if period == self.year_end and self._of_types(self.year_to(period, *MOVEMENTS), "clearing"):
            found.add("clearing_accounts_zero")
        return found

    def trial_balance(self, first, last, after_closing=False, by_party=False):
        """Opening, debit and credit by account and party."""
        rows = defaultdict(lambda: [0, 0, 0])

        def row(line):
            return rows[
                line.account, line.party if by_party and self._account(line)["by_party"] == "yes" else 0
            ]

        for line in self.year_to(first):
            row(line)[0] += line.local
        for period in PERIODS[PERIODS.index(first) : PERIODS.index(last) + 1]:
            for source in (*MOVEMENTS, "CLOSING") if after_closing else MOVEMENTS:
                for line in self.lines[period, source]:
                    row(line)[1 if line.local > 0 else 2] += abs(line.local)
        return {key: tuple(amounts) for key, amounts in rows.items() if any(amounts)}

    def _is_monthly_fx(self, kind):
        return kind == "FX" and self.revalue == "monthly"

    def _target(self, period, kind):
        if kind == "FX":
            return self._fx_target(period)
        if kind == "CLOSING":
            return self._closing_target()
        return self._of_types(
            self.year_to(period, *MOVEMENTS, "CLOSING"), "asset", "liability", "equity", "memo"
        )

    def _fx_target(self, period):
        lines = []
        for position in self._foreign(period, "OPERATION", "ADJUSTMENT"):
            if self._account(position)["monetary"] == "yes":
                difference = rounded(position.own * (self._rate(position, period) or 0)) - position.local
                result = "fx_gain" if difference > 0 else "fx_loss"
                lines += [
                    position._replace(own=0, local=difference),
                    self._plain(result, -difference, position.cost_center),
                ]
        return lines

    def _closing_target(self):
        year = self.year_to(self.year_end, *MOVEMENTS)
        results = self._of_types(year, *RESULTS)
        left = self.positions(line for line in year if line.account in ("profit", "loss"))
        result = sum(line.local for line in results)
        return [
            *map(Line.negated, results + left),
            self._plain("loss" if result > 0 else "profit", result),
            self._plain("retained", sum(line.local for line in left)),
        ]

    def _foreign(self, period, *last_sources):
        held = self._of_types(self.year_to(period, *last_sources), "asset", "liability")
        return [position for position in held if position.currency != self.currency]

    def _of_types(self, lines, *types):
        return self.positions(line for line in lines if self._account(line)["type"] in types)

    def _plain(self, account, amount, cost_center=""):
        return Line(account, cost_center, self.currency, 0, amount, amount)

    def _rate(self, line, period):
        return self.market.rate(line.currency, self.currency, period)

    def _account(self, line):
        return self.market.chart[line.account]
