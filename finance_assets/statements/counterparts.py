"""What balances by account do not tell: what stood against cash, and which lines name another entity."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Section
from finance_assets.proof import kept_pairs
from finance_assets.proof.pairs import Pair
from finance_assets.proof.sections import SectionState
from finance_assets.statements.cash_rule import Entry
from finance_assets.statements.history import Flow, History, Movement
from finance_assets.statements.placing import Placer
from finance_assets.statements.restating import Corrections


class _Named(NamedTuple):
    """The lines on one account that name an entity."""

    period: int
    day: date
    account: str
    centre: str
    party: int
    minor: int


def added_to(
    history: History,
    books: Books,
    states: Mapping[Section, SectionState],
    placer: Placer,
    corrections: Corrections,
    with_flows: bool,
) -> History:
    """With its flows, and with the movements that name another entity split from the rest."""
    if not (with_flows or placer.others):
        return history
    pairs = kept_pairs.by_month(books, states.values(), placer.others.keys())
    named = [*_named_in_payments(pairs), *_named_in_vouchers(books, history, placer)]
    flows = None
    if with_flows:
        flows = [*_of_payments(pairs, placer), *_of_vouchers(books, placer, corrections)]
    return placer.changed(history, _split(named, placer), flows)


def _split(named: list[_Named], placer: Placer) -> Iterator[Movement]:
    for each in named:
        if placer.other(each.account, each.party):
            for movement in placer.movements(*each):
                yield movement
                yield movement._replace(minor=-movement.minor, other="")


def _named_in_payments(pairs: dict[int, list[Pair]]) -> Iterator[_Named]:
    for period, of_month in pairs.items():
        for pair in of_month:
            if pair.day:
                day, minor = periods.first_day(period).replace(day=pair.day), pair.lcy_minor
                yield _Named(period, day, pair.debit_account, pair.centre, pair.debit_party, minor)
                yield _Named(period, day, pair.credit_account, pair.centre, pair.credit_party, -minor)


def _params(placer: Placer) -> dict[str, object]:
    return {
        **placer.month.params,
        "first_period": placer.month.entity.first_period,
        "parties": list(placer.others),
        "memo": sorted(placer.memo),
    }


def _named_in_vouchers(books: Books, history: History, placer: Placer) -> list[_Named]:
    if not placer.others:
        return []
    return books.clickhouse.records(
        _Named, "statements/counterparts/named_in_vouchers", **_params(placer), eve=history.eve
    )


def _of_payments(pairs: dict[int, list[Pair]], placer: Placer) -> Iterator[Flow]:
    for period, of_month in pairs.items():
        for pair in of_month:
            if pair.debit_account in placer.rule.cash or pair.credit_account in placer.rule.cash:
                debit = placer.side(pair.debit_account, pair.debit_party, is_debit=True)
                credit = placer.side(pair.credit_account, pair.credit_party, is_debit=False)
                entry = Entry({debit: pair.lcy_minor, credit: pair.lcy_minor})
                yield from placer.flows(period, entry, pair.is_reversal)


def _of_vouchers(books: Books, placer: Placer, corrections: Corrections) -> Iterator[Flow]:
    """Balances keep no party, so a group reads its vouchers' lines."""
    rows = "${statements/counterparts/lines}" if placer.others else "${statements/counterparts/balances}"
    for row in books.clickhouse.stream(
        "statements/counterparts/alike_vouchers",
        {"rows": rows},
        **_params(placer),
        cash=sorted(placer.rule.cash),
        exchange=sorted(placer.rule.exchange),
        reversals=list(corrections.reversals),
        restatements=[each.id for each in corrections.restatements],
    ):
        entry = Entry()
        for (account, party, is_debit, has_own_amount), minor in zip(row.sides, row.amounts, strict=True):
            entry[placer.side(account, party, bool(is_debit), bool(has_own_amount))] += minor
        yield from placer.flows(row.period, entry, row.is_reversal)
    # By their accounts as they were written, or one that is booked to retained earnings would be a dividend.
    for each in corrections.restatements:
        yield from corrections.flows(each, placer, each.booked_on)
