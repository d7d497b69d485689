"""What an import of a chart, rates, rules or schedules would do, found before it is saved."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from finance_assets import cards
from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.tables import Table
from finance_assets.messages import Message

Values = Mapping[str, object]


class Change(NamedTuple):
    """One value of an account, rate, rule, schedule or entity. With no `field`, the item is added or removed."""

    item: str
    field: str
    old: str
    new: str
    # Stored in English, so one that is read back is text.
    warning: Message | str = ""

    def as_stored(self) -> "Change":
        return self._replace(warning=str(self.warning))


class Effect(NamedTuple):
    changes: list[Change]
    # The months whose seals stop being current, as `CO01 2026-12`.
    stale_seals: list[str]

    @property
    def item_count(self) -> int:
        return len({change.item for change in self.changes})

    @property
    def has_warnings(self) -> bool:
        return any(change.warning for change in self.changes)

    def table(self, most_rows: int) -> Table:
        """Warnings come first, then corrections, then what is new."""

        def urgency(change: Change) -> tuple[bool, bool]:
            is_correction = bool(change.field or change.old)
            return bool(change.warning), is_correction

        ordered = sorted(self.changes, key=urgency, reverse=True)
        return [change._asdict() for change in ordered[:most_rows]]


class Saving(NamedTuple):
    dry_run: bool = False
    # Is shown the effect before it is committed, and stops the import by raising.
    review: Callable[[Effect], None] = lambda effect: None


SAVE, DRY_RUN = Saving(), Saving(dry_run=True)


def between(item: str, old: Values | None, new: Values | None) -> Iterator[Change]:
    if old and new:
        for field in new:
            if written(old[field]) != written(new[field]):
                yield Change(item, field, written(old[field]), written(new[field]))
    elif old or new:
        yield Change(item, "", _summary(old or {}), _summary(new or {}))


def written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return " ".join(map(written, value))
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return "" if value is None else str(value)


def _summary(values: Values) -> str:
    return "; ".join(f"{field}: {written(value)}" for field, value in values.items() if written(value))


def save(
    books: Books,
    saving: Saving,
    action: str,
    path: Path,
    changes: list[Change],
    write: Callable[[int], object],
    entity: str | None = None,
    chart: str | None = None,
) -> Effect:
    """Log the changes and `write` them under the log entry's id. The stale seals are found by trying it."""
    detail = {"file": cards.masked(path.name), "changes": [change._asdict() for change in changes]}
    if chart:
        detail["chart"] = chart
    with books.pg.transaction(force_rollback=saving.dry_run):
        import_id = books.pg.log(action, entity, None, **detail)
        stale = set()
        if changes:
            current = set(books.pg.rows("core/changes/current_seals", entity=entity))
            write(import_id)
            stale = current - set(books.pg.rows("core/changes/current_seals", entity=entity))
        effect = Effect(changes, [f"{owner} {periods.label(period)}" for owner, period in sorted(stale)])
        saving.review(effect)
    return effect
