"""The `status` command."""

import json
from itertools import groupby
from typing import Any

from finance_assets.cli.output import Format, FormatOption, emit
from finance_assets.cli.session import opened_books, settings
from finance_assets.core import periods
from finance_assets.local.environment import use_embedded_settings


def status(format: FormatOption = Format.table) -> None:
    """Show what runs, how far CDC lags, and where each entity's months stand."""
    found: dict[str, Any] = {"parts": {}, "dagster_url": None, "desk_url": None, "cdc": [], "periods": []}
    if use_embedded_settings():
        from finance_assets.local import stack

        found |= {
            "parts": stack.parts(),
            "dagster_url": stack.url("dagster-webserver"),
            "desk_url": stack.url("desk"),
        }
    else:
        found |= settings().model_dump(include={"dagster_url", "desk_url"})
    if found["parts"].get("postgres", True):
        found |= _books()
    if format == Format.json:
        print(json.dumps(found, indent=1))
    elif format == Format.table:
        _show(found)
    else:
        emit(found["periods"], format)


def _books() -> dict[str, Any]:
    from finance_assets.core.entity_register import all_entities
    from finance_assets.seal.seals import is_sealed, month_states

    with opened_books() as books:
        return {
            "cdc": [slot._asdict() for slot in books.pg.rows("stores/replica/slots")],
            "waiting_vouchers": sum(books.pg.row("cli/status/waiting_counts", entities=None)),
            "periods": [
                {
                    "entity": entity.entity_id,
                    "period": periods.label(state.period),
                    "status": state.status,
                    "sealed": is_sealed(state),
                }
                for entity in all_entities(books)
                for state in month_states(books, entity, max(periods.current(), entity.first_period))
            ],
        }


def _show(found: dict[str, Any]) -> None:
    for label, wanted in (("Running", True), ("Not running", False)):
        if names := [name for name, runs in found["parts"].items() if runs == wanted]:
            print(f"{label}: {', '.join(names)}")
    if not found["parts"].get("postgres", True):
        print("Start the stack with `finance up`.")
        return
    for title, name in (("The desk", "desk_url"), ("Dagster", "dagster_url")):
        if found[name]:
            print(f"{title}: {found[name]}")
    for slot in found["cdc"]:
        state = "invalidated by Postgres" if slot["lost"] else f"{slot['lag_bytes'] or 0:,} bytes behind"
        print(f"CDC slot {slot['slot']}: {state}{'' if slot['active'] else ', with no reader'}")
    print(f"Vouchers waiting for approval: {found['waiting_vouchers']:,}\n")
    ranges = []
    for (entity, state, sealed), group in groupby(
        found["periods"], lambda m: (m["entity"], m["status"], m["sealed"])
    ):
        labels = [month["period"] for month in group]
        ranges.append(
            {"entity": entity, "from": labels[0], "to": labels[-1], "status": state, "sealed": sealed}
        )
    emit(ranges)
