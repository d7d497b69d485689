"""The controls on built balances: 0b, 1a and 1e."""

from collections import Counter
from datetime import date
from typing import NamedTuple, TypeVar

from finance_assets.core.books import Books
from finance_assets.core.chart import posting_faults
from finance_assets.core.controls import ACCOUNTS_IN_CHART, BALANCES_MATCH, DOUBLE_ENTRY, require
from finance_assets.core.entities import Month
from finance_assets.core.money import Amount, FunctionalAmount
from finance_assets.core.sources import OPERATION
from finance_assets.proof.lines import ProvedLines

ROWS_NAMED = 50
T = TypeVar("T")


class PositionGap(NamedTuple):
    source: str
    account: str
    cost_center: str
    currency: str
    gap_minor: Amount
    debit_gap_lcy_minor: FunctionalAmount
    credit_gap_lcy_minor: FunctionalAmount


class Imbalance(NamedTuple):
    """Of a day's payments in one currency, or of one voucher."""

    date: date
    source: str
    voucher: str
    currency: str
    gap_minor: Amount
    gap_lcy_minor: FunctionalAmount


class Posting(NamedTuple):
    account: str
    currency: str


def check_balances(lines: ProvedLines) -> None:
    def found(kind: type[T], name: str) -> list[T]:
        return lines.records(kind, name) if lines.filled else []

    books, month, state = lines.books, lines.month, lines.fingerprint
    require(
        books, month, BALANCES_MATCH, state, found(PositionGap, "proof/balances/0b_balances_and_positions")
    )
    require(
        books,
        month,
        DOUBLE_ENTRY,
        state,
        _unbalanced(lines, found(Imbalance, "proof/balances/1a_double_entry")),
    )
    faults = posting_faults(books, month.entity, found(Posting, "proof/balances/1e_accounts_used"))
    offenders = [
        {"account": account, "currency": held, "fault": fault} for (account, held), fault in faults.items()
    ]
    require(books, month, ACCOUNTS_IN_CHART, state, offenders)


def _unbalanced(lines: ProvedLines, gaps: list[Imbalance]) -> list[Imbalance]:
    of_vouchers = [gap for gap in gaps if gap.source != OPERATION.name]
    of_payments = [gap for gap in gaps if gap.source == OPERATION.name]
    return [*unexplained_gaps(lines.books, lines.month, of_payments), *of_vouchers][:ROWS_NAMED]


def unexplained_gaps(books: Books, month: Month, gaps: list[Imbalance]) -> list[Imbalance]:
    """Of the payments' gaps by day and currency, those that are not left by settling one currency in another."""
    functional: Counter[date] = Counter()
    for gap in gaps:
        functional[gap.date] += gap.gap_lcy_minor
    explained = []
    if days := [day for day, gap_minor in functional.items() if not gap_minor]:
        params = {**month.section(OPERATION)._asdict(), "horizon_us": 0, "days": days}
        explained = [
            row.date for row in books.clickhouse.rows("proof/balances/days_of_conversions", **params)
        ]
    return [gap for gap in gaps if gap.date not in explained][:ROWS_NAMED]
