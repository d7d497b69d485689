"""One entity's fault must not cost the others their tick."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import dagster as dg

from finance_assets.core.entities import Entity
from finance_assets.stores.outages import explain

T = TypeVar("T")


def for_each_entity(
    context: dg.SensorEvaluationContext | dg.ScheduleEvaluationContext,
    entities: Iterable[Entity],
    look: Callable[[Entity], T],
) -> dict[str, T]:
    """By id, of those that could be looked at. The tick fails only if none could, as when a server is down."""
    found, failures = {}, []
    for entity in entities:
        try:
            found[entity.entity_id] = look(entity)
        except Exception as error:
            context.log.error(f"{entity.entity_id} was passed over: {explain(error) or repr(error)}")
            failures.append(error)
    if failures and not found:
        raise failures[0]
    return found
