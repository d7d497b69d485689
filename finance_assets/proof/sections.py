"""Tells whether a section's lines and balances still stand as they were proved, without reading them."""

from ast import literal_eval
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from finance_assets.core.books import Books
from finance_assets.core.chart import Chart
from finance_assets.core.entities import Month, Section
from finance_assets.core.entity_register import all_entities
from finance_assets.core.sources import OF_THE_MONTH, OPENING
from finance_assets.proof.digests import EMPTY, Summary
from finance_assets.proof.progress import microseconds
from finance_assets.stores import replica
from finance_assets.stores.clickhouse import Mark, literal

TABLES = ("journal_entries", "daily_balances", "positions")
Parts = dict[tuple[str, str], str]
# A day that has grown is hashed whole once it has taken no payment for this long, or at the freeze.
QUIET = timedelta(hours=3)


@dataclass(frozen=True)
class SectionState:
    section: Section
    # Changes whenever the lines that the section must hold may have changed. Empty: it must hold none.
    inputs: str
    proved_inputs: str
    # The parts of the three tables now, and whether they and the chart's by_party flags are as proved.
    parts: list[str]
    is_intact: bool
    has_proved_balances: bool
    has_same_parties: bool
    latest_change: datetime | None
    # Of an open month, only the lines recorded before this instant were proved.
    horizon: datetime | None
    summary: Summary
    salt: int
    # The days that have grown since they were hashed whole, each with the last time that it did.
    unhashed_days: dict[date, datetime]
    # Of the year's positions through this section, if they were added up (year_positions.py).
    year_mark: str
    # The origin of the replica's partition now, and when the section was proved.
    replica: str
    proved_replica: str

    @property
    def has_copies(self) -> bool:
        """Whether its parts hold more rows than the lines that were proved."""
        return Mark.parse(self.parts[0]).row_count != self.summary.line_count

    @property
    def is_fresh(self) -> bool:
        return self.is_intact and self.inputs == self.proved_inputs and not quiet_days(self.unhashed_days)


def quiet_days(unhashed_days: dict[date, datetime]) -> list[date]:
    return [day for day, changed_at in unhashed_days.items() if datetime.now(UTC) - changed_at >= QUIET]


class _Recorded(NamedTuple):
    """What Postgres says that a section must hold and then, unless `digest` is None, what it was proved to hold."""

    period: int
    source: str
    frozen_at: datetime | None
    has_transactions: bool | None
    latest_change: datetime | None
    last_voucher: int | None
    inputs: str
    parts: str
    accounts: list[str]
    by_party: list[str]
    line_count: int
    debit_minor: Decimal
    credit_minor: Decimal
    digest: str | None
    salt: int
    checksum: Decimal
    replica: str
    busiest_day: int
    horizon: datetime | None
    unhashed_days: dict[str, str] | None


def survey(books: Books, chart: Chart, sections: list[Section]) -> dict[Section, SectionState]:
    """The state of some sections of one entity, in one query to each database."""
    entity = sections[0].entity
    rows = books.pg.records(
        _Recorded,
        "proof/sections/section_inputs",
        entity=entity,
        periods=[section.period for section in sections],
        sources=[section.source for section in sections],
    )
    if any(row.latest_change for row in rows):
        replica.drain(books.pg, books.settings.replica_timeout_s)
    parts = books.clickhouse.parts(entity)
    recorded = {Section(entity, row.period, row.source): row for row in rows}
    return {section: _state(section, recorded[section], parts, chart) for section in sections}


def horizons(states: Iterable[SectionState]) -> dict[str, list[int]]:
    """The parameters of `parties/ageing/as_proved`."""
    found = {state.section.period: microseconds(state.horizon) for state in states if state.horizon}
    return {"open_periods": list(found), "horizons_us": list(found.values())}


def stray_partitions(books: Books) -> list[tuple[str, str]]:
    """Each table and partition that belongs to no entity's books. No figure reads them, but a person's SQL would."""
    entities = {entity.entity_id: entity for entity in all_entities(books)}

    def is_section(entity_id: str, period: int, source: str) -> bool:
        if not (entity := entities.get(entity_id)) or period < entity.first_period:
            return False
        if source == OPENING.name:
            return Month(entity, period).year_start == period
        return any(source == known.name for known in OF_THE_MONTH)

    return [
        key for key in books.clickhouse.parts() if key[0] in TABLES and not is_section(*literal_eval(key[1]))
    ]


def parts_of(section: Section, parts: Parts) -> list[str]:
    return [parts.get((table, literal(section)), "") for table in TABLES]


def by_party_of(summary: Summary, chart: Chart) -> list[str]:
    return [account for account in summary.accounts if account in chart.by_party]


def _state(section: Section, row: _Recorded, all_parts: Parts, chart: Chart) -> SectionState:
    parts = parts_of(section, all_parts)
    if row.digest is None:
        summary, has_same_parts = EMPTY, not any(parts)
    else:
        totals = (row.line_count, int(row.debit_minor), int(row.credit_minor))
        summary = Summary(*totals, row.digest, int(row.checksum), 0, row.accounts, row.busiest_day)
        has_same_parts = row.parts == "|".join(parts)
    has_same_parties = (row.by_party or []) == by_party_of(summary, chart)
    return SectionState(
        section=section,
        inputs=_inputs(section, row, all_parts),
        proved_inputs=row.inputs or "",
        parts=parts,
        is_intact=has_same_parts and has_same_parties,
        has_same_parties=has_same_parties,
        has_proved_balances=row.digest is not None and row.parts.split("|")[1:] == parts[1:],
        latest_change=row.latest_change,
        horizon=row.horizon,
        summary=summary,
        salt=row.salt or 0,
        unhashed_days={
            date.fromisoformat(day): datetime.fromisoformat(changed_at)
            for day, changed_at in (row.unhashed_days or {}).items()
        },
        year_mark=all_parts.get(("year_positions", literal(section)), ""),
        replica=Mark.parse(all_parts.get(("transactions", str(section.period)), "")).origin,
        proved_replica=row.replica or "",
    )


def _inputs(section: Section, row: _Recorded, parts: Parts) -> str:
    if not section.has_payments:
        return str(row.last_voucher or "")
    if not row.has_transactions:
        return ""
    if row.frozen_at:
        return f"frozen {row.frozen_at}"
    # A slow transaction can commit after a later one: the replica's parts show that it came.
    return f"changed {row.latest_change}, replica {parts.get(('transactions', str(section.period)))}"
