"""The reader's language, and their way of writing numbers and dates."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from gettext import GNUTranslations
from importlib.resources import files
from io import BytesIO, StringIO

from babel import Locale, UnknownLocaleError, dates, numbers
from babel.messages import Catalog, mofile, pofile

from finance_assets.core import periods
from finance_assets.core.tables import Row, Table
from finance_assets.messages import Message, Remedy, Wording
from finance_assets.reports.formats import columns_of
from finance_assets.reports.report import Bilingual, Heading, Span

LANGUAGES = ("en", "es")
# Whole numbers that count something. The others name something, and take no separators.
COUNTS = {"lines", "payments", "customers", "items", "bytes", "entries", "months"}
# Columns that hold our words and not the user's.
KEYWORDS = {
    "side",
    "kind",
    "status",
    "source",
    "figure",
    "matched_by",
    "rate_source",
    "type",
    "compared with",
    "warning",
    "remark",
    "action",
    "normal_side",
    "revalue",
}
# Stand for accounts when a rule is tried. An account's own code is never translated.
STAND_INS = ("the payer's", "the payee's")
FIGURES = {*COUNTS, "rate", "oldest_days"}


class Language(Wording):
    """Templates know it as `t`. What a user typed is never a text to translate, only the value of a place."""

    def __init__(self, locale: Locale) -> None:
        self.locale, self.code = locale, locale.language

    def __call__(self, words: str | Message, /, **values: object) -> str:
        """A message, a fixed text, or a text with the values of its named places."""
        if isinstance(words, Message):
            return self.say(words)
        return self._filled(words, values)

    def translate(self, text: str) -> str:
        return _translations(self.code).gettext(text) if text else ""

    def remedy_in(self, remedy: Remedy) -> str:
        return remedy.desk

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, int) and format_spec == ",":
            return numbers.format_decimal(value, locale=self.locale)
        if isinstance(value, Bilingual):
            return value.spanish if self.code == "es" else value.english
        if isinstance(value, Span):
            return value.written(self.dated)
        if isinstance(value, Decimal | date):
            return self.cell(value)
        return super().format_field(value, format_spec)

    def label(self, column: str) -> str:
        """A column's heading. What stands in brackets, as in `debit (COP)`, is a currency or a date."""
        if isinstance(column, Heading):
            return column[:1].upper() + column[1:]
        name, bracket, currency = column.replace("_", " ").partition(" (")
        word = self(name)
        return f"{word[:1].upper()}{word[1:]}{bracket}{currency}"

    def cell(self, value: object, column: str = "") -> str:
        if value is None:
            return ""
        if isinstance(value, Message):
            return self.say(value)
        if isinstance(value, bool):
            return self("yes" if value else "no")
        if isinstance(value, Decimal) or (isinstance(value, int) and column in COUNTS):
            places = max(-int(Decimal(value).as_tuple().exponent), 0)
            return numbers.format_decimal(value, f"#,##0.{'0' * places}".rstrip("."), self.locale)
        if column == "field":
            is_ours = str(value).replace("_", " ") in catalogue("es")
            return self.label(str(value)) if is_ours else str(value)
        if column in ("rate", "compared with") and re.fullmatch(r"\d+(\.\d+)?", str(value)):
            return self.cell(Decimal(str(value)))
        if isinstance(value, datetime):
            return f"{dates.format_datetime(value, 'medium', locale=self.locale)} {value:%Z}"
        if isinstance(value, date):
            return dates.format_date(value, "medium", self.locale)
        if isinstance(value, list | tuple):
            return " ".join(self.cell(each) for each in value)
        return str(value)

    def row(self, row: Mapping[str, object]) -> Row:
        """With its messages and keywords worded. Figures and dates stay what they are, for a workbook."""

        def worded(column: str, value: object) -> object:
            if isinstance(value, Message):
                return self.say(value)
            is_stand_in = column in ("debit account", "credit account") and value in STAND_INS
            if isinstance(value, str) and (column in KEYWORDS or is_stand_in):
                return self.translate(value)
            return value

        return {column: worded(column, value) for column, value in row.items()}

    def filled(self, rows: Table, columns: list[str] | None) -> list[tuple[str, bool]]:
        """The columns that have something to show, each with whether it holds figures."""
        shown = []
        for column in columns or columns_of(rows):
            values = [row[column] for row in rows if row.get(column) not in (None, "", (), [])]
            is_of_nobody = "party" in column and not any(values)
            if values and not is_of_nobody:
                shown.append((column, column in FIGURES or isinstance(values[0], Decimal)))
        return shown

    def dated(self, when: int | date) -> str:
        """A day, or a month in short."""
        return self.cell(when) if isinstance(when, date) else self.month(when, "yMMM")

    def month(self, period: int, form: str = "yMMMM") -> str:
        written = dates.format_skeleton(form, periods.first_day(period), locale=self.locale)
        return written[0].upper() + written[1:]

    def compact(self, value: Decimal) -> str:
        return numbers.format_compact_decimal(value, locale=self.locale, fraction_digits=1)


@cache
def catalogue(code: str) -> Catalog:
    """A language has a file for each subject. They are compiled here, so that nothing has to be built."""
    subjects = files(__package__).joinpath("locale", code).iterdir()
    return pofile.read_po(StringIO("\n".join(each.read_text(encoding="utf-8") for each in subjects)), code)


@cache
def _translations(code: str) -> GNUTranslations:
    compiled = BytesIO()
    mofile.write_mo(compiled, catalogue(code))
    return GNUTranslations(BytesIO(compiled.getvalue()))


@lru_cache(maxsize=256)
def language_for(accepted: str, chosen: str | None) -> Language:
    """The browser's first locale in a language that we have: in the chosen one, if there is a choice."""
    wanted = [chosen] if chosen in LANGUAGES else LANGUAGES
    for code, territory in re.findall(r"\b([a-z]{2})\b(?:-(\w{2,3}))?", accepted[:200]):
        if code in wanted:
            try:
                return Language(Locale(code, territory.upper() or None))
            except UnknownLocaleError:
                return Language(Locale(code))
    return Language(Locale(wanted[0]))
