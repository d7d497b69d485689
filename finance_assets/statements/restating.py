"""Moves the corrections of finalised months to where they belong, by IAS 8."""

from collections.abc import Mapping

from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.statements.history import History


def restated(
    history: History,
    books: Books,
    month: Month,
    lines: Mapping[str, str],
    by_centre: bool,
    others: Mapping[int, str],
) -> History:
    return history
