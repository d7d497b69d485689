"""Whether a statement agrees with those before it, and which of its entries are new.

A statement that does not agree is `Invalid`, with a message that goes on from the statement's name.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from finance_assets.core import money
from finance_assets.errors import Invalid
from finance_assets.messages import Message

EARLIEST = date(1971, 1, 1)


class Given(NamedTuple):
    """A statement that adds up, in minor units.

    The stored digest of a statement with no entries is taken of its `repr`, so these names must stay.
    """

    first_day: date
    last_day: date
    opening: int | None
    totals: Counter[date]

    @property
    def closing(self) -> int | None:
        return None if self.opening is None else self.opening + self.totals.total()


class SharedDay(NamedTuple):
    """How a statement's entries of one day compare with the known ones."""

    day: date
    # What it has that is not known, and what is known that it lacks.
    new_minor: int = 0
    lacking_count: int = 0
    lacking_minor: int = 0
    # But for their references, the one set of entries is within the other.
    is_echoed: bool = True
    # It is echoed and some references differ; `whole` where neither set has more entries.
    is_retold: bool = False
    is_retold_whole: bool = False
    # Up to two of the amounts that both have, and whether both have an entry with no reference.
    shared_amounts: Sequence[int] = ()
    shares_unnamed: bool = False


@dataclass
class History:
    """What the statements so far say of one account."""

    totals: Counter[date]
    # The first and last days of the statements that give a balance, and the balance before all lines.
    first_stated: date
    last_stated: date
    origin: int | None
    currency: str
    minor_units: int

    def shown(self, minor: int) -> Message:
        amount = money.major(minor, self.minor_units)
        return Message("{amount} {currency}", amount=amount, currency=self.currency)

    def add(self, given: Given, overlap: list[SharedDay]) -> date | None:
        """Take a statement in. Where all its entries are new, returns the earliest day that they may take."""
        lacking = {row.day: row.lacking_minor for row in overlap if row.lacking_count}
        not_before: date | None
        if self._follows(given, lacking):
            # An entry dated back into a month whose closing balance did not have it was booked after that.
            not_before = min(self.last_stated + timedelta(1), given.last_day).replace(day=1)
            new: Counter[date] = Counter()
            for day, total in given.totals.items():
                new[max(day, not_before)] += total
        elif lacking and self._precedes(given):  # an earlier page of the same day
            new, not_before = given.totals, EARLIEST
            self.origin = given.opening
        else:
            if overlap:
                self._require_same_references(given, overlap)
                new, not_before = Counter({row.day: row.new_minor for row in overlap}), None
            else:
                new, not_before = given.totals, EARLIEST
            if given.opening is None:
                self._add_without_balance(new)
            else:
                self._add_with_balance(given, given.opening, new, lacking)
        self.totals.update(new)
        if given.opening is not None:
            self.first_stated = min(given.first_day, self.first_stated)
            self.last_stated = max(given.last_day, self.last_stated)
        return not_before

    def _before(self, day: date) -> int:
        return _sum_before(self.totals, day)

    def _follows(self, given: Given, lacking: dict[date, int]) -> bool:
        """It opens where the others end. Its entries are then new even where they look like known ones."""
        if self.origin is None or given.opening != self.origin + self.totals.total():
            return False
        shares_days = any(day >= given.first_day for day in self.totals)
        if shares_days and not lacking and given.opening == self.origin + self._before(given.first_day):
            return False  # it tells those days again from their start
        return given.last_day >= max([self.last_stated, *self.totals])

    def _precedes(self, given: Given) -> bool:
        """It closes where the others open."""
        return self.origin is not None and given.closing == self.origin and given.last_day <= min(self.totals)

    def _require_same_references(self, given: Given, overlap: list[SharedDay]) -> None:
        for row in overlap:
            if row.is_retold and (given.opening is not None or row.day <= self.last_stated):
                raise Invalid(
                    "has the known entries of {day} under other references. "
                    "Start it after that day, or export it in the same format as before",
                    day=row.day,
                )

    def _add_without_balance(self, new: Counter[date]) -> None:
        if self.origin is not None:
            earlier = _sum_before(new, self.first_stated)
            self._require_nothing(_sum_before(new, self.last_stated) - earlier)
            self.origin -= earlier

    def _add_with_balance(
        self, given: Given, opening: int, new: Counter[date], lacking: dict[date, int]
    ) -> None:
        first, last = given.first_day, given.last_day
        if within := [day for day in lacking if first < day < last]:
            raise Invalid(
                "lacks entries of {amount} that an earlier statement has on {day}",
                amount=self.shown(lacking[within[0]]),
                day=within[0],
            )
        # Known entries that it lacks came before it on its first day, or after it on its last.
        leading, inserted = lacking.get(first, 0), new.total()
        if self.origin is None:
            self.origin = opening - self._before(first) - leading
            return
        expected = self.origin + self._before(first) + leading
        if first == last and opening == expected - leading:
            leading = 0
        elif opening != expected and first > self.first_stated:
            raise Invalid(
                "opens at {opening}, but the statements before it close at {closing}: "
                "a difference of {difference}. Import any that is missing between them",
                opening=self.shown(opening),
                closing=self.shown(expected),
                difference=self.shown(opening - expected),
            )
        elif opening != expected:
            # No balance is stated before it, so it may move the origin, if the stated ones still follow.
            earlier = _sum_before(new, self.first_stated)
            if expected - opening not in (earlier, _sum_before(new, self.last_stated + timedelta(1))):
                raise Invalid(
                    "comes to {balance} where the balance given from {day} needs {needed}: "
                    "a difference of {difference}",
                    balance=self.shown(opening + earlier),
                    day=self.first_stated,
                    needed=self.shown(expected),
                    difference=self.shown(opening + earlier - expected),
                )
            self.origin += opening - expected
            inserted += opening - expected
        has_trailing = last in lacking and not (first == last and leading)
        if last < self.last_stated or (last == self.last_stated and has_trailing):
            self._require_nothing(inserted)

    def _require_nothing(self, inserted: int) -> None:
        if inserted:
            raise Invalid(
                "adds a difference of {difference} before the balance that the bank gave for {day}. "
                "Import a statement with balances that reaches that day",
                difference=self.shown(inserted),
                day=self.last_stated,
            )


def _sum_before(totals: Counter[date], day: date) -> int:
    return sum(total for other, total in totals.items() if other < day)
