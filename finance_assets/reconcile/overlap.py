"""Which of a statement's lines are known already, where it shares days with earlier ones."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from finance_assets.errors import Invalid
from finance_assets.messages import Message
from finance_assets.notices import notice
from finance_assets.reconcile.continuity import Given, History, SharedDay
from finance_assets.stores.clickhouse import ClickHouse

BY_REFERENCE = {"label": "reference"}
BY_WORDS = {"label": "${reconcile/overlap/label_by_words}"}


class Overlap(NamedTuple):
    days: list[SharedDay]
    # The piece and the days with which `take_new` tells lines apart as they were here.
    label: dict[str, str] = BY_REFERENCE
    worded_days: tuple[date, ...] = ()


def compare(
    clickhouse: ClickHouse,
    tables: dict[str, str],
    params: dict[str, object],
    given: Given,
    history: History,
    path: Path,
) -> Overlap:
    """Balances prove which lines are the same. Without them, lines with no reference go by their words."""
    days = clickhouse.records(SharedDay, "reconcile/overlap/overlap", tables | BY_REFERENCE, **params)
    if given.opening is not None:
        return Overlap(days)
    retold = [row for row in days if row.is_retold_whole]
    if _is_a_pattern(retold):
        raise Invalid(
            "has the known entries of {first_day} to {last_day} under other references. Start it "
            "after those days, or withdraw the earlier import. If they are other entries, import a day at a time",
            first_day=retold[0].day,
            last_day=retold[-1].day,
        )
    worded = [
        row.day
        for row in days
        if row.shares_unnamed and not history.first_stated <= row.day < history.last_stated
    ]
    if not worded or (all(row.is_echoed for row in days) and _is_a_pattern(days)):
        return Overlap(days)
    apart = clickhouse.records(
        SharedDay, "reconcile/overlap/overlap", tables | BY_WORDS, **params, worded_days=worded
    )
    pairs = list(zip(days, apart, strict=True))
    if kept := sum(worded_row.lacking_count - row.lacking_count for row, worded_row in pairs):
        notice(
            path,
            Message(
                "lines with a known day and amount but another description, kept as new: {count}", count=kept
            ),
        )
    days = [worded_row._replace(is_retold=row.is_retold) for row, worded_row in pairs]
    return Overlap(days, BY_WORDS, tuple(worded))


def _is_a_pattern(days: list[SharedDay]) -> bool:
    """Two payers may share a day and an amount, but two files that share several of each tell the same days."""
    shared = [row.shared_amounts for row in days if row.shared_amounts]
    return len(shared) > 1 and len(set().union(*shared)) > 1
