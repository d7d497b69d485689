"""What owning a subsidiary means for the group: its acquisition, goodwill, the minority, dividends and capital."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from finance_assets.core import money, periods
from finance_assets.group.elimination import BALANCES, PAYMENTS, TRANSACTIONS, moved, summed
from finance_assets.group.exchange import Exchange
from finance_assets.group.register import Group, Member
from finance_assets.statements.history import CASH, MINORITY, RETAINED, Cause, Flow, History, Movement
from finance_assets.statements.translation import DIFFERENCES

CAPITAL, GOODWILL, GAIN, ACQUISITIONS = "capital", "goodwill", "bargain_purchase", "acquisitions"
WITH_OWNERS = ("capital_flows", "dividends_paid")


class _RunningShare:
    """Rounds the share of the running total, so that its parts add up to the share of the whole."""

    def __init__(self, fraction: Fraction) -> None:
        self._fraction, self._total = fraction, 0

    def of(self, minor: int) -> int:
        before = money.convert(self._total, self._fraction)
        self._total += minor
        return money.convert(self._total, self._fraction) - before


@dataclass(frozen=True)
class Subsidiary:
    member: Member
    # From its first month in the group, in its own currency. All its earlier equity is one opening balance.
    history: History
    # The month in which its balances enter the group's: its first, or the one of the group's opening balances.
    joined: int
    parent_currency: str
    # The parties under which the parent's investment account holds it. The empty text is for lines that name none.
    held_as: frozenset[str]
    # In the parent's currency: what it cost, and the part of that which was booked in its first month.
    cost_minor: int = 0
    price_minor: int = 0

    @property
    def entity_id(self) -> str:
        return self.member.entity_id

    def is_investment(self, each: Movement | Flow) -> bool:
        return each.account == self.member.investment and each.other in self.held_as


def subsidiary(
    group: Group, member: Member, own: History, parents: History, exchange: Exchange
) -> Subsidiary:
    first = member.first_period
    found = Subsidiary(
        member, _from_joining(own, first), first, group.parent.currency, _held_as(group, member, parents)
    )
    invested = [each for each in parents.movements if found.is_investment(each)]
    before = sum(each.minor for each in invested if each.period < first)
    # A parent often books the price in the month itself. What it paid in as new capital is no part of it.
    booked = sum(each.minor for each in invested if each.period == first)
    new_capital = (
        each for each in dealings_with_owners(found.history) if (each.period, each.line) == (first, CAPITAL)
    )
    paid_in = -sum(parents_part(found, each, exchange) for each in new_capital)
    price = booked - min(max(round(paid_in), 0), max(booked, 0))
    if first == group.first_period and (before or not price):
        return replace(found, joined=parents.eve, cost_minor=before)
    return replace(found, cost_minor=before + price, price_minor=price)


def dealings_with_owners(history: History) -> list[Movement]:
    """Dividends and capital. Transfers between lines of equity are among them, and cancel."""
    of_equity = history.scheme.under("position", "equity")
    return [
        each
        for each in history.movements
        if each.line in of_equity and each.period > history.eve and each.cause is Cause.OTHER
    ]


def parents_part(owned: Subsidiary, dealing: Movement, exchange: Exchange) -> Fraction:
    """In the parent's currency, at the rate of its day."""
    own, day = owned.history.owner.currency, dealing.day or periods.last_day(dealing.period)
    rate = (
        1 if own == owned.parent_currency else exchange.on(own, day) / exchange.on(owned.parent_currency, day)
    )
    return dealing.minor * (1 - owned.member.minority) * rate


def without_investments(parents: History, subsidiaries: Sequence[Subsidiary]) -> History:
    """Each cost goes against equity. Any later change of an investment is a transaction with that subsidiary."""
    movements, flows = parents.movements, parents.flows
    for owned in subsidiaries:
        member, parent = owned.member, parents.owner.id
        changes = [
            part
            for each in movements
            if owned.is_investment(each)
            for part in moved(each, TRANSACTIONS, owned.entity_id, max(each.period, owned.joined))
        ]
        cost = Movement(
            owned.joined, parent, member.investment, TRANSACTIONS, -owned.cost_minor, other=owned.entity_id
        )
        # As a line of equity, it stays at the rate of its day when the parent is translated.
        day = periods.first_day(member.first_period)
        against_equity = Movement(
            owned.joined, "", "", CAPITAL, owned.cost_minor, day=day, cause=Cause.ACQUIRED
        )
        movements = [*movements, *changes, cost, against_equity]
        flows = flows and list(_investment_flows(owned, flows))
    return replace(parents, movements=summed(movements), flows=flows)


