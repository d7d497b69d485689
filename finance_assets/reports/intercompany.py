"""What each pair of a group's members says of the other, and their difference."""

from collections.abc import Iterator
from dataclasses import replace

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.tables import Row
from finance_assets.group.pairs import Pair
from finance_assets.group.register import Group, own_groups
from finance_assets.messages import Message, translatable
from finance_assets.reports.histories import Read, read_history
from finance_assets.reports.report import Report, Request, Span
from finance_assets.reports.scope import scope_of

TITLE = translatable("Intercompany")
AMOUNTS = ["booked", "other_booked", "translation", "settled", "difference"]
COLUMNS = ["entity", "other_entity", "subject", *AMOUNTS]
NOTE = Message(
    "Balances are those of the month's end, and transactions all since both members joined. Debits are positive."
)


def intercompany(books: Books, request: Request) -> Report:
    """Asked of an entity, it has that entity's pairs in its group."""
    if request.group:
        return _report(request.group, read_history(books, request))
    entity = request.entity.entity_id
    if groups := groups_of(books, entity, request.last):
        return of_member(books, groups[0], request)
    alone = Message("{entity} is in no group in that month.", entity=entity)
    return scope_of(books, request).report(TITLE, COLUMNS, lambda: iter(()), warnings=[alone])


def groups_of(books: Books, entity: str, period: int) -> list[Group]:
    """Those in which it has another member beside it by then."""
    joined = ((group, [each.entity_id for each in group.members_in(period)]) for group in own_groups(books))
    return [group for group, members in joined if entity in members and len(members) > 1]


def of_member(books: Books, group: Group, request: Request) -> Report:
    read = read_history(books, replace(request, entity=group.parent, group=group))
    # A row with no entity is a voucher's, which may concern any pair.
    its = [
        each
        for each in read.pairs
        if request.entity.entity_id in (each.entity, each.other) or not each.entity
    ]
    return _report(group, replace(read, pairs=its))


def _report(group: Group, read: Read) -> Report:
    def row(pair: Pair) -> Row:
        amounts = (read.books.major(getattr(pair, f"{name}_lcy_minor"), group.currency) for name in AMOUNTS)
        return dict(zip(COLUMNS, [pair.entity, pair.other, Message(pair.subject), *amounts], strict=True))

    def rows() -> Iterator[Row]:
        return map(row, sorted(read.pairs, key=lambda pair: not pair.difference_lcy_minor))

    return Report(
        TITLE,
        read.request,
        Span.on(periods.last_day(read.request.last)),
        read.standing,
        COLUMNS,
        rows,
        currency=group.currency,
        notes=[NOTE],
        warnings=read.warnings,
        group=group.owner,
    )
