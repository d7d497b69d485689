"""The pack that is signed: the four statements from one reading of the books, and their workbook."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import IO, Any, NamedTuple, cast

import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from finance_assets.core.books import Books
from finance_assets.core.tables import Row
from finance_assets.messages import Message
from finance_assets.reports import by_line, formats
from finance_assets.reports.histories import read_history
from finance_assets.reports.report import Dated, Report, Request

SIGNERS = (Message("Legal representative"), Message("Accountant"), Message("Auditor"))
SIGNED_WITH = Message("Signature, name and date")
NOT_SEALED = Message("PRELIMINARY: no current seal covers these figures, and they can still change.")
NAME_WIDTH, FIGURE_WIDTH, LINE_HEIGHT = 58, 24, 15


class Statement(NamedTuple):
    # Its sheet's name.
    short: Message
    report: Report

    @property
    def figures(self) -> list[str]:
        """The columns that hold any. Comparatives may be unknown."""
        columns = self.report.columns[self.report.columns.index("name") + 1 :]
        return [
            column for column in columns if any(row.get(column) is not None for row in self.report.rows())
        ]


class Wording(NamedTuple):
    say: Callable[[Message], str]
    dated: Dated
    label: Callable[[str], str]


def statements_of(books: Books, request: Request) -> list[Statement]:
    whole = replace(request, for_people=True, is_hurried=False, by="", line="", cost_center=None)
    read = read_history(books, whole, flows=True)
    return [
        Statement(Message("Position"), by_line.position_of(read)),
        Statement(Message("Results"), by_line.results_of(read)),
        Statement(Message("Equity"), by_line.equity_of(read)),
        Statement(Message("Cash flows"), by_line.cash_flows_of(read)),
    ]


def write_workbook(file: IO[bytes], statements: list[Statement], words: Wording) -> None:
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        for statement in statements:
            _Sheet(workbook, statement, words).write()


class _Sheet:
    """Text is only ever written as a string, so that no name becomes a formula."""

    def __init__(self, workbook: xlsxwriter.Workbook, statement: Statement, words: Wording) -> None:
        self.workbook, self.report, self.words, self.figures = (
            workbook,
            statement.report,
            words,
            statement.figures,
        )
        self.sheet = workbook.add_worksheet(words.say(statement.short))
        self.at = 0
        # By line, its latest row: a total follows what it adds up.
        self.written: dict[str, tuple[int, Row]] = {}

    def write(self) -> None:
        sheet, count = self.sheet, len(self.figures)
        sheet.set_column(0, 0, NAME_WIDTH)
        sheet.set_column(1, count, FIGURE_WIDTH)
        self._heading()
        sheet.freeze_panes(self.at, 0)
        sheet.repeat_rows(0, self.at - 1)
        for row in self.report.rows():
            self._row(row)
        self._signatures()
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        if count > 3:
            sheet.set_landscape()

    def _heading(self) -> None:
        report, words, last = self.report, self.words, len(self.figures)
        lines = [*report.heading(words.say), *map(words.say, report.warnings)]
        if report.standing.kind != "sealed":
            lines.insert(2, words.say(NOT_SEALED))
        for number, text in enumerate(lines):
            look = self._look(bold=number < 3, text_wrap=True, valign="top")
            self.sheet.merge_range(self.at, 0, self.at, last, "", look)
            self.sheet.write_string(self.at, 0, text, look)
            self.sheet.set_row(
                self.at, LINE_HEIGHT * (1 + len(text) // (NAME_WIDTH + FIGURE_WIDTH * last - 10))
            )
            self.at += 1
        self.at += 1
        names = report.names_for_people(words.dated, words.say)
        look = self._look(bold=True, bottom=1, align="right", text_wrap=True)
        for place, text in enumerate(["", *(words.label(names[column]) for column in self.figures)]):
            self.sheet.write_string(self.at, place, text, look)
        self.sheet.set_row(self.at, 2 * LINE_HEIGHT)
        self.at += 1

    def _row(self, row: Row) -> None:
        is_sum = row["level"] in ("subtotal", "total")
        look = {"bold": row["level"] in formats.EMPHASISED, "top": int(is_sum)}
        self.sheet.write_string(self.at, 0, self.words.say(cast(Message, row["name"])), self._look(**look))
        for place, column in enumerate(self.figures, 1):
            if not isinstance(amount := row.get(column), Decimal):
                continue
            number = self._look(num_format=formats.number_format(amount), align="right", **look)
            if not formats.fits_a_cell(amount):
                self.sheet.write_string(self.at, place, f"{amount:,f}", number)
            elif formula := self._formula(row, place):
                self.sheet.write_formula(self.at, place, formula, number, amount)
            else:
                self.sheet.write_number(self.at, place, amount, number)
        self.written[str(row.get("line"))] = self.at, row
        self.at += 1

    def _formula(self, row: Row, place: int) -> str:
        """Empty where it would add a figure that is too long for a cell, since that one is text."""
        terms = [
            (sign, *self.written[line], place)
            for line, sign in cast(Mapping[str, int], row.get("adds", {})).items()
        ]
        if not terms and place == len(self.figures):
            terms = [
                (1, self.at, row, self.figures.index(each) + 1)
                for each in cast(list[str], row.get("across", []))
            ]
        amounts = (cast(Decimal, its[self.figures[column - 1]]) for _, _, its, column in terms)
        if not terms or not all(map(formats.fits_a_cell, amounts)):
            return ""
        cells = "".join(
            f"{'+' if sign > 0 else '-'}{xl_rowcol_to_cell(at, column)}" for sign, at, _, column in terms
        )
        return f"={cells.removeprefix('+')}"

    def _signatures(self) -> None:
        for signer in SIGNERS:
            self.at += 3
            words = Message("{signer}: {parts}", signer=signer, parts=SIGNED_WITH)
            self.sheet.write_string(self.at, 0, self.words.say(words), self._look(top=1, font_size=9))

    def _look(self, **properties: object) -> Any:
        return self.workbook.add_format(properties)
