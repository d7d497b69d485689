"""Posting rules: checked and kept here, applied in Postgres by `rule_legs`."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from finance_assets.core import changes, money
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Change, Effect, Saving, Values
from finance_assets.core.chart import load_chart, posting_faults
from finance_assets.core.entities import Entity
from finance_assets.core.money import Amount
from finance_assets.core.records import RulePart, known_code
from finance_assets.core.tables import Table
from finance_assets.errors import BadFile, Invalid, Problem, Refused
from finance_assets.messages import Message, translatable

MOST_PARTS = 50
LONGEST_NAME = 60


class Part(NamedTuple):
    """As `posting_rules.parts` keeps it. `percent` is text, so that JSON keeps it exact."""

    part: str
    kind: str
    account: str
    base: str
    percent: str
    fixed_minor: int
    currency: str


class ListedPart(NamedTuple):
    rule: str
    version: int
    valid_from: date
    part: str
    kind: str
    account: str
    percent: Decimal
    fixed_minor: Amount
    currency: str
    base: str


class TriedLeg(NamedTuple):
    part: str
    debit_account: str
    credit_account: str
    currency: str
    amount_minor: Amount
    released_to: str | None


# The parts of each rule, by its name and first day.
Versions = dict[tuple[str, date], list[Part]]


def import_rules(
    books: Books, entity: Entity, parts: list[RulePart], path: Path, saving: Saving = SAVE
) -> Effect:
    """The rows of one rule and day are one version, whole."""
    versions = _versions(books, entity, parts, path)
    rules = [
        {"rule": rule, "valid_from": day, "parts": [part._asdict() for part in some]}
        for (rule, day), some in versions.items()
    ]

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


def _versions(books: Books, entity: Entity, rows: list[RulePart], path: Path) -> Versions:
    codes = load_chart(books, entity.chart).accounts
    postings = [(known_code(row.account, codes), row.currency or entity.currency) for row in rows]
    faults = posting_faults(books, entity, postings)
    versions: Versions = defaultdict(list)
    problems = []
    for row, (account, currency) in zip(rows, postings, strict=True):
        earlier = versions[row.rule, row.valid_from]
        try:
            if fault := faults.get((account, currency)) or _fault(row, earlier):
                raise Invalid(fault)
            fixed_minor = money.minor(row.fixed, books.minor_units[currency])
        except Invalid as error:
            cause = Message("{rule}, {part}: {cause}", rule=row.rule, part=row.part, cause=error.message)
            problems.append(Problem(row.row, None, cause))
            fixed_minor = 0
        percent = changes.written(row.percent)
        earlier.append(Part(row.part, row.kind, account, row.base, percent, fixed_minor, currency))
    if problems:
        raise BadFile(path, problems)
    return versions


def _changes(books: Books, entity: Entity, versions: Versions) -> Iterator[Change]:
    """Each version is held against the one that is in force on its first day."""
    stored: Versions = defaultdict(list)
    for row in _stored(books, entity):
        part = Part(
            row.part, row.kind, row.account, row.base, str(row.percent), row.fixed_minor, row.currency
        )
        stored[row.rule, row.valid_from].append(part)
    for (rule, day), parts in versions.items():
        item = f"{rule} {day}"
        since = max((start for name, start in stored if name == rule and start <= day), default=None)
        old, new = _by_part(books, stored[rule, since] if since else []), _by_part(books, parts)
        if since != day:
            yield Change(item, "valid_from", changes.written(since), str(day))
        if old and list(old) != list(new):
            yield Change(item, "parts", ", ".join(old), ", ".join(new))
        for name in old | new:
            for change in changes.between(item, old.get(name), new.get(name)):
                yield change._replace(field=f"{name}: {change.field}" if change.field else name)


def _by_part(books: Books, parts: list[Part]) -> dict[str, Values]:
    return {
        part.part: {
            "kind": part.kind,
            "account": part.account,
            "percent": Decimal(part.percent),
            "fixed": books.major(part.fixed_minor, part.currency),
            "currency": part.currency,
            "base": part.base,
        }
        for part in parts
    }


def _fault(part: RulePart, earlier: list[Part]) -> Message | None:
    """Why a part cannot follow those above it in its rule."""
    bases = {"amount", *(each.part for each in earlier if each.kind != "escrow")}
    if max(len(part.rule), len(part.part)) > LONGEST_NAME or len(earlier) >= MOST_PARTS:
        return Message(
            "a name has at most {length} characters, and a rule {parts} parts",
            length=LONGEST_NAME,
            parts=MOST_PARTS,
        )
    if part.part in bases or part.part == "REVERSAL":
        return Message("that name is taken")
    if part.base not in bases:
        return Message("its base is `amount` or a part above it, not {base}", base=part.base)
    if not 0 <= part.percent <= 100 or part.fixed < 0:
        return Message("percent goes from 0 to 100, and fixed is not negative")
    has_escrow = any(each.kind == "escrow" for each in earlier)
    if part.kind == "escrow" and (part.percent or part.fixed or has_escrow):
        return Message("a rule has one escrow part, which takes the rest and no percent or fixed amount")
    return None


def _stored(books: Books, entity: Entity) -> list[ListedPart]:
    return books.pg.records(ListedPart, "posting/rules/rules", entity=entity.entity_id)


def listing(books: Books, entity: Entity) -> Table:
    return books.readable(_stored(books, entity), entity.currency)


def try_rule(
    books: Books, entity: Entity, rule: str, amount: Decimal, currency: str | None, day: date | None
) -> Table:
    """The legs that a rule would post, by the same function that posts them."""
    currency = (currency or entity.currency).upper()
    if currency not in books.minor_units:
        raise Refused("{currency} is not an ISO 4217 currency.", currency=currency)
    if not amount.is_finite():
        raise Refused("That is no amount: {cause}.", cause=str(amount))
    try:
        amount_minor = money.minor(amount, books.minor_units[currency])
    except Invalid as error:
        raise Refused("That is no amount: {cause}.", cause=error.message) from None
    given: dict[str, object] = {
        "rule": rule,
        "debit": translatable("the payer's"),
        "credit": translatable("the payee's"),
        "currency": currency,
        "amount_minor": amount_minor,
    }
    if day:
        given["event_ts"] = datetime.combine(day, time(12), ZoneInfo(entity.timezone))
    legs = [
        TriedLeg(
            leg.get("tx_type", "rest"),
            leg["debit"],
            leg["credit"],
            currency,
            leg["amount_minor"],
            leg.get("release_to"),
        )
        for leg in books.pg.value("preview_entry", entity.entity_id, books.pg.json([given]))
    ]
    return books.readable(legs, entity.currency)