def with_owners_paid(owned: Subsidiary, own: History, parents: History, exchange: Exchange) -> History:
    """Capital and dividends that name nobody are the parent's, as far as the parent's own flows say so."""
    if not own.flows:
        return own
    parent, unmatched = parents.owner.id, Counter[int]()
    for flow in parents.flows or []:
        if (flow.line, flow.other) == (PAYMENTS, owned.entity_id):
            rate = exchange.mean(owned.parent_currency, flow.period) / exchange.mean(
                own.owner.currency, flow.period
            )
            unmatched[flow.period] += money.convert(flow.minor, rate)
    for flow in own.flows:
        if (flow.line, flow.other) == (PAYMENTS, parent):
            unmatched[flow.period] += flow.minor
    flows = []
    for flow in own.flows:
        part = 0
        if flow.line in WITH_OWNERS and not flow.other:
            part = _covered(flow.minor, -unmatched[flow.period]) if owned.member.minority else flow.minor
            unmatched[flow.period] += part
        flows += [
            flow._replace(minor=flow.minor - part),
            flow._replace(line=PAYMENTS, minor=part, other=parent),
        ]
    return replace(own, flows=flows)


def absorbed(owned: Subsidiary, translated: History, parent: str, exchange: Exchange) -> History:
    """Its translated history as the group counts it: with goodwill and the minority in place of its own equity."""
    scheme, eve = translated.scheme, translated.eve
    of_equity, minority = scheme.under("position", "equity"), _RunningShare(owned.member.minority)
    brought = [each for each in translated.movements if each.period == eve and each.line not in of_equity]
    later = [each for each in translated.movements if each.period > eve]
    dealings = dealings_with_owners(translated)
    movements = [
        *(each._replace(period=owned.joined) for each in brought),
        *_acquisition(owned, sum(each.minor for each in brought), minority, exchange),
        *later,
        *(each._replace(minor=-each.minor) for each in dealings),
    ]
    for period, its in groupby(sorted(later, key=lambda each: each.period), lambda each: each.period):
        movements += _minoritys_part(translated, list(its), minority)
        of_month = [each for each in dealings if each.period == period]
        movements += _shared_between_owners(owned, of_month, parent, minority, exchange)
    flows = translated.flows
    if flows is not None and owned.joined == owned.member.first_period:
        cash = (each for each in brought if each.line == CASH)
        flows = [
            *flows,
            *(Flow(owned.joined, each.entity, each.account, ACQUISITIONS, each.minor) for each in cash),
        ]
    return replace(translated, movements=movements, flows=flows)


def _from_joining(history: History, first: int) -> History:
    scheme, eve = history.scheme, periods.shift(first, -1)
    of_equity = scheme.under("position", "equity")

    def counted(each: Movement) -> Movement:
        if each.period >= first:
            return each
        if scheme.in_position(each.line) in of_equity:
            return Movement(eve, each.entity, "", CAPITAL, each.minor)
        return each._replace(period=eve, cause=Cause.OTHER)

    return replace(
        history,
        owner=history.owner._replace(first_period=first),
        movements=summed(map(counted, history.movements)),
        flows=history.flows and [flow for flow in history.flows if flow.period >= first],
    )


def _held_as(group: Group, member: Member, parents: History) -> frozenset[str]:
    """Lines that name nobody count unless the cost itself names it, or the account serves other subsidiaries too."""
    if not member.investment:
        return frozenset()
    is_shared = sum(each.investment == member.investment for each in group.members) > 1
    on_account = [each for each in parents.movements if each.account == member.investment]
    earliest = min((each.period for each in on_account if each.other == member.entity_id), default=None)
    is_named = earliest is not None and earliest <= member.first_period
    return frozenset([member.entity_id] if is_shared or is_named else [member.entity_id, ""])


