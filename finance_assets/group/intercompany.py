"""What the members of a group say of each other, and where they disagree."""

from collections.abc import Sequence

from finance_assets.core.books import Books
from finance_assets.core.mappings import IFRS
from finance_assets.core.schemes import scheme_named
from finance_assets.group import consolidation
from finance_assets.group.pairs import Pair
from finance_assets.group.register import Group
from finance_assets.messages import Message, Remedy
from finance_assets.statements import reading


def compared(
    books: Books, group: Group, period: int, prove: reading.Prover = reading.prove_all
) -> list[Pair]:
    wanted = reading.Wanted(flows=False)
    return consolidation.with_pairs(books, group, period, scheme_named(IFRS), wanted, prove).pairs


def differences(
    books: Books, group: Group, period: int, prove: reading.Prover = reading.prove_all
) -> list[Pair]:
    """The pairs that disagree."""
    return [pair for pair in compared(books, group, period, prove) if pair.difference_lcy_minor]


def warnings_on(group: Group, pairs: Sequence[Pair]) -> list[Message]:
    """For whoever reads the group's figures."""
    if not (count := sum(bool(pair.difference_lcy_minor) for pair in pairs)):
        return blind_spots(group)
    unmatched = Message(
        "The members of {group} have {count} difference(s) between them, which stand on the “unmatched” lines.",
        group=group.group_id,
        count=count,
        remedy=Remedy(
            "`finance report intercompany --group {group}` names each.",
            desk="The intercompany report names each.",
        ),
    )
    return [unmatched, *blind_spots(group)]


def blind_spots(group: Group) -> list[Message]:
    """What keeps lines from being eliminated, with no difference to show for it."""
    if len(group.members) == 1:
        return []
    return [
        Message(
            "{entity} has no party, so the other members' lines cannot name it and are not eliminated.",
            entity=member.entity_id,
            remedy=Remedy(
                "Give it one with `finance entity set {entity} --party N`.",
                desk="Give it one under Setup, in Entities.",
            ),
        )
        for member in group.members
        if not member.entity.party
    ]
