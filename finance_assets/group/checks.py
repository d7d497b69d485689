"""The two checks that a group's month must pass before it is sealed."""

from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.checks import Control, failure
from finance_assets.core.mappings import IFRS
from finance_assets.core.schemes import scheme_named
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.group.consolidation import Consolidation, with_pairs
from finance_assets.group.seals import GroupMonth
from finance_assets.messages import Message, Remedy
from finance_assets.statements import reading

INTERCOMPANY_AGREES = Control(
    "intercompany_balances_agree",
    "Each pair of members has booked the same of each other.",
    Remedy(
        "See `finance report intercompany --group {group} --to {period}`. Correct the member that is wrong, "
        "or settle the difference with a voucher of the group.",
        desk="Open the intercompany report. Correct the member that is wrong, "
        "or settle the difference with a voucher of the group.",
    ),
)
STATEMENTS_TIE = Control(
    "statements_tie",
    "The position balances, equity rolls forward, the flows add up to the change in cash, "
    "and each member's figures are its trial balance's.",
    Remedy("Run `finance verify`.", desk="Ask an engineer to verify the books."),
)
CHECKS = (INTERCOMPANY_AGREES, STATEMENTS_TIE)


class Result(NamedTuple):
    control: Control
    month: GroupMonth
    offenders: Table

    @property
    def advice(self) -> Message:
        group, period = self.month.group.group_id, periods.label(self.month.period)
        return Message("", remedy=self.control.remedy, group=group, period=period)


class ChecksFailed(Refused):
    """`results` has those that ran. The last is the one that failed."""

    def __init__(self, results: list[Result]) -> None:
        self.results, last = results, results[-1]
        super().__init__(failure(last.month, last.control, last.offenders, last.advice))


def checked(books: Books, month: GroupMonth) -> Consolidation:
    group = month.group
    try:
        found = with_pairs(books, group, month.period, scheme_named(IFRS), reading.Wanted())
    except reading.Untied as untied:
        raise ChecksFailed([Result(STATEMENTS_TIE, month, untied.rows)]) from None
    if pairs := [pair for pair in found.pairs if pair.difference_lcy_minor]:
        disagreeing = Result(INTERCOMPANY_AGREES, month, books.readable(pairs, group.currency))
        raise ChecksFailed([Result(STATEMENTS_TIE, month, []), disagreeing])
    return found


def passed(month: GroupMonth) -> list[Result]:
    return [Result(control, month, []) for control in CHECKS]
