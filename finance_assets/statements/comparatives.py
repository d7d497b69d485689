"""The figures of the fiscal year before the books' first, as they were published."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path

from finance_assets.core import changes, mappings, money
from finance_assets.core.books import Books
from finance_assets.core.changes import SAVE, Change, Effect, Saving
from finance_assets.core.chart import load_chart
from finance_assets.core.entities import Entity, Month
from finance_assets.core.records import PublishedFigure
from finance_assets.core.schemes import Line, Scheme
from finance_assets.errors import BadFile, Invalid, Problem
from finance_assets.messages import Message, Remedy
from finance_assets.statements.history import CASH

# By part of the scheme, then by line. Debits are positive, and so is money that came in.
Comparatives = dict[str, dict[str, int]]
# The figures by which a statement's signs are proved. A position proves its own, by balancing.
REQUIRED = {"position": (), "results": ("profit",), "flows": ("opening_cash", "closing_cash")}
# If one of these is negative, all the signs are probably the other way.
NEVER_NEGATIVE = ("assets", "revenue")
ACCOUNTS_NAMED = 20


def of(books: Books, entity: Entity, scheme: Scheme) -> Comparatives:
    found: Comparatives = {}
    for row in books.pg.rows("statements/comparatives/figures", **_params(entity, scheme)):
        found.setdefault(row.part, {})[row.line] = row.amount_minor
    return found


def year_end(entity: Entity) -> int:
    """The last month of the year that they are of."""
    first = Month(entity, entity.first_period)
    return Month(entity, first.fiscal_year_start).shifted(-1).period


def total(scheme: Scheme, part: str, code: str, by_line: Mapping[str, int]) -> int:
    return sum(by_line.get(each, 0) for each in scheme.under(part, code))


def as_read(books: Books, entity: Entity, line: Line, minor: int) -> Decimal:
    """Positive on the line's usual side."""
    return books.major(-minor if line.is_credit else minor, entity.currency)


def import_comparatives(
    books: Books,
    entity: Entity,
    scheme: Scheme,
    figures: list[PublishedFigure],
    path: Path,
    saving: Saving = SAVE,
) -> Effect:
    """Each statement that the file has replaces the stored one whole. The others stay."""
    units, problems = books.minor_units[entity.currency], []
    for each in figures:
        try:
            money.minor(each.amount, units)
        except Invalid as fault:
            problems.append(Problem(each.row, "amount", fault.message))
    if problems:
        raise BadFile(path, problems)
    given = [
        _Statement(books, entity, scheme, part, {each.line: each for each in figures if each.part == part})
        for part in dict.fromkeys(each.part for each in figures)
    ]
    with books.pg.transaction():
        books.pg.run("statements/comparatives/lock")
        stored = of(books, entity, scheme)
        merged = stored | {statement.part: statement.by_line for statement in given}
        problems = [problem for statement in given for problem in statement.problems()]
        if problems := problems or list(_disagreements(books, entity, scheme, merged)):
            raise BadFile(path, problems)

        def write(import_id: int) -> None:
            rows = [
                {"part": part, "line": line, "amount_minor": minor}
                for part, by_line in merged.items()
                for line, minor in by_line.items()
            ]
            books.pg.run("statements/comparatives/remove", **_params(entity, scheme))
            books.pg.run("statements/comparatives/add", **_params(entity, scheme), rows=books.pg.json(rows))

        found = list(_changes(books, entity, scheme, stored, merged))
        return changes.save(books, saving, "comparatives imported", path, found, write, entity.entity_id)


