"""The `status` command."""

import json
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import opened_books, settings
from finance_assets.core import periods
from finance_assets.local.environment import use_embedded_settings
from finance_assets.local.home import Home

if TYPE_CHECKING:
    from finance_assets.operations.slots import Slot


class MonthStatus(NamedTuple):
    entity: str
    period: str
    status: str
    sealed: bool


@dataclass
class Status:
    # Whether each part of the embedded stack runs. Empty with your own servers.
    parts: dict[str, bool]
    dagster_url: str | None
    desk_url: str | None
    slots: "list[Slot]" = field(default_factory=list)
    months: list[MonthStatus] = field(default_factory=list)
    waiting_vouchers: int = 0

    @property
    def has_postgres(self) -> bool:
        return self.parts.get("postgres", True)


def status(format: FormatOption = Format.table) -> None:
    """Show what runs, how far CDC lags, and where each entity's months stand."""
    if use_embedded_settings():
        from finance_assets.local import stack

        found = Status(stack.parts(), stack.url("dagster-webserver"), stack.url("desk"))
    else:
        given = settings()
        found = Status({}, given.dagster_url, given.desk_url)
    if found.has_postgres:
        _read_books(found)
    if format == Format.json:
        print(json.dumps(_as_json(found), indent=1))
    elif format == Format.table:
        _show(found)
    else:
        emit([month._asdict() for month in found.months], format)


def how_to_log_in() -> str:
    said = "Both take a person's login, which `finance user add` makes. A script sends it to Dagster as HTTP Basic."
    if use_embedded_settings() and (passwords := Home().password_file).exists():
        said += f"\nThe passwords of this stack's people are in {passwords}."
    return said


def _read_books(found: Status) -> None:
    from finance_assets.core.entity_register import all_entities
    from finance_assets.operations.slots import all_slots
    from finance_assets.seal.seals import is_sealed, month_states

    with opened_books() as books:
        found.slots = all_slots(books.pg)
        waiting = books.pg.row("cli/status/waiting_counts", entities=None)
        found.waiting_vouchers = waiting.own + waiting.others
        found.months = [
            MonthStatus(entity.entity_id, periods.label(state.period), state.status, is_sealed(state))
            for entity in all_entities(books)
            for state in month_states(books, entity, max(periods.current(), entity.first_period))
        ]


def _as_json(found: Status) -> dict[str, object]:
    shown: dict[str, object] = {
        "parts": found.parts,
        "dagster_url": found.dagster_url,
        "desk_url": found.desk_url,
        "cdc": [slot._asdict() for slot in found.slots],
        "periods": [month._asdict() for month in found.months],
    }
    if found.has_postgres:
        shown["waiting_vouchers"] = found.waiting_vouchers
    return shown


def _show(found: Status) -> None:
    for label, wanted in (("Running", True), ("Not running", False)):
        if names := [name for name, runs in found.parts.items() if runs == wanted]:
            print(f"{label}: {', '.join(names)}")
    if not found.has_postgres:
        print("Start the stack with `finance up`.")
        return
    for title, url in (("The desk", found.desk_url), ("Dagster", found.dagster_url)):
        if url:
            print(f"{title}: {url}")
    if found.desk_url or found.dagster_url:
        print(how_to_log_in())
    for slot in found.slots:
        state = "invalidated by Postgres" if slot.lost else f"{slot.lag_bytes or 0:,} bytes behind"
        print(f"CDC slot {slot.slot}: {state}{'' if slot.active else ', with no reader'}")
    print(f"Vouchers waiting for approval: {found.waiting_vouchers:,}\n")
    ranges = []
    for (entity, state, sealed), group in groupby(
        found.months, lambda each: (each.entity, each.status, each.sealed)
    ):
        labels = [month.period for month in group]
        ranges.append(
            {"entity": entity, "from": labels[0], "to": labels[-1], "status": state, "sealed": sealed}
        )
    emit(ranges)
