"""The groups that Postgres has: finding them, adding them and their members, and undoing either."""

import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import groupby

from finance_assets.core import changes, periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Entity
from finance_assets.core.entity_register import all_entities, entity_named
from finance_assets.core.tables import Row, Table
from finance_assets.errors import Refused
from finance_assets.messages import Message, Remedy
from finance_assets.statements.history import Owner
from finance_assets.stores.postgres import Postgres

WHOLE = Decimal(100)
LOCK = "groups"
NO_SHARE = Message("A share is a percentage up to 100, with at most four decimals.")


@dataclass(frozen=True)
class Member:
    entity: Entity
    # It counts from the start of this month.
    first_period: int
    # The parent's, in percent.
    share: Decimal = WHOLE
    # The parent's account that holds its cost, or empty.
    investment: str = ""

    @property
    def entity_id(self) -> str:
        return self.entity.entity_id

    @property
    def minority(self) -> Fraction:
        return 1 - Fraction(self.share) / 100


@dataclass(frozen=True)
class Group:
    group_id: str
    name: str
    currency: str
    # The parent first, then its subsidiaries by id.
    members: tuple[Member, ...]

    @property
    def parent(self) -> Entity:
        return self.members[0].entity

    @property
    def first_period(self) -> int:
        return self.members[0].first_period

    @property
    def owner(self) -> Owner:
        parent = self.parent
        return Owner(
            self.group_id,
            self.name,
            parent.tax_id,
            self.currency,
            self.first_period,
            parent.year_end_month,
            True,
        )

    def members_in(self, period: int) -> list[Member]:
        """Those that have joined by then, the parent first."""
        return [member for member in self.members if member.first_period <= period]

    def bearing_on(self, period: int) -> list[Member]:
        """Those that have joined, and those to come whose cost lies in the same account as one of theirs."""
        accounts = {member.investment for member in self.members_in(period)} - {""}
        return [each for each in self.members if each.first_period <= period or each.investment in accounts]

    def member(self, entity_id: str) -> Member | None:
        return next((each for each in self.members if each.entity_id.lower() == entity_id.lower()), None)


def all_groups(books: Books) -> list[Group]:
    return _groups(books, books.pg)


def own_groups(books: Books) -> list[Group]:
    """Those whose every member is the person's who asks."""
    return _groups(books, books.asker)


def group_named(books: Books, group_id: str) -> Group:
    groups = own_groups(books)
    for group in groups:
        if group.group_id.lower() == group_id.lower():
            return group
    raise Refused(
        "There is no group {group} (known: {known})."
        if groups
        else "There is no group {group} (known: none).",
        group=group_id,
        known=[group.group_id for group in groups],
        remedy=Remedy("`finance group add` creates one."),
    )


def parse_share(text: str) -> Decimal:
    try:
        return Decimal(text.strip().removesuffix("%").replace(",", "."))
    except InvalidOperation:
        raise Refused(NO_SHARE) from None


def listing(groups: list[Group]) -> Table:
    return [_described(group, member) for group in groups for member in group.members]


def _described(group: Group, member: Member) -> Row:
    return {
        "group": group.group_id,
        "name": group.name,
        "currency": group.currency,
        "entity": member.entity_id,
        "parent_company": group.parent.entity_id,
        "from": periods.label(member.first_period),
        "share": member.share,
        "investment": member.investment,
        "party": member.entity.party,
    }


def add_group(books: Books, group_id: str, parent_id: str, currency: str = "", name: str = "") -> Group:
    books.require_all_entities()
    with books.pg.lock(LOCK), books.pg.transaction():
        parent = _entity(books, parent_id)
        members = (Member(parent, parent.first_period),)
        group = Group(group_id, name.strip() or parent.name, currency.upper() or parent.currency, members)
        _require_new(books, group)
        books.pg.run(
            "group/register/add_group",
            group=group_id,
            name=group.name,
            currency=group.currency,
            parent=parent.entity_id,
        )
        _add(books, "group added", group, members[0])
    return group


def include(
    books: Books,
    group_id: str,
    entity_id: str,
    first_period: int,
    share: Decimal = WHOLE,
    investment: str = "",
) -> Member:
    books.require_all_entities()
    with books.pg.lock(LOCK), books.pg.transaction():
        group = group_named(books, group_id)
        books.pg.call("take_group", group.group_id)
        member = Member(_entity(books, entity_id), first_period, share, investment.strip())
        _require_free(books, group, member)
        _require_terms(group, member)
        _require_investment(books, group, member)
        _add(books, "member included", group, member)
    return member


def remove(books: Books, group_id: str, entity_id: str = "") -> None:
    """A subsidiary, or without one the whole group. Postgres keeps a group that has seals or vouchers."""
    books.require_all_entities()
    with books.pg.lock(LOCK), books.pg.transaction():
        group = group_named(books, group_id)
        leaving = [_subsidiary(group, entity_id)] if entity_id else group.members
        books.pg.call("remove_member", group.group_id, leaving[0].entity_id)
        for member in leaving:
            action = "group removed" if member is group.members[0] else "member removed"
            _log(books, action, group, _described(group, member), None)