class _Statement:
    """One that a file gives. Each line is positive on its usual side, but expenses may all be written negative."""

    def __init__(
        self, books: Books, entity: Entity, scheme: Scheme, part: str, given: dict[str, PublishedFigure]
    ) -> None:
        self.books, self.entity, self.scheme, self.part, self.given = books, entity, scheme, part, given
        self.lines = {line.code: line for line in scheme.parts[part]}
        filled = [line for code, line in self.lines.items() if code in given and given[code].amount]
        expenses = [given[line.code].amount for line in filled if part == "results" and not line.is_credit]
        self.has_negative_expenses = bool(expenses) and expenses[0] < 0
        self.by_line = {line.code: self._minor(line) for line in filled if not line.adds}

    def _minor(self, line: Line) -> int:
        minor = money.minor(self.given[line.code].amount, self.books.minor_units[self.entity.currency])
        return -minor if line.is_credit or self.has_negative_expenses else minor

    def _total(self, code: str) -> int:
        return total(self.scheme, self.part, code, self.by_line)

    def _shown(self, code: str) -> Decimal:
        return as_read(self.books, self.entity, self.lines[code], self._total(code))

    def problems(self) -> Iterator[Problem]:
        for code in REQUIRED[self.part]:
            if code not in self.given:
                yield Problem(None, None, Message("it needs a row for {line}, to prove its signs", line=code))
        for code, line in self.lines.items():
            figure = self.given.get(code)
            if figure and line.adds and self._minor(line) != self._total(code):
                cause = Message(
                    "{line} is {stated}, but its lines add up to {sum}",
                    line=code,
                    stated=figure.amount,
                    sum=self._shown(code),
                )
                yield Problem(figure.row, "amount", cause)
            if code in NEVER_NEGATIVE and self._shown(code) < 0:
                cause = Message("{line} is negative; write the signs as they were published", line=code)
                yield Problem(figure.row if figure else None, "amount", cause)
        if self.part == "position" and sum(self.by_line.values()) != 0:
            cause = Message(
                "its assets are {assets}, but its liabilities and equity are {claims}",
                assets=self._shown("assets"),
                claims=self._shown("equity_and_liabilities"),
            )
            yield Problem(None, None, cause)


def _disagreements(books: Books, entity: Entity, scheme: Scheme, figures: Comparatives) -> Iterator[Problem]:
    """Between the statements, and with the opening balances where those stand at the same year-end."""
    position, flows, first = figures.get("position"), figures.get("flows"), Month(entity, entity.first_period)
    if (position or flows) and first.period == first.fiscal_year_start:
        opening = _opening(books, first, scheme)
        if isinstance(opening, Message):
            yield Problem(None, None, opening)
            return
        for line in scheme.parts["position"] if position else []:
            if (published := (position or {}).get(line.code, 0)) != opening[line.code]:
                cause = Message(
                    "{line} is {published}, but the opening balances have {booked}",
                    line=line.code,
                    published=as_read(books, entity, line, published),
                    booked=as_read(books, entity, line, opening[line.code]),
                )
                yield Problem(None, None, cause)
        position = position or opening
    if flows and position is not None:
        closing, held = total(scheme, "flows", "closing_cash", flows), position.get(CASH, 0)
        if closing != held:
            cause = Message(
                "the flows end with {closing} in cash, but the position has {held}",
                closing=books.major(closing, entity.currency),
                held=books.major(held, entity.currency),
            )
            yield Problem(None, None, cause)


def _opening(books: Books, first: Month, scheme: Scheme) -> Counter[str] | Message:
    """By line of the position, or else why that cannot be told."""
    lines, memo = (
        mappings.lines_of(books, first, scheme),
        load_chart(books, first.entity.chart).of_type("memo"),
    )
    rows = books.pg.rows("statements/comparatives/opening_balances", entity=first.entity.entity_id)
    balances = {row.account: int(row.balance_minor) for row in rows if row.account not in memo}
    if not balances:
        return Message(
            "it must agree with the opening balances, and none are posted",
            remedy=Remedy(
                "load those with `finance import journal --opening`, and have them approved",
                desk="upload those first, and have them approved",
            ),
        )
    if unmapped := sorted(balances.keys() - lines.keys()):
        return Message(
            "it must agree with the opening balances, and these of their accounts have no line yet: {accounts}",
            accounts=unmapped[:ACCOUNTS_NAMED],
        )
    by_line = Counter[str]()
    for account, minor in balances.items():
        by_line[scheme.in_position(lines[account])] += minor
    return by_line


def _changes(
    books: Books, entity: Entity, scheme: Scheme, old: Comparatives, new: Comparatives
) -> Iterator[Change]:
    def written(figures: Comparatives, part: str, line: Line) -> str:
        minor = figures.get(part, {}).get(line.code)
        return "" if minor is None else f"{as_read(books, entity, line, minor):f}"

    for part in REQUIRED:
        for line in scheme.parts[part]:
            if (before := written(old, part, line)) != (after := written(new, part, line)):
                yield Change(line.code, "amount", before, after)


def _params(entity: Entity, scheme: Scheme) -> dict[str, object]:
    return {
        "entity": entity.entity_id,
        "scheme": scheme.name,
        "year_end": year_end(entity),
        "currency": entity.currency,
    }
