"""One entity's books, and the vouchers that its close must generate."""

from collections import defaultdict

from finance_assets_tests.simulation.model import exchange, schedules
from finance_assets_tests.simulation.model.lines import PERIODS, Line, first_day, following

GENERATED = ("SCHEDULED", "FX", "TAX", "CLOSING", "OPENING")
MOVEMENTS = ("OPERATION", "ADJUSTMENT", "SCHEDULED", "FX", "TAX")
RESULTS = ("income", "expense")
# By the kind of voucher that books it.
RATED = {"SCHEDULED": "provision", "TAX": "income_tax"}


class Model:
    """One entity. Its first fiscal year starts with the first period, and the second follows `year_end`."""

    def __init__(self, market, name, currency, year_end, revalue):
        self.market, self.name, self.currency = market, name, currency
        self.year_end, self.revalue = year_end, revalue
        self.lines = defaultdict(list)  # by period and source
        self.entries = []  # as they were posted
        self.pending, self.holds = {}, {}  # entries by id
        self.wallets = set()
        self.schedules = {}  # by name
        self.in_effect_on = set()  # the credit accounts of provisions and taxes
        self.finalized = 0

    def post(self, entry):
        entry.after_effect_on = frozenset(self.in_effect_on)
        self.entries.append(entry)
        self.lines[entry.period, entry.source] += entry.lines

    def unsettled(self):
        return [*self.pending.values(), *self.holds.values()]

    def carry(self, entries, period):
        """Move those up to a month into the next, and count them."""
        moved = [entry for entry in entries if entry.period <= period]
        for entry in moved:
            entry.day = first_day(following(period))
        return len(moved)

    def seal(self, period):
        """A schedule takes effect with its first seal, even if it has booked nothing."""
        for kind, rated in RATED.items():
            if self._is_due(kind, period) and (schedule := schedules.in_force(self, rated, period)):
                self.in_effect_on.add(schedule.credit)

    def through(self, period, source):
        return [line for month in PERIODS if month <= period for line in self.lines[month, source]]

    def plain(self, account, amount, cost_center=""):
        return Line(account, cost_center, self.currency, 0, amount, amount)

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
                if (
                    month > self.finalized
                    and self._is_due(each, month)
                    and self._post_complement(month, each)
                ):
                    due.append((month, each))
        return due

    def obstacles(self, period):
        """The controls that must keep a month from being sealed."""
        found = set()
        if any(entry.period <= period for entry in self.pending.values()):
            found.add("nothing_pending")
        if self._is_due("FX", period):
            for exposure in self._exposures(period, *MOVEMENTS):
                monetary = self._account(exposure[0])["monetary"]
                if not monetary:
                    found.add("monetary_accounts_declared")
                elif monetary == "yes" and exchange.is_held(exposure) and not self._rate(exposure[0], period):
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

    def _is_due(self, kind, period):
        return period == self.year_end or kind == "SCHEDULED" or (kind, self.revalue) == ("FX", "monthly")

    def _post_complement(self, period, kind):
        section = self.lines[following(period) if kind == "OPENING" else period, kind]
        posted = self.through(period, kind) if kind == "SCHEDULED" else section
        complement = self.positions([*self._target(period, kind), *map(Line.negated, posted)])
        section += complement
        if kind in RATED:
            credits = {each.credit for each in self.schedules.values() if each.kind == RATED[kind]}
            self.in_effect_on |= credits & {line.account for line in complement}
        return complement

    def _target(self, period, kind):
        if kind == "SCHEDULED":
            return schedules.monthly_target(self, period)
        if kind == "TAX":
            return schedules.tax_target(self, period)
        if kind == "FX":
            return self._fx_target(period)
        if kind == "CLOSING":
            return self._closing_target()
        return self._of_types(
            self.year_to(period, *MOVEMENTS, "CLOSING"), "asset", "liability", "equity", "memo"
        )

    def _fx_target(self, period):
        return [
            line
            for exposure in self._exposures(period, "OPERATION", "ADJUSTMENT")
            if self._account(exposure[0])["monetary"] == "yes"
            for line in exchange.revalued(exposure, self._rate(exposure[0], period) or 0, self.currency)
        ]

    def _closing_target(self):
        year = self.year_to(self.year_end, *MOVEMENTS)
        results = self._of_types(year, *RESULTS)
        left = self.positions(line for line in year if line.account in ("profit", "loss"))
        result = sum(line.local for line in results)
        return [
            *map(Line.negated, results + left),
            self.plain("loss" if result > 0 else "profit", result),
            self.plain("retained", sum(line.local for line in left)),
        ]

    def _exposures(self, period, *last_sources):
        held = self._of_types(self.year_to(period, *last_sources), "asset", "liability")
        return exchange.exposures(position for position in held if position.currency != self.currency)

    def _of_types(self, lines, *types):
        return self.positions(line for line in lines if self._account(line)["type"] in types)

    def _rate(self, line, period):
        return self.market.rate(line.currency, self.currency, period)

    def _account(self, line):
        return self.market.chart[line.account]
