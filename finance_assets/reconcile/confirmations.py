"""Confirmations: single entries that count as the bank's lines until a statement speaks for them.

Postgres keeps them all, and statements are imported as if there were none. Which of them count is worked
out again whenever either changes, so a withdrawn statement brings its confirmations back.
"""

import hashlib
from contextlib import ExitStack
from datetime import date, timedelta
from typing import NamedTuple
from uuid import UUID

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.reconcile import accounts
from finance_assets.reconcile.accounts import BankAccount, RecordedDay, SummedDay, WorkedOut
from finance_assets.stores.clickhouse import literal

# The id in the item of a confirmation that an application recorded.
RECORDED = UUID(int=1)
APART_DAYS = 5
MARGIN = timedelta(2 * APART_DAYS)


class Advised(NamedTuple):
    """A line of a file that is sent ahead of the statement."""

    advice: str
    day: date
    amount_minor: int
    fee_minor: int
    reference: str
    description: str


class _Pairing(NamedTuple):
    """The pieces of the statement `unpaired`."""

    alike: str
    among: str
    days_apart: int


# How a confirmation finds its line in a statement, surest first.
PAIRINGS = (
    _Pairing(alike="ref, amount_minor", among="day_no > 0", days_apart=0),
    _Pairing(alike="ref, amount_minor", among="ref != ''", days_apart=APART_DAYS),
    _Pairing(alike="ref, net_minor", among="ref != ''", days_apart=APART_DAYS),
    _Pairing(alike="net_minor", among="bank_id != 'ahead'", days_apart=APART_DAYS),
)


def record_advice(books: Books, bank: BankAccount, import_id: UUID, lines: list[Advised]) -> int:
    """Returns how many were new."""
    if not lines:
        return 0
    return books.pg.run(
        "reconcile/confirmations/record_advice",
        **bank.params,
        id=import_id,
        lines=books.pg.json([line._asdict() for line in lines]),
    )


def counted(books: Books, bank: BankAccount, last: int, days: list[RecordedDay]) -> list[SummedDay]:
    """Put those that count in ClickHouse, and return their totals by day. The caller holds the account's lock."""
    entity = bank.entity
    span = {"first_day": periods.first_day(entity.first_period), "last_day": periods.last_day(last) + MARGIN}
    confirmed = books.pg.rows("reconcile/confirmations/confirmed_days", **bank.params, **span)
    done = {
        row.period: WorkedOut(row.inputs, row.parts)
        for row in books.pg.rows("reconcile/confirmations/confirmed_months", **bank.params)
    }
    months = sorted(month for month in {*done, *(periods.of(row.day) for row in confirmed)} if month <= last)
    if not months:
        return []
    statements = books.pg.rows("reconcile/confirmations/statement_spans", **bank.params)

    def marks(period: int) -> str:
        return parts.get(("bank_lines", literal(bank.confirmed_partition(period))), "")

    parts = books.clickhouse.parts(entity.entity_id)
    for period in months:
        first_day, last_day = periods.first_day(period) - MARGIN, periods.last_day(period) + MARGIN
        near = [row for row in confirmed if first_day <= row.day <= last_day and _may_count(bank, row.day)]
        inputs = hashlib.sha256(repr([near, statements if near else None]).encode()).hexdigest()
        if done.get(period) != WorkedOut(inputs, marks(period)):
            _rebuild(books, bank, period, [row.day for row in near], days)
            parts = books.clickhouse.parts(entity.entity_id)
            books.pg.run(
                "reconcile/confirmations/save_confirmed",
                **bank.params,
                period=period,
                inputs=inputs,
                parts=marks(period),
            )
    params = {**bank.params, **span, "bank": bank.confirmed_id, "last_day": periods.last_day(last)}
    return accounts.summed_days(books, accounts.LIVE_LINES, **params)


def _may_count(bank: BankAccount, day: date) -> bool:
    """Well within the bank's balances, one neither counts nor takes a line from one that might."""
    first, last = bank.first_stated, bank.last_stated
    return not (first and last and first + MARGIN < day < last - MARGIN)


def _rebuild(
    books: Books, bank: BankAccount, period: int, wanted: list[date], days: list[RecordedDay]
) -> None:
    clickhouse, partition = books.clickhouse, bank.confirmed_partition(period)
    if not wanted:
        clickhouse.replace("bank_lines", partition, None)
        return
    first, last = wanted[0] - timedelta(APART_DAYS), wanted[-1] + timedelta(APART_DAYS)
    around = {**bank.params, "first_day": first, "last_day": last}
    stated = {periods.of(row.day) for row in days if first <= row.day <= last}
    with ExitStack() as scratch_tables:

        def scratch() -> str:
            owner = accounts.lock_name(bank.entity, bank.account)
            return scratch_tables.enter_context(clickhouse.scratch("bank_lines", owner))

        lines = scratch()
        clickhouse.load_csv(
            lines,
            books.pg.copy_out(
                "reconcile/confirmations/copy_confirmations", **around, id=RECORDED, days=wanted
            ),
        )
        for month in stated:
            accounts.prove_lines(books, bank, month, days)
        if stated:
            clickhouse.run("reconcile/confirmations/add_stated", {"into": lines}, **around)
            for pairing in PAIRINGS:
                pieces = {
                    "lines": lines,
                    "into": scratch(),
                    "alike": pairing.alike,
                    "among": pairing.among,
                    "days": str(pairing.days_apart),
                }
                clickhouse.run("reconcile/confirmations/unpaired", pieces)
                lines = pieces["into"]
        kept = scratch()
        params = {**bank.params, **accounts.days_of(period)}
        clickhouse.run("reconcile/confirmations/keep_confirmed", {"lines": lines, "into": kept}, **params)
        accounts.swap_in(books, "bank_lines", partition, kept)
