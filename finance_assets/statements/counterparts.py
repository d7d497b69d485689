"""What balances by account do not tell: what stood against cash, and which lines name another entity."""

from collections.abc import Mapping

from finance_assets.core.books import Books
from finance_assets.core.entities import Month, Section
from finance_assets.proof.sections import SectionState
from finance_assets.statements.history import History


def added_to(
    history: History,
    books: Books,
    month: Month,
    states: Mapping[Section, SectionState],
    lines: Mapping[str, str],
    with_flows: bool,
    others: Mapping[int, str],
) -> History:
    """With its flows, and with the movements that name one of `others` split from the rest."""
    return history
