"""Where an entity's months stand, and the moves that people make between them."""

import uuid
from typing import Any, NamedTuple

from finance_assets.errors import Refused
from finance_assets.ledger import periods, seals
from finance_assets.ledger.books import Books
from finance_assets.ledger.chart import load_chart
from finance_assets.ledger.controls import Waiting
from finance_assets.ledger.entities import Entity, Month
from finance_assets.ledger.journal import refresh
from finance_assets.ledger.seals import is_sealed
from finance_assets.ledger.sections import survey
from finance_assets.stores.clickhouse import literal
from finance_assets.stores.postgres import Postgres


class Resumable(NamedTuple):
    month: Month
    # Changes when something has happened that may give a run another outcome.
    situation: str


def busy_lock(entity_id: str) -> str:
    """Shared by whatever works on an entity, so that the sensor can tell live work from a killed run."""
    return f"working on {entity_id}"


def first_unsealed(books: Books, entity: Entity, through: int) -> Month | None:
    states = seals.month_states(books, entity, through)
    return next((Month(entity, state.period) for state in states if not is_sealed(state)), None)


def request_close(pg: Postgres, month: Month) -> None:
    pg.call("request_close", month.entity.entity_id, month.period)


def is_requested(books: Books, month: Month) -> bool:
    return bool(
        (books.pg.row("journal/close_request", **month.params).requested_through or 0) >= month.period
    )


def resumable(books: Books, entity: Entity) -> Resumable | None:
    """The earliest requested month without a current, archived seal. It may be `Waiting`."""
    through = books.pg.row("journal/close_request", entity=entity.entity_id).requested_through
    if not through or not (month := first_unsealed(books, entity, through)):
        return None
    books.pg.call("supersede_stale_vouchers", entity.entity_id)
    request = books.pg.row("journal/close_request", entity=entity.entity_id)
    if request.first_waiting and request.first_waiting <= month.period:
        raise Waiting(f"{month} waits for an approver: see `finance voucher list --waiting`.")
    if request.first_rejected and request.first_rejected <= month.period:
        raise Waiting(f"{month} waits: its voucher was rejected. Correct the books, or materialise it again.")
    return Resumable(month, f"{month.key}|{request.last_action}")


def changed(books: Books, entity: Entity, states: list[Any]) -> list[Month]:
    """Those of the months whose lines or balances are not as they were last proved."""
    months = [Month(entity, state.period) for state in states]
    sections = [section for month in months for section in month.sealed_sections()]
    found = survey(books, load_chart(books, entity.chart), sections) if sections else {}
    return [
        month for month in months if not all(found[section].is_fresh for section in month.sealed_sections())
    ]


def inputs_of(books: Books, entity: Entity, wanted: list[int]) -> dict[int, str]:
    """For each month, a text that changes with its payments and vouchers. Empty while it has none."""
    sections = [section for period in wanted for section in Month(entity, period).sealed_sections()]
    found = survey(books, load_chart(books, entity.chart), sections) if sections else {}
    return {
        period: "; ".join(
            f"{section.source} {found[section].inputs}"
            for section in Month(entity, period).sealed_sections()
            if found[section].inputs
        )
        for period in wanted
    }


def finalize(books: Books, approver: Postgres, month: Month) -> str:
    """Sign months off, with a backup of their proved lines, and return the last seal's hash."""
    entity = month.entity
    sealed = [
        Month(entity, state.period)
        for state in seals.month_states(books, entity, month.period)
        if state.status == "CLOSING" and is_sealed(state)
    ]
    sections = [section for each in sealed for section in each.sealed_sections()]
    states = refresh(books, entity, load_chart(books, entity.chart), sections) if sections else {}
    with approver.transaction():
        moved = {row[0] for row in approver.call("finalize_periods", entity.entity_id, month.period)}
        if moved != {each.period for each in sealed}:
            raise Refused(f"The books of {month} changed just now. Finalize again.")
        if filled := [section for section, state in states.items() if state.summary.line_count]:
            path = f"{entity.entity_id}/backups/{periods.label(month.period)}-{uuid.uuid4().hex[:12]}"
            pieces = {
                "partitions": ", ".join(map(literal, filled)),
                "folder": books.clickhouse.archive_folder(path),
            }
            books.clickhouse.run("seal/backup", pieces)
            books.bucket.lock_all(f"{path}/")
            books.pg.log("lines backed up", entity.entity_id, month.period, path=path)
    revision = seals.latest(books, month)
    assert revision
    return revision.hash


def reopen(approver: Postgres, month: Month) -> list[int]:
    return sorted(row[0] for row in approver.call("reopen_period", month.entity.entity_id, month.period))


def carry_pending(pg: Postgres, month: Month) -> int:
    return int(pg.value("carry_pending", month.entity.entity_id, month.period))
