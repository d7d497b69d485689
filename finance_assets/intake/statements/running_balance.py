"""A table's order, its opening and closing balances and their breaks, found in one pass over its rows."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from finance_assets.errors import Problem
from finance_assets.intake.statements.values import MAX_BREAKS
from finance_assets.messages import Message


@dataclass(slots=True)
class Point:
    """A stated balance, and the balance that it implies where the file starts. All points should agree."""

    row: int
    balance: Decimal
    start: Decimal
    # How many of the file's entries stand above it.
    place: int = 0


class Ends(NamedTuple):
    opening: Decimal | None
    closing: Decimal | None
    # Where a balance between the two does not follow from the one before it.
    breaks: list[Problem]


class _Chain:
    """The points as they stand if the file runs one way."""

    def __init__(self, backwards: bool) -> None:
        self.backwards = backwards
        self.ends: list[Point] = []  # the first and the last in the file
        self.breaks: list[Problem] = []
        self.misses = 0

    def add(self, point: Point) -> None:
        if self.ends and (last := self.ends[-1]).start != point.start:
            self.misses += 1
            if self.misses <= MAX_BREAKS:
                self.breaks.append(_break(point, last) if self.backwards else _break(last, point))
        self.ends = [self.ends[0] if self.ends else point, point]


class RunningBalance:
    def __init__(self) -> None:
        self.last_day: date | None = None
        self._total, self._count = Decimal(0), 0
        self._days: list[date] = []  # the first and the latest entry's
        self._end_rows: list[int] = []  # and their rows
        self._rises = self._falls = False
        self._forwards, self._backwards = _Chain(backwards=False), _Chain(backwards=True)
        # Above or below all the entries, a balance that is called opening or closing is that, in either order.
        self._above: list[tuple[str, int, Decimal]] = []
        self._below: list[tuple[str, int, Decimal]] = []

    def add_entry(self, row: int, day: date, amount: Decimal, balance: Decimal | None) -> None:
        for _, earlier, stated in self._below:
            self._add_point(earlier, stated)
        self._below = []
        if not self._days or day != self._days[1]:
            first, previous = self._days or (day, day)
            self._rises |= day > previous
            self._falls |= day < previous
            self._days, self.last_day = [first, day], max(day, self.last_day or day)
        if balance is not None:
            self._add_point(row, balance, amount)
        self._total += amount
        self._count += 1
        self._end_rows = [self._end_rows[0] if self._end_rows else row, row]

    def add_balance(self, row: int, day: date | None, balance: Decimal, label: str) -> None:
        self.last_day = max(filter(None, (day, self.last_day)), default=None)
        edge = self._below if self._days else self._above
        if label and len(edge) < MAX_BREAKS:
            edge.append((label, row, balance))
        else:
            self._add_point(row, balance)

    def _add_point(self, row: int, balance: Decimal, amount: Decimal | None = None) -> None:
        after = self._count if amount is None else self._count + 1
        self._forwards.add(Point(row, balance, balance - self._total - (amount or 0), after))
        self._backwards.add(Point(row, balance, balance + self._total, self._count))

    @property
    def has_entries(self) -> bool:
        return bool(self._count)

    def unproved_rows(self) -> list[int] | None:
        """The oldest entry, unless a balance precedes it. None if any other lacks a balance that follows."""
        chain = self._backwards if self.newest_first else self._forwards
        places = [self._count - point.place if chain.backwards else point.place for point in chain.ends]
        places += [0 if label == "opening" else self._count for label, _, _ in self._above + self._below]
        if (
            not places
            or self.ends().breaks
            or max(places) < self._count
            or min(places) > min(1, self._count - 1)
        ):
            return None
        first_row, last_row = self._end_rows or (0, 0)
        oldest_row = last_row if chain.backwards else first_row
        return [oldest_row] if min(places) else []

    @property
    def newest_first(self) -> bool:
        """By the dates; where they are all one or in no order, by the way in which the balances follow."""
        if self._rises != self._falls:
            return self._falls
        if self._forwards.misses != self._backwards.misses:
            return self._backwards.misses < self._forwards.misses
        return bool(self._days) and self._days[0] > self._days[1]

    @property
    def _fits_either_way(self) -> bool:
        """One day's rows, whose balances follow in both orders but do not end alike."""
        if self._rises or self._falls or self._forwards.misses or self._backwards.misses:
            return False
        first, *_, last = self._forwards.ends
        return (
            self._count > 1
            and first.row != last.row
            and first.start != self._backwards.ends[0].start - self._total
        )

    def ends(self) -> Ends:
        chain = self._backwards if self.newest_first else self._forwards
        inner = chain.ends
        if chain.backwards:  # such a file starts with the closing balance; from here on, start is the opening
            inner = [replace(point, start=point.start - self._total) for point in reversed(inner)]
        labelled = self._above + self._below
        before = [Point(row, balance, balance) for label, row, balance in labelled if label == "opening"]
        after = [
            Point(row, balance, balance - self._total)
            for label, row, balance in labelled
            if label == "closing"
        ]
        if not (points := before + inner + after) or (not labelled and self._fits_either_way):
            return Ends(None, None, [])
        joints = [*pairwise(before + inner[:1]), *pairwise(inner[1:] + after)] if inner else pairwise(points)
        breaks = chain.breaks + [
            _break(older, newer) for older, newer in joints if older.start != newer.start
        ]
        return Ends(
            points[0].start,
            points[-1].start + self._total,
            sorted(breaks, key=lambda problem: problem.row or 0),
        )


def _break(older: Point, newer: Point) -> Problem:
    difference = newer.start - older.start
    cause = Message(
        "it is {balance:f}, but the balance on row {row} and the amounts since give {expected:f}: "
        "a difference of {difference:f}",
        balance=newer.balance,
        row=older.row,
        expected=newer.balance - difference,
        difference=difference,
    )
    return Problem(newer.row, "balance", cause)
