"""What an auditor asks of the seals: which there are, and what changed between two revisions."""

from typing import Any

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.core.entities import Entity, Month
from finance_assets.core.tables import Table
from finance_assets.errors import Refused
from finance_assets.seal import seals
from finance_assets.seal.seal_format import TRIAL_BALANCE, VOUCHERS

FIGURES = ("opening_minor", "debit_minor", "credit_minor", "after_closing_minor")
ATTRIBUTES = ("type", "monetary", "by_party", "roles", "currency")


def seal_list(books: Books, entity: Entity, first: int | None, last: int | None) -> Table:
    states = seals.month_states(books, entity, periods.current())
    current = {state.seal_hash for state in states if state.is_current}
    return [
        {
            "entity": entity.entity_id,
            "period": periods.label(revision.period),
            "revision": revision.revision,
            "current": revision.hash in current,
            "archived": bool(revision.objects),
            "sealed_at": (seal := revision.seal)["sealed_at"],
            "lines": seal["line_count"],
            "digest": seal["digest"],
            "seal": revision.hash,
        }
        for revision in seals.revisions(books, entity, first, last)
    ]


def seal_diff(books: Books, month: Month, old: int | None, new: int | None) -> dict[str, Table]:
    """By default, the latest revision against the one before it."""
    history = {
        found.revision: found for found in seals.revisions(books, month.entity, month.period, month.period)
    }
    new = new or len(history)
    old = old or new - 1
    if old not in history or new not in history or old >= new:
        raise Refused(
            f"{month} has {len(history)} revision(s). Name an --old and a later --new from `finance seal list`."
        )

    def both(name: str, key: str) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
        before, after = (
            {row[key]: row for row in seals.document(books, history[n], name)} for n in (old, new)
        )
        return [
            (found, before.get(found, {}), after.get(found, {}))
            for found in sorted(before.keys() | after.keys())
        ]

    accounts = [
        {"account": code, "name": (after or before)["name"], **changes}
        for code, before, after in both(TRIAL_BALANCE, "account")
        if any((changes := {name: after.get(name, 0) - before.get(name, 0) for name in FIGURES}).values())
    ]
    added = [
        {
            name: after[name]
            for name in ("number", "id", "kind", "name", "total_minor", "prepared_by", "approved_by")
        }
        for _, before, after in both(VOUCHERS, "number")
        if not before
    ]
    rates = [
        {"currency": currency, "old": before.get("rate"), "new": after.get("rate")}
        for currency, before, after in both("rates.json", "currency")
        if before.get("exactly") != after.get("exactly")
    ]
    attributes = [
        {"account": code, "attribute": name, "old": before[name], "new": after[name]}
        for code, before, after in both("chart.json", "code")
        for name in ATTRIBUTES
        if before and before[name] != after[name]
    ]
    currency = month.entity.currency
    return {
        "revisions": [
            {"revision": n, "seal": history[n].hash, "previous": history[n].seal["previous"]}
            for n in (old, new)
        ],
        "accounts": books.readable(accounts, currency),
        "vouchers": books.readable(added, currency),
        "rates": rates,
        "chart": attributes,
    }