def _investment_flows(owned: Subsidiary, flows: list[Flow]) -> Iterator[Flow]:
    """The price goes to the sellers, and anything more to the subsidiary."""
    first, unpaid = owned.member.first_period, owned.price_minor
    for flow in flows:
        if not owned.is_investment(flow) or flow.period < first:
            yield flow
            continue
        paid = _covered(flow.minor, -unpaid) if flow.period == first else 0
        unpaid += paid
        yield flow._replace(line=ACQUISITIONS, minor=paid, other="")
        yield flow._replace(line=PAYMENTS, minor=flow.minor - paid, other=owned.entity_id)


def _covered(minor: int, most: int) -> int:
    """The smaller of two amounts that go the same way, or else zero."""
    return min(minor, most, key=abs) if minor * most > 0 else 0


def _acquisition(
    owned: Subsidiary, net_assets: int, minority: _RunningShare, exchange: Exchange
) -> Iterator[Movement]:
    member, currency, period = owned.member, owned.history.owner.currency, owned.joined
    first_day = periods.first_day(member.first_period)
    cost = money.convert(owned.cost_minor, exchange.on(owned.parent_currency, first_day))
    theirs = minority.of(-net_assets)
    excess = cost - net_assets - theirs
    yield Movement(period, "", "", CAPITAL, -cost, cause=Cause.ACQUIRED)
    yield Movement(period, "", "", MINORITY, theirs, cause=Cause.ACQUIRED)
    if not owned.cost_minor:
        # It is likelier that the cost is not booked, or is on another account, than that there was none.
        yield Movement(period, "", "", BALANCES, excess, cause=Cause.ACQUIRED)
    elif excess <= 0:
        yield Movement(period, "", "", GAIN if period == member.first_period else RETAINED, excess)
    else:
        yield Movement(period, "", "", GOODWILL, excess)
        # IAS 21.47: it is an asset in the subsidiary's currency.
        carried = excess
        for month in periods.between(member.first_period, owned.history.last):
            before = carried
            carried = money.convert(
                excess, exchange.closing(currency, month) / exchange.on(currency, first_day)
            )
            yield Movement(month, "", "", GOODWILL, carried - before)
            yield Movement(month, "", "", DIFFERENCES, before - carried)


def _minoritys_part(
    history: History, of_month: list[Movement], minority: _RunningShare
) -> Iterator[Movement]:
    scheme = history.scheme
    of_equity, of_profit = scheme.under("position", "equity"), scheme.under("results", "profit")
    gains = {cause: list[Movement]() for cause in (Cause.PROFIT, Cause.OCI, Cause.RESTATED)}
    for each in of_month:
        if (line := scheme.in_position(each.line)) not in of_equity:
            continue
        cause = each.cause if line == each.line else Cause.PROFIT if each.line in of_profit else Cause.OCI
        if cause in gains:
            gains[cause].append(
                Movement(each.period, "", "", line, each.minor, each.cost_center, cause=cause)
            )
    for gain in (gain for its in gains.values() for gain in summed(its)):
        theirs = minority.of(gain.minor)
        yield gain._replace(minor=-theirs)
        yield gain._replace(line=MINORITY, minor=theirs)


def _shared_between_owners(
    owned: Subsidiary, dealings: list[Movement], parent: str, minority: _RunningShare, exchange: Exchange
) -> Iterator[Movement]:
    if not dealings:
        return
    period, whole = dealings[0].period, sum(each.minor for each in dealings)
    theirs = minority.of(whole)
    # The parent's side is translated at the month's mean rate, and equity at that of its day.
    mean = exchange.mean(owned.parent_currency, period)
    to_mean = sum(
        money.convert(
            each.minor,
            (1 - owned.member.minority)
            * (mean / exchange.on(owned.parent_currency, each.day or periods.last_day(period)) - 1),
        )
        for each in dealings
    )
    yield Movement(period, "", "", MINORITY, theirs)
    yield Movement(period, owned.entity_id, "", TRANSACTIONS, whole - theirs + to_mean, other=parent)
    yield Movement(period, "", "", DIFFERENCES, -to_mean)
