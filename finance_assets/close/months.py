"""Where an entity's months stand, and the moves that people make between them."""

import hashlib
import uuid
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.chart import load_chart
from finance_assets.core.controls import Waiting
from finance_assets.core.entities import Entity, Month
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.proof.journal import refresh
from finance_assets.proof.sections import survey
from finance_assets.seal import seals
from finance_assets.seal.seals import is_sealed
from finance_assets.stores.clickhouse import literal
from finance_assets.stores.postgres import Postgres


class Resumable(NamedTuple):
    month: Month
    # Changes when something has happened that may give a run another outcome.
    situation: str


class Marks(NamedTuple):
    # 0 if no close was ever requested.
    requested_through: int
    # The last frozen month with any seal, current or not.
    last_sealed: int | None
    first_open: int


def busy_lock(entity_id: str) -> str:
    """Shared by whatever works on an entity, so that the sensor can tell live work from a killed run."""
    return f"working on {entity_id}"


def first_unsealed(books: Books, entity: Entity, through: int) -> Month | None:
    states = seals.month_states(books, entity, through)
    return next((Month(entity, state.period) for state in states if not is_sealed(state)), None)


def request_close(pg: Postgres, month: Month) -> None:
    pg.call("request_close", month.entity.entity_id, month.period)


def marks(books: Books, entity: Entity) -> Marks:
    return books.pg.records(Marks, "close/months/marks", entity=entity.entity_id)[0]


def resumable(books: Books, entity: Entity) -> Resumable | None:
    """The earliest requested month without a current, archived seal. It may be `Waiting`. It takes no lock."""
    through = marks(books, entity).requested_through
    month = first_unsealed(books, entity, through) if through else None
    if not month:
        return None
    request = books.pg.row("close/months/close_request", entity=entity.entity_id)
    if request.first_waiting and request.first_waiting <= month.period:
        raise Waiting(
            "{month} waits for an approver.",
            month=month,
            remedy=Remedy("See `finance voucher list --waiting`."),
        )
    return Resumable(month, f"{month.key}|{request.last_action}|{request.undecided}")


class Change(NamedTuple):
    # Whether the month's lines and balances are as they were last proved.
    is_fresh: bool
    # A text that changes with its payments and vouchers. Empty while it has none.
    inputs: str


def changes(books: Books, entity: Entity, wanted: Iterable[int]) -> dict[Month, Change]:
    covered = {month: month.sealed_sections() for month in (Month(entity, period) for period in wanted)}
    found = survey(books, load_chart(books, entity.chart), list(chain(*covered.values()))) if covered else {}
    return {
        month: Change(
            all(found[section].is_fresh for section in sections),
            "; ".join(f"{each.source} {found[each].inputs}" for each in sections if found[each].inputs),
        )
        for month, sections in covered.items()
    }


def changed(books: Books, entity: Entity, wanted: Iterable[int]) -> list[Month]:
    return [month for month, change in changes(books, entity, wanted).items() if not change.is_fresh]


def in_hand(books: Books, entity: Entity) -> Month:
    """The month that is being closed; or else the last that was; or else the first."""
    found = marks(books, entity)
    last_frozen = periods.shift(found.first_open, -1)
    return first_unsealed(books, entity, last_frozen) or Month(entity, max(last_frozen, entity.first_period))


def stale_seals(books: Books, entity: Entity) -> list[Month]:
    """The months whose seal no longer stands for their books, until the next revision is archived."""
    return [
        Month(entity, state.period)
        for state in seals.month_states(books, entity, periods.current())
        if state.revision and not (state.is_current and (state.is_archived or state.revision == 1))
    ]


def figure_versions(books: Books, entity: Entity, through: int) -> dict[Month, str]:
    """For each month, a text that changes with whatever its year-to-date figures rest on.

    That takes in every earlier month, since a year's opening follows from the years before until they are sealed.
    Months before the first that has any lines are left out.
    """
    every = seals.month_states(books, entity, through)
    versions = {
        Month(entity, state.period): str(state.seal_hash) for state in every if state.status == "CLOSED"
    }
    states = [state for state in every if state.status != "CLOSED"]
    found = changes(books, entity, [state.period for state in states])
    has_lines = bool(versions)
    so_far = hashlib.sha256(repr(list(load_chart(books, entity.chart).accounts.values())).encode())
    for state in states:
        month = Month(entity, state.period)
        so_far.update(f"{found[month].inputs} {state.is_current and state.seal_hash}\n".encode())
        has_lines = has_lines or bool(found[month].inputs)
        if has_lines:
            versions[month] = so_far.hexdigest()[:32]
    return versions


def finalize(books: Books, approver: Postgres, month: Month, seal_read: str | None = None) -> str:
    """Sign months off, with a backup of their proved lines, and return the last seal's hash.

    `seal_read` is the hash that the approver read: no other revision is signed off.
    """
    entity = month.entity
    sealed = [
        Month(entity, state.period)
        for state in seals.month_states(books, entity, month.period)
        if state.status == "CLOSING" and is_sealed(state)
    ]
    sections = [section for each in sealed for section in each.sealed_sections()]
    states = refresh(books, entity, load_chart(books, entity.chart), sections) if sections else {}
    with approver.transaction():
        moved = {
            row[0] for row in approver.call("finalize_periods", entity.entity_id, month.period, seal_read)
        }
        if moved != {each.period for each in sealed}:
            raise Refused("The books of {month} changed just now. Finalize again.", month=month)
        if filled := [section for section, state in states.items() if state.summary.line_count]:
            path = f"{entity.entity_id}/backups/{periods.label(month.period)}-{uuid.uuid4().hex[:12]}"
            pieces = {
                "partitions": ", ".join(map(literal, filled)),
                "folder": books.clickhouse.archive_folder(path),
            }
            books.clickhouse.run("close/months/backup", pieces)
            books.bucket.lock_all(f"{path}/")
            books.pg.log("lines backed up", entity.entity_id, month.period, path=path)
    revision = seals.latest(books, month)
    assert revision
    return revision.hash


def reopen(approver: Postgres, month: Month) -> list[int]:
    return sorted(row[0] for row in approver.call("reopen_period", month.entity.entity_id, month.period))


def carry_pending(pg: Postgres, month: Month) -> int:
    return int(pg.value("carry_pending", month.entity.entity_id, month.period))
