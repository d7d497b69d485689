"""Posting rules: checked and kept here, applied in Postgres by `rule_legs`."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from finance_assets.core import changes, money
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Change, Effect, Saving, Values
from finance_assets.core.chart import load_chart, posting_faults
from finance_assets.core.entities import Entity
from finance_assets.core.records import RulePart, known_code
from finance_assets.core.tables import Table
from finance_assets.errors import BadFile, Problem, Refused

MOST_PARTS = 50
LONGEST_NAME = 60
# The parts of each rule, by its name and first day.
Versions = dict[tuple[str, date], list[dict[str, Any]]]


def import_rules(
    books: Books, entity: Entity, parts: list[RulePart], path: Path, saving: Saving = SAVE
) -> Effect:
    """The rows of one rule and day are one version, whole."""
    codes = load_chart(books, entity.chart).accounts
    parts = [part._replace(account=known_code(part.account, codes)) for part in parts]
    currencies = [part.currency or entity.currency for part in parts]
    faults = posting_faults(
        books, entity, [(part.account, held) for part, held in zip(parts, currencies, strict=True)]
    )
    versions: Versions = defaultdict(list)
    problems = []
    for part, currency in zip(parts, currencies, strict=True):
        earlier = versions[part.rule, part.valid_from]
        try:
            if fault := faults.get((part.account, currency)) or next(_faults(part, earlier), None):
                raise ValueError(fault)
            fixed_minor = money.minor(part.fixed, books.minor_units[currency])
        except ValueError as error:
            problems.append(Problem(part.row, None, f"{part.rule}, {part.part}: {error}"))
            fixed_minor = 0
        kept = {name: getattr(part, name) for name in ("part", "kind", "account", "base")}
        earlier.append(
            {
                **kept,
                "percent": f"{part.percent.normalize():f}",
                "fixed_minor": fixed_minor,
                "currency": currency,
            }
        )
    if problems:
        raise BadFile(path, problems)
    rules = [{"rule": rule, "valid_from": day, "parts": some} for (rule, day), some in versions.items()]

    def write(import_id: int) -> None:
        books.pg.run(
            "posting/rules/save_rules",
            entity=entity.entity_id,
            import_id=import_id,
            rules=books.pg.json(rules),
        )

    with books.pg.lock(f"rules {entity.entity_id}"):
        found = list(_changes(books, entity, versions))
        return changes.save(books, saving, "rules imported", path, found, write, entity.entity_id)


def _changes(books: Books, entity: Entity, versions: Versions) -> Iterator[Change]:
    """Each version is held against the one that is in force on its first day."""
    stored: Versions = defaultdict(list)
    for row in books.pg.rows("posting/rules/rules", entity=entity.entity_id):
        stored[row.rule, row.valid_from].append(row._asdict())
    for (rule, day), parts in versions.items():
        item = f"{rule} {day}"
        since = max((start for name, start in stored if name == rule and start <= day), default=None)
        old, new = _by_part(books, stored[rule, since] if since else []), _by_part(books, parts)
        if since != day:
            yield Change(item, "valid_from", changes.written(since), str(day))
        if old and list(old) != list(new):
            yield Change(item, "parts", ", ".join(old), ", ".join(new))
        for part in old | new:
            for change in changes.between(item, old.get(part), new.get(part)):
                yield change._replace(field=f"{part}: {change.field}" if change.field else part)


def _by_part(books: Books, parts: list[dict[str, Any]]) -> dict[str, Values]:
    return {
        part["part"]: {
            "kind": part["kind"],
            "account": part["account"],
            "percent": Decimal(part["percent"]),
            "fixed": books.major(part["fixed_minor"], part["currency"]),
            "currency": part["currency"],
            "base": part["base"],
        }
        for part in parts
    }


def _faults(part: RulePart, earlier: list[dict[str, Any]]) -> Iterator[str]:
    bases = {"amount", *(each["part"] for each in earlier if each["kind"] != "escrow")}
    if max(len(part.rule), len(part.part)) > LONGEST_NAME or len(earlier) >= MOST_PARTS:
        yield f"a name has at most {LONGEST_NAME} characters, and a rule {MOST_PARTS} parts"
    if part.part in bases or part.part == "REVERSAL":
        yield "that name is taken"
    if part.base not in bases:
        yield f"its base is `amount` or a part above it, not {part.base}"
    if not 0 <= part.percent <= 100 or part.fixed < 0:
        yield "percent goes from 0 to 100, and fixed is not negative"
    if part.kind == "escrow" and (
        part.percent or part.fixed or any(each["kind"] == "escrow" for each in earlier)
    ):
        yield "a rule has one escrow part, which takes the rest and no percent or fixed amount"


def listing(books: Books, entity: Entity) -> Table:
    return books.readable(books.pg.rows("posting/rules/rules", entity=entity.entity_id), entity.currency)


def try_rule(
    books: Books, entity: Entity, rule: str, amount: Decimal, currency: str | None, day: date | None
) -> Table:
    """The legs that a rule would post, by the same function that posts them."""
    leg = {"rule": rule, "debit": "the payer's", "credit": "the payee's"}
    when = {"event_ts": datetime.combine(day, time(12), ZoneInfo(entity.timezone))} if day else {}
    currency = (currency or entity.currency).upper()
    try:
        given = {
            **leg,
            **when,
            "currency": currency,
            "amount_minor": money.minor(amount, books.minor_units[currency]),
        }
    except KeyError:
        raise Refused(f"{currency} is not an ISO 4217 currency.") from None
    except (ValueError, OverflowError) as error:
        raise Refused(f"That is no amount: {error}.") from None
    legs = books.pg.value("preview_entry", entity.entity_id, books.pg.json([given]))
    rows = [
        {
            "part": each.get("tx_type", "rest"),
            "debit_account": each["debit"],
            "credit_account": each["credit"],
        }
        | {"currency": currency, "amount_minor": each["amount_minor"], "released_to": each.get("release_to")}
        for each in legs
    ]
    return books.readable(rows, entity.currency)