def _groups(books: Books, pg: Postgres) -> list[Group]:
    rows = pg.rows("group/register/members")
    entities = {entity.entity_id: entity for entity in all_entities(books)} if rows else {}
    return [
        Group(
            *heading,
            tuple(
                Member(entities[row.entity_id], row.first_period, row.share, row.investment) for row in its
            ),
        )
        for heading, its in groupby(rows, lambda row: (row.group_id, row.name, row.currency))
    ]


def _add(books: Books, action: str, group: Group, member: Member) -> None:
    books.pg.run(
        "group/register/add_member",
        group=group.group_id,
        entity=member.entity_id,
        first_period=member.first_period,
        share=member.share,
        investment=member.investment,
    )
    _log(books, action, group, None, _described(group, member))


def _log(books: Books, action: str, group: Group, old: Row | None, new: Row | None) -> None:
    """Under the group's id, which no login that is limited to some entities reads."""
    [change] = changes.between(group.group_id, old, new)
    books.pg.log(action, group.group_id, changes=[change._asdict()])


def _entity(books: Books, entity_id: str) -> Entity:
    if any(group.group_id.lower() == entity_id.lower() for group in all_groups(books)):
        raise Refused("{group} is a group, and a group within a group is not handled.", group=entity_id)
    return entity_named(books, entity_id)


def _subsidiary(group: Group, entity_id: str) -> Member:
    member = group.member(entity_id)
    if not member or member is group.members[0]:
        raise Refused("{entity} is not a subsidiary in {group}.", entity=entity_id, group=group.group_id)
    return member


def _require_new(books: Books, group: Group) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", group.group_id):
        raise Refused(
            "A group's id is up to 32 letters, digits, - or _.", remedy=Remedy("Give its name with --name.")
        )
    if group.currency not in books.minor_units:
        raise Refused("{currency} is not an ISO 4217 currency.", currency=group.currency)
    if any(entity.entity_id.lower() == group.group_id.lower() for entity in all_entities(books)):
        raise Refused("{id} is the id of an entity. Choose another.", id=group.group_id)
    for other in all_groups(books):
        if other.group_id.lower() == group.group_id.lower():
            raise Refused("Group {group} already exists.", group=other.group_id)
        if other.parent != group.parent and other.member(group.parent.entity_id):
            raise Refused(
                "{entity} is a subsidiary in {group}, and a group within a group is not handled.",
                entity=group.parent.entity_id,
                group=other.group_id,
            )


def _require_free(books: Books, group: Group, member: Member) -> None:
    entity = member.entity_id
    if member.entity == group.parent:
        raise Refused("{entity} is the parent of {group}.", entity=entity, group=group.group_id)
    if known := group.member(entity):
        raise Refused(
            "{entity} is already in {group}, at {share}% from {month}. "
            "A change of share and a disposal are not handled.",
            entity=entity,
            group=group.group_id,
            share=known.share,
            month=periods.label(known.first_period),
            remedy=Remedy(
                "If that was a mistake, undo it with `finance group remove {group} {entity}`.",
                desk="If that was a mistake, remove it and include it again.",
            ),
        )
    for other in all_groups(books):
        if other.parent == member.entity:
            raise Refused(
                "{entity} is the parent of {group}, and a group within a group is not handled.",
                entity=entity,
                group=other.group_id,
            )
        if other.parent != group.parent and other.member(entity):
            raise Refused(
                "{entity} is already controlled by {parent}, in {group}.",
                entity=entity,
                parent=other.parent.entity_id,
                group=other.group_id,
            )


def _require_terms(group: Group, member: Member) -> None:
    share = member.share
    if not share.is_finite() or not 0 < share <= WHOLE or share != round(share, 4):
        raise Refused(NO_SHARE)
    if share <= 50:
        raise Refused(
            "A share of {share}% gives no control. Associates and joint ventures are not handled.",
            share=share,
        )
    if member.entity.year_end_month != group.parent.year_end_month:
        raise Refused(
            "The year of {entity} ends in month {own}, and that of {parent} in month {parents}. "
            "Members with different year-ends are not handled.",
            entity=member.entity_id,
            own=member.entity.year_end_month,
            parent=group.parent.entity_id,
            parents=group.parent.year_end_month,
        )
    for entity in (group.parent, member.entity):
        if member.first_period < entity.first_period:
            raise Refused(
                "{entity} has no books for {month}: they start in {start}.",
                entity=entity.entity_id,
                month=periods.label(member.first_period),
                start=periods.label(entity.first_period),
            )
    if member.first_period > periods.shift(periods.current(), 12):
        raise Refused("A subsidiary joins at most a year from now.")


def _require_investment(books: Books, group: Group, member: Member) -> None:
    if not (code := member.investment):
        return
    chart = load_chart(books, group.parent.chart)
    if code not in chart.of_type("asset") or code in chart.parents:
        raise Refused(
            "{account} is not an asset account of {parent} that takes postings.",
            account=code,
            parent=group.parent.entity_id,
        )
    sharing = [each for each in (*group.members, member) if each.investment == code]
    if len(sharing) > 1 and (unnamed := [each.entity_id for each in sharing if not each.entity.party]):
        raise Refused(
            "{account} would hold the cost of several subsidiaries, so its lines must name each. "
            "These have no party: {entities}.",
            account=code,
            entities=unnamed,
            remedy=Remedy("Give one with `finance entity set ID --party N`.", desk="Give each one a party."),
        )
