"""The controls on built balances: 0b, 1a and 1e."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from finance_assets.core.books import Books
from finance_assets.core.chart import posting_faults
from finance_assets.core.controls import ACCOUNTS_IN_CHART, BALANCES_MATCH, DOUBLE_ENTRY, require
from finance_assets.core.entities import Month
from finance_assets.proof.sections import SectionState

ROWS_NAMED = 50


def fingerprint(states: Iterable[SectionState]) -> str:
    """Names the lines that a control read."""
    named = [f"{state.section.name} {state.summary.digest}" for state in states if state.summary.line_count]
    return hashlib.sha256("\n".join(named).encode()).hexdigest()


def check_balances(books: Books, month: Month, states: list[SectionState]) -> None:
    filled = [state for state in states if state.summary.line_count]

    def found(name: str) -> list[Any]:
        """Asked once for each state of the parts."""
        key = (name, *((state.section, *state.parts) for state in filled))
        if filled and key not in books.answers:
            sections = [state.section[1:] for state in filled]
            books.answers[key] = books.clickhouse.rows(name, **month.params, sections=sections)
        return list(books.answers.get(key, []))

    state = fingerprint(states)
    require(books, month, BALANCES_MATCH, state, found("proof/balances/0b_balances_and_positions"))
    require(
        books, month, DOUBLE_ENTRY, state, _unbalanced(books, month, found("proof/balances/1a_double_entry"))
    )
    faults = posting_faults(books, month.entity, found("proof/balances/1e_accounts_used"))
    offenders = [
        {"account": account, "currency": held, "fault": fault} for (account, held), fault in faults.items()
    ]
    require(books, month, ACCOUNTS_IN_CHART, state, offenders)


def _unbalanced(books: Books, month: Month, gaps: list[Any]) -> list[Any]:
    of_vouchers = [gap for gap in gaps if gap.source != "OPERATION"]
    of_payments = [gap for gap in gaps if gap.source == "OPERATION"]
    return [*unexplained_gaps(books, month, of_payments), *of_vouchers][:ROWS_NAMED]


def unexplained_gaps(books: Books, month: Month, gaps: list[Any]) -> list[Any]:
    """Of the payments' gaps by day and currency, those that are not left by settling one currency in another."""
    functional: Counter[Any] = Counter()
    for gap in gaps:
        functional[gap.date] += gap.gap_lcy_minor
    explained = []
    if days := [day for day, gap_minor in functional.items() if not gap_minor]:
        params = {**month.section("OPERATION")._asdict(), "horizon_us": 0, "days": days}
        explained = [
            row.date for row in books.clickhouse.rows("proof/balances/days_of_conversions", **params)
        ]
    return [gap for gap in gaps if gap.date not in explained][:ROWS_NAMED]
