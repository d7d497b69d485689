"""The questions about an uploaded table's columns, and a person's answers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from starlette.datastructures import UploadFile

from finance_assets import cards
from finance_assets.core.chart import is_liability
from finance_assets.desk.visit import Visit
from finance_assets.intake.layouts import MEANINGS, Layout
from finance_assets.intake.options import ReadOptions, Seen
from finance_assets.intake.saved_layouts import saved_layouts

COLUMN, WORD, IGNORE = "column:", "word:", "ignore"
# Columns whose signs can be meant either way, so each can also be chosen with them turned or kept.
SIGNED = ("+amount", "-money_out", "+money_out", "-fee", "+fee")
MOST_COLUMNS = 200


class Column(NamedTuple):
    heading: str
    cells: list[str]
    read_as: str
    answer: str
    is_open: bool


class Word(NamedTuple):
    written: str
    meanings: Sequence[str]
    chosen: str


class Questions(NamedTuple):
    columns: list[Column]
    choices: list[str]
    words: list[Word]
    layout: str


def read_options(visit: Visit, kind: str) -> ReadOptions:
    columns, ignored = defaultdict(list), []
    for heading, answer in _answered(visit, COLUMN).items():
        if answer == IGNORE:
            ignored.append(heading)
        else:
            name = answer.lstrip("+-")
            columns[name].append(answer.removesuffix(name) + heading)
    answers = Layout(
        columns=dict(columns),
        ignore=ignored,
        words=_answered(visit, WORD),
        invert=bool(visit.given("invert")),
    )
    account = f"{visit.entity.entity_id.upper()}/{visit.given('account')}" if kind == "statement" else ""
    return ReadOptions(
        encoding=visit.given("encoding") or None,
        decimal=visit.given("decimal") or None,
        date_order=visit.given("date_order") or None,
        sheet=visit.given("sheet") or None,
        layout=visit.given("layout") or None,
        answers=answers,
        saved=saved_layouts(visit.person),
        account=account,
        is_liability=is_liability(visit.books, visit.entity, visit.given("account")) if account else False,
    )


def _answered(visit: Visit, prefix: str) -> dict[str, str]:
    """Those about an earlier file do not carry over to another."""
    if isinstance(file := visit.form.get("file"), UploadFile) and file.filename:
        return {}
    return {
        name.removeprefix(prefix): visit.given(name)
        for name in visit.form
        if name.startswith(prefix) and visit.given(name)
    }


def questions(visit: Visit, seen: Seen) -> Questions:
    answers, words = _answered(visit, COLUMN), _answered(visit, WORD)
    # Where a file names people, a stray separator can move a name into any column that is read.
    columns = [
        Column(
            heading,
            []
            if read_as and seen.personal
            else [cards.masked(str(row[position]))[:40] for row in seen.first_rows],
            read_as,
            answers.get(heading, ""),
            heading in seen.open_headings,
        )
        for position, (heading, read_as) in enumerate(zip(seen.headings, seen.read_as, strict=True))
        if heading
    ]
    choices = [*seen.choices, *(name for name in SIGNED if name[1:] in seen.choices)]
    asked = dict.fromkeys(words, MEANINGS) | seen.open_words
    return Questions(
        columns[:MOST_COLUMNS],
        choices,
        [Word(word, meanings, words.get(word, "")) for word, meanings in asked.items()],
        seen.layout.name,
    )
