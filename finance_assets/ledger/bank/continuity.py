"""Whether a statement agrees with those before it, and which of its entries are new."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple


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
    first_day: date | None
    last_stated: date | None
    origin: int | None
    shown: Callable[[int], str]

    def add(self, given: Given, overlap: list[Any]) -> bool:
        """Take a statement in, given the rows of `bank/overlap`. True if all its entries are new."""
        lacking = {row.day: row.lacking_minor for row in overlap if row.lacking_count}
        is_all_new = not overlap or self._adjoins(given, lacking)
        new = given.totals if is_all_new else Counter({row.day: row.new_minor for row in overlap})
        if given.opening is None:
            self._add_without_balance(new)
        elif is_all_new and overlap:
            self.origin = self.origin if given.opening == self._end else given.opening
        else:
            self._add_with_balance(given, given.opening, new, lacking)
        self.totals.update(new)
        self.first_day = min(given.first_day, self.first_day or date.max)
        if given.opening is not None:
            self.last_stated = max(given.last_day, self.last_stated or date.min)
        return is_all_new

    @property
    def _end(self) -> int | None:
        return None if self.origin is None else self.origin + self.totals.total()

    def _before(self, day: date) -> int:
        return sum(total for other, total in self.totals.items() if other < day)

    def _earlier(self, new: Counter[date]) -> int:
        return sum(total for day, total in new.items() if self.first_day and day < self.first_day)

    def _adjoins(self, given: Given, lacking: dict[date, int]) -> bool:
        """It goes on where the others end, or ends where they start, on a day that they share.

        Its entries are then new even where they look like known ones.
        """
        if self.origin is None or given.opening is None:
            return False
        if not lacking and given.opening == self.origin + self._before(given.first_day):
            return False  # it tells that day again from its start
        follows = given.opening == self._end and given.first_day >= max(self.totals)
        return follows or (given.closing == self.origin and given.last_day <= min(self.totals))

    def _add_without_balance(self, new: Counter[date]) -> None:
        if self.origin is not None and self.last_stated:
            earlier = self._earlier(new)
            self._require_nothing(sum(x for day, x in new.items() if day < self.last_stated) - earlier)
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
        before = self._before(first) + leading
        if self.origin is None:
            self.origin = opening - before
        elif first == last and opening == self.origin + before - leading:
            leading = 0
        elif opening != self.origin + before:
            earlier = self._earlier(new)
            if self.first_day and first < self.first_day:
                if gap := opening + earlier - self.origin:
                    raise Contradiction(
                        f"comes to {self.shown(opening + earlier)} where the statement of {self.first_day} opens "
                        f"at {self.shown(self.origin)}: a difference of {self.shown(gap)}"
                    )
                self.origin, inserted = opening, inserted - earlier
            else:
                raise Contradiction(
                    f"opens at {self.shown(opening)}, but the statements before it close at "
                    f"{self.shown(self.origin + before)}: a difference of "
                    f"{self.shown(opening - self.origin - before)}. Import any that is missing between them"
                )
        has_trailing = last in lacking and not (first == last and leading)
        if self.last_stated and (last < self.last_stated or (last == self.last_stated and has_trailing)):
            self._require_nothing(inserted)

    def _require_nothing(self, inserted: int) -> None:
        if inserted:
            raise Contradiction(
                f"adds a difference of {self.shown(inserted)} before the balance that the bank gave for "
                f"{self.last_stated}. Import a statement with balances that reaches that day"
            )
