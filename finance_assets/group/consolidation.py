"""Turns the members' histories into the group's, by IFRS 10."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.schemes import Scheme
from finance_assets.errors import Refused
from finance_assets.group import pairs, subsidiaries, vouchers
from finance_assets.group.elimination import BALANCES, set_aside, summed
from finance_assets.group.exchange import Exchange
from finance_assets.group.pairs import Holding, Pair, Side
from finance_assets.group.register import Group
from finance_assets.statements import reading, ties
from finance_assets.statements.history import History, Movement
from finance_assets.statements.translation import Rates


class Consolidation(NamedTuple):
    history: History
    # Every pair of members that has something between them, whether or not they agree.
    pairs: list[Pair]
    # Those whose rates it used.
    currencies: set[str]


class _Foreign(NamedTuple):
    entity_id: str
    period: int
    is_opening: bool
    account: str
    party: int
    currency: str
    minor: int
    lcy_minor: int


def consolidate(
    books: Books,
    group: Group,
    period: int,
    scheme: Scheme,
    wanted: reading.Wanted,
    prove: reading.Prover = reading.prove_all,
) -> History:
    return with_pairs(books, group, period, scheme, wanted, prove).history


def with_pairs(
    books: Books,
    group: Group,
    period: int,
    scheme: Scheme,
    wanted: reading.Wanted,
    prove: reading.Prover = reading.prove_all,
) -> Consolidation:
    Month(group.parent, period).require_books()
    if BALANCES not in scheme.mappable:
        raise Refused("The scheme {scheme} has no lines for a group.", scheme=scheme.name)
    histories = {}
    for member in group.members_in(period):
        month = Month(member.entity, period)
        others = {
            each.entity.party: each.entity_id
            for each in group.bearing_on(period)
            if each.entity.party and each != member
        }
        histories[member.entity_id] = reading.read(
            books, month, scheme, wanted._replace(others=others), prove
        )
    holdings = _holdings(books, group, period, histories)
    exchange = Exchange(
        group.currency,
        group.first_period,
        lambda currency: Rates(books, currency, group.currency, group.first_period, period),
    )
    found = combined(group, histories, holdings, vouchers.movements(books, group, scheme, period), exchange)
    reading.require_tied(books, found.history, ties.between_statements(found.history))
    return found


def combined(
    group: Group,
    histories: Mapping[str, History],
    holdings: Mapping[str, Sequence[Holding]],
    own_vouchers: Sequence[Movement],
    exchange: Exchange,
) -> Consolidation:
    """The histories are those of the members that have joined, each in its own currency."""
    parent, parents = group.parent.entity_id, histories[group.parent.entity_id]
    owned = [
        subsidiaries.subsidiary(group, member, histories[member.entity_id], parents, exchange)
        for member in group.members_in(parents.last)[1:]
    ]
    joined = {parent: parents.eve} | {each.entity_id: each.joined for each in owned}
    parents = set_aside(subsidiaries.without_investments(parents, owned), joined, is_parent=True)
    sides = [Side(parents, exchange.translated(parents), parents.eve, holdings[parent])]
    for each in owned:
        own = set_aside(each.history, joined, is_parent=False)
        own = subsidiaries.with_owners_paid(each, own, parents, exchange)
        counted = subsidiaries.absorbed(each, exchange.translated(own), parent, exchange)
        sides.append(Side(own, counted, each.joined, holdings[each.entity_id], each))
    together = pairs.cancelled(sides, exchange)
    history = History(
        group.owner,
        parents.scheme,
        parents.last,
        summed([*together.movements, *own_vouchers]),
        None if parents.flows is None else [flow for flow in together.flows if flow.minor],
        {key: name for each in histories.values() for key, name in each.account_names.items()},
    )
    return Consolidation(history, pairs.settled(together.pairs, own_vouchers), exchange.used)


def _holdings(
    books: Books, group: Group, period: int, histories: Mapping[str, History]
) -> dict[str, list[Holding]]:
    """By member. Only an account that is kept by party tells in which currency another member owes."""
    found: dict[str, list[Holding]] = {entity: [] for entity in histories}
    accounts = {each.account for history in histories.values() for each in history.movements if each.other}
    if not accounts:
        return found
    members = [member.entity for member in group.members_in(period)]
    named = {entity.party: entity.entity_id for entity in members if entity.party}
    for row in books.clickhouse.records(
        _Foreign,
        "group/consolidation/foreign",
        **Month(group.parent, period).params,
        entities=[entity.entity_id for entity in members],
        first_periods=[entity.first_period for entity in members],
        currencies=[entity.currency for entity in members],
        accounts=sorted(accounts),
        parties=list(named),
    ):
        booked_in = histories[row.entity_id].eve if row.is_opening else row.period
        found[row.entity_id].append(
            Holding(booked_in, row.account, named[row.party], row.currency, row.minor, row.lcy_minor)
        )
    return found
