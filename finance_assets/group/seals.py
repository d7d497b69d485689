"""What a group's month is sealed over, and whether its latest seal still has that."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from finance_assets.core import mappings, periods
from finance_assets.core.books import Books
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Month
from finance_assets.core.mappings import IFRS
from finance_assets.core.rates import official_rates
from finance_assets.core.schemes import scheme_named
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.group import vouchers
from finance_assets.group.register import Group
from finance_assets.group.vouchers import GroupVoucher
from finance_assets.messages import Remedy
from finance_assets.seal import seals
from finance_assets.seal.group_format import MAPPING, SHARES, Link
from finance_assets.seal.seal_format import RATES, VOUCHERS, as_text, sha256
from finance_assets.seal.seals import GroupRevision


@dataclass(frozen=True)
class GroupMonth:
    group: Group
    period: int

    def __str__(self) -> str:
        return f"{self.group.group_id} {periods.label(self.period)}"

    @property
    def key(self) -> str:
        """Its Dagster partition."""
        return f"{self.group.group_id}|{periods.label(self.period)}"

    @property
    def page(self) -> str:
        return f"/groups/{self.group.group_id}/{periods.label(self.period)}"

    @property
    def has_subsidiary(self) -> bool:
        """Any other month has nothing to consolidate, and is not sealed."""
        return len(self.group.members_in(self.period)) > 1

    def require_subsidiary(self) -> None:
        if not self.has_subsidiary:
            raise Refused(
                "{month} has no subsidiary, so there is nothing to consolidate.",
                month=self,
                remedy=Remedy("`finance group list` shows when each joined."),
            )


def months_through(group: Group, last: int) -> list[GroupMonth]:
    months = (GroupMonth(group, period) for period in periods.between(group.first_period, last))
    return [month for month in months if month.has_subsidiary]


class Basis(NamedTuple):
    """All that a month's statements follow from."""

    members: dict[str, str]
    previous: Link | None
    currencies: list[str]
    # The texts, by name.
    documents: dict[str, str]


