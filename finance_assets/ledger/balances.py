"""The controls on built balances: 0b, 1a and 1e."""

import hashlib
from collections.abc import Iterable
from typing import Any

from finance_assets.ledger.books import Books
from finance_assets.ledger.chart import posting_faults
from finance_assets.ledger.controls import ACCOUNTS_IN_CHART, BALANCES_MATCH, DOUBLE_ENTRY, require
from finance_assets.ledger.entities import Month
from finance_assets.ledger.sections import State


def fingerprint(states: Iterable[State]) -> str:
    """Names the lines that a control read."""
    named = [f"{state.section.name} {state.summary.digest}" for state in states if state.summary.line_count]
    return hashlib.sha256("\n".join(named).encode()).hexdigest()


def check_balances(books: Books, month: Month, states: list[State]) -> None:
    filled = [state for state in states if state.summary.line_count]

    def found(name: str) -> list[Any]:
        """Asked once for each state of the parts."""
        key = (name, *((state.section, *state.parts) for state in filled))
        if filled and key not in books.answers:
            sections = [state.section[1:] for state in filled]
            books.answers[key] = books.clickhouse.rows(name, **month.params, sections=sections)
        return list(books.answers.get(key, []))

    state = fingerprint(states)
    require(books, month, BALANCES_MATCH, state, found("controls/0b_balances_and_positions"))
    require(books, month, DOUBLE_ENTRY, state, found("controls/1a_double_entry"))
    faults = posting_faults(books, month.entity, found("controls/1e_accounts_used"))
    offenders = [
        {"account": account, "currency": held, "fault": fault} for (account, held), fault in faults.items()
    ]
    require(books, month, ACCOUNTS_IN_CHART, state, offenders)
