"""Whether a statement agrees with those before it, and which of its entries are new."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

EARLIEST = date(1971, 1, 1)


class Given(NamedTuple):
    """A statement that adds up, in minor units."""

    first_day: date
    last_day: date
    opening: int | None
    totals: Counter[date]

    @property
    def closing(self) -> int | None:
        return None if self.opening is None else self.opening + self.totals.total()


class Contradiction(Exception):
    """The message goes on from the statement's name."""


@dataclass
class History:
    """What the statements so far say of one account."""

    totals: Counter[date]
    # The first and last days of the statements that give a balance, and the balance before all lines.
    first_stated: date
    last_stated: date
    origin: int | None
    shown: Callable[[int], str]

    def add(self, given: Given, overlap: list[Any]) -> date | None:
        """Take a statement in, given the rows of `reconcile/overlap/overlap`.

        Where all its entries are new, returns the earliest day that they may take.
        """
        lacking = {row.day: row.lacking_minor for row in overlap if row.lacking_count}
        new, not_before = given.totals, None if overlap else EARLIEST
        if self._follows(given, lacking):
            # An entry dated back into a month whose closing balance did not have it was booked after that.
            not_before = min(self.last_stated + timedelta(1), given.last_day).replace(day=1)
            new = Counter()
            for day, total in given.totals.items():
                new[max(day, not_before)] += total
        elif lacking and given.closing == self.origin is not None and given.last_day <= min(self.totals):
            self.origin, not_before = given.opening, EARLIEST  # an earlier page of the same day
        else:
            new = Counter({row.day: row.new_minor for row in overlap}) if overlap else new
            for row in overlap:
                if row.is_retold and (given.opening is not None or row.day <= self.last_stated):
                    raise Contradiction(
                        f"has the known entries of {row.day} under other references. "
                        "Start it after that day, or export it in the same format as before"
                    )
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
            raise Contradiction(
                f"lacks entries of {self.shown(lacking[within[0]])} that an earlier statement has on {within[0]}"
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
            raise Contradiction(
                f"opens at {self.shown(opening)}, but the statements before it close at {self.shown(expected)}: "
                f"a difference of {self.shown(opening - expected)}. Import any that is missing between them"
            )
        elif opening != expected:
            # No balance is stated before it, so it may move the origin, if the stated ones still follow.
            earlier = _sum_before(new, self.first_stated)
            if expected - opening not in (earlier, _sum_before(new, self.last_stated + timedelta(1))):
                raise Contradiction(
                    f"comes to {self.shown(opening + earlier)} where the balance given from {self.first_stated} "
                    f"needs {self.shown(expected)}: a difference of {self.shown(opening + earlier - expected)}"
                )
            self.origin, inserted = self.origin + opening - expected, inserted + opening - expected
        has_trailing = last in lacking and not (first == last and leading)
        if last < self.last_stated or (last == self.last_stated and has_trailing):
            self._require_nothing(inserted)

    def _require_nothing(self, inserted: int) -> None:
        if inserted:
            raise Contradiction(
                f"adds a difference of {self.shown(inserted)} before the balance that the bank gave for "
                f"{self.last_stated}. Import a statement with balances that reaches that day"
            )


def _sum_before(totals: Counter[date], day: date) -> int:
    return sum(total for other, total in totals.items() if other < day)