class Survey:
    """A group's months up to one, as they stand. Each thing is read once, when it is first needed."""

    def __init__(self, books: Books, group: Group, through: int) -> None:
        self.books, self.group, self.through = books, group, through
        self._read_rates: dict[str, dict[date, Fraction]] = {}

    @cached_property
    def revisions(self) -> list[GroupRevision]:
        return seals.group_revisions(self.books, self.group.group_id, last=self.through)

    @cached_property
    def vouchers(self) -> list[GroupVoucher]:
        return vouchers.listed(self.books, self.group, self.through)

    def latest(self, period: int) -> GroupRevision | None:
        return next((each for each in reversed(self.revisions) if each.period == period), None)

    def member_seals(self, period: int) -> dict[str, str]:
        """Of the members whose month has a current, archived seal."""
        members = [member.entity_id for member in self.group.members_in(period)]
        return {each: seal for each in members if (seal := self._member_seals.get((each, period)))}

    def wait(self, period: int) -> Waiting | None:
        month, sealed = GroupMonth(self.group, period), self.member_seals(period)
        if late := [each.entity_id for each in self.group.members_in(period) if each.entity_id not in sealed]:
            return Waiting(
                "{month} waits: these members have no current, archived seal: {entities}.",
                month=month,
                entities=late,
                period=periods.label(period),
                page=month.page,
                remedy=Remedy(
                    "Close them with `finance close {period}`.",
                    desk="Request their close.",
                    dagster="Launch the job `close` for them.",
                ),
            )
        if waiting := [each.number for each in self._vouchers(period, "WAITING")]:
            return Waiting(
                "{month} waits: these vouchers of the group need a decision: {numbers}.",
                month=month,
                numbers=waiting,
                group=self.group.group_id,
                page=month.page,
                remedy=Remedy(
                    "A second person runs `finance group voucher approve {group} NUMBER --as USER`, or `reject`.",
                    desk="An approver other than the preparer approves or rejects each.",
                    dagster="An approver other than the preparer decides on the desk.",
                ),
            )
        return None

    def basis(self, period: int, also: Iterable[str] = ()) -> Basis:
        """With the rates of the members' currencies, and `also` of those in which they owe each other."""
        own = {member.entity.currency for member in self.group.members_in(period)}
        currencies = sorted({*own, *also} - {self.group.currency})
        documents = {
            SHARES: self._shares(period),
            MAPPING: self._mapping(period),
            RATES: self._rates(period, currencies),
            VOUCHERS: [_as_sealed(each) for each in self._vouchers(period, "POSTED")],
        }
        earlier = [each for each in self.revisions if each.period < period]
        return Basis(
            self.member_seals(period),
            Link(period=periods.label(earlier[-1].period), seal=earlier[-1].hash) if earlier else None,
            currencies,
            {name: as_text(rows) for name, rows in documents.items()},
        )

    def current_hash(self, period: int) -> str | None:
        latest = self.latest(period)
        if not (latest and latest.objects) or (seal := latest.seal)["members"] != self.member_seals(period):
            return None
        basis = self.basis(period, seal["currencies"])
        hashes = {name: sha256(text) for name, text in basis.documents.items()}
        holds = seal["previous"] == basis.previous and hashes.items() <= seal["documents"].items()
        return latest.hash if holds else None

    @cached_property
    def _member_seals(self) -> dict[tuple[str, int], str | None]:
        return {
            (member.entity_id, state.period): state.seal_hash
            for member in self.group.members_in(self.through)
            for state in seals.month_states(self.books, member.entity, self.through)
            if seals.is_sealed(state)
        }

    def _vouchers(self, period: int, status: str) -> list[GroupVoucher]:
        return [each for each in self.vouchers if each.period <= period and each.status == status]

    def _shares(self, period: int) -> Table:
        return [
            {
                "entity": member.entity_id,
                "from": periods.label(member.first_period),
                "share": f"{member.share:f}",
                "investment": member.investment,
                "party": member.entity.party,
            }
            for member in self.group.bearing_on(period)
        ]

    @cached_property
    def _accounts_used(self) -> dict[str, dict[str, int]]:
        """By entity: the month in which each account was first sealed."""
        entities, used = (
            [member.entity_id for member in self.group.members],
            defaultdict[str, dict[str, int]](dict),
        )
        for row in self.books.pg.rows("group/seals/accounts_used", entities=entities, through=self.through):
            used[row.entity_id][row.account] = row.since
        return used

    def _mapping(self, period: int) -> Table:
        rows: Table = []
        for member in self.group.members_in(period):
            try:
                lines = mappings.lines_of(self.books, Month(member.entity, period), scheme_named(IFRS))
            except (
                Refused
            ):  # no seal has a mapping that does not fit, and the consolidation says what is wrong
                continue
            rows += (
                {"entity": member.entity_id, "account": account, "line": lines[account]}
                for account, since in self._accounts_used[member.entity_id].items()
                if since <= period and account in lines
            )
        return rows

    def _daily_rates(self, currency: str) -> dict[date, Fraction]:
        if currency not in self._read_rates:
            first, last = periods.first_day(self.group.first_period), periods.last_day(self.through)
            wanted = [(currency, first + timedelta(days)) for days in range((last - first).days + 1)]
            found = official_rates(self.books, self.group.currency, wanted)
            self._read_rates[currency] = {day: rate for (_, day), rate in sorted(found.items())}
        return self._read_rates[currency]

    def _rates(self, period: int, currencies: list[str]) -> Table:
        return [
            {"currency": currency, "day": day, "rate": f"{rate.numerator}/{rate.denominator}"}
            for currency in currencies
            for day, rate in self._daily_rates(currency).items()
            if periods.of(day) <= period
        ]


def current_hash(books: Books, group: Group, period: int) -> str | None:
    """Of the month's latest seal, while that is current and archived."""
    return Survey(books, group, period).current_hash(period)


def _as_sealed(voucher: GroupVoucher) -> dict[str, object]:
    return {
        "number": voucher.number,
        "name": voucher.name,
        "date": voucher.date,
        "lines": voucher.lines,
        "digest": voucher.digest,
        "reverses": voucher.reverses,
        "prepared_by": voucher.prepared_by,
        "prepared_at": voucher.prepared_at.isoformat(),
        "approved_by": voucher.decided_by,
        "approved_at": voucher.decided_at and voucher.decided_at.isoformat(),
    }
