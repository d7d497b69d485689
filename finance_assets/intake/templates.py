"""Empty workbooks to fill in, with each column's meaning in a note on its heading."""

from pathlib import Path
from typing import NamedTuple

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from finance_assets.core.mappings import IFRS
from finance_assets.core.records import ACCOUNT_TYPES, ROLES
from finance_assets.core.schemes import Line, scheme_named
from finance_assets.errors import Refused
from finance_assets.intake.cells import fault_of
from finance_assets.intake.mappings import STATEMENTS
from finance_assets.intake.recurring import PART_KINDS, SCHEDULE_KINDS

TEXT, DATE, AMOUNT, RATE = "@", "yyyy-mm-dd", "#,##0.00##", "0.00##########"
LAST_ROW = 2**20 - 1


class Column(NamedTuple):
    name: str
    note: str
    format: str = TEXT  # or a spreadsheet would turn account 0105 into 105
    choices: tuple[str, ...] = ()


TEMPLATES = {
    "chart": (
        Column("code", "The account's code. If it exists, an empty cell keeps a value, and none clears it."),
        Column("name", "The account's name."),
        Column("type", "A clearing account must be zero at year-end.", choices=ACCOUNT_TYPES),
        Column("parent", "Optional. The code of the account that subtotals this one."),
        Column("monetary", "Optional. Whether its foreign balances are revalued.", choices=("yes", "no")),
        Column("by_party", "Optional. Whether balances are kept by party.", choices=("yes", "no")),
        Column("role", f"Optional. Any of these, separated by spaces: {' '.join(ROLES)}."),
        Column("currency", "Optional. The only currency that the account takes."),
        Column("normal_side", "Optional. The side of its usual balance.", choices=("debit", "credit")),
        Column(
            "remove",
            "Optional. Yes takes an account that nothing uses out of the chart.",
            choices=("yes", "no"),
        ),
    ),
    "comparatives": (
        Column("line", "The code or the name of a line or a total, from the second sheet."),
        Column(
            "amount",
            "As it was published: assets, liabilities, equity and income are positive, and money paid out is "
            "negative. Expenses are all positive, or all negative.",
            AMOUNT,
        ),
        Column("statement", "Optional. Needed where two lines have one name.", choices=tuple(STATEMENTS)),
    ),
    "journal": (
        Column("entry", "Rows with the same name here form one entry. Repeat it on each."),
        Column("date", "The accounting date.", DATE),
        Column("account", "The account's code."),
        Column("debit", "In the line's currency. Fill in either the debit or the credit.", AMOUNT),
        Column("credit", "In the line's currency. Fill in either the debit or the credit.", AMOUNT),
        Column("currency", "Optional. A code such as USD; the entity's own if empty."),
        Column("functional_amount", "Optional. The line in the entity's own currency.", AMOUNT),
        Column("party", "Optional. The party's number: never its name or its tax id."),
        Column("tax_id", "Optional. Instead of party, the tax id of a registered party."),
        Column("cost_center", "Optional. The cost centre's code."),
        Column("reference", "Optional. What the bank or the other party calls it."),
        Column("description", "Optional. What the line is for."),
    ),
    "mapping": (
        Column("account", "The account's code. A parent's row covers its descendants that have none."),
        Column("line", "For ifrs, a code or a name from the second sheet. The word none takes a row away."),
    ),
    "parties": (
        Column("tax_id", "With or without its punctuation."),
        Column("name", "The person's or the company's name."),
        Column("party", "Optional. The number that an application already uses; a new one if empty."),
        Column("email", "Optional. If empty, what is registered stays."),
        Column("phone", "Optional. If empty, what is registered stays."),
        Column("address", "Optional. If empty, what is registered stays."),
    ),
    "rates": (
        Column("currency", "The currency being priced, such as USD."),
        Column("quote", "The currency of the price, such as COP."),
        Column("rate", "The units of quote that buy one unit of currency.", RATE),
        Column("valid_from", "The rate's first day.", DATE),
        Column("valid_to", "Optional. If empty, until the next rate, for at most seven days.", DATE),
        Column("source", "Optional. Official if empty.", choices=("official", "desk")),
    ),
    "rules": (
        Column("rule", "The rule's name. Rows with the same name and day are one version."),
        Column("valid_from", "The first day of this version.", DATE),
        Column("part", "The name of the fee or tax."),
        Column(
            "kind",
            "From the payee, on top for the payer, kept back by the payer, or holding the rest.",
            choices=tuple(PART_KINDS),
        ),
        Column("account", "The account that takes this part."),
        Column("percent", "Optional. Of the base, such as 2.9."),
        Column("fixed", "Optional. An amount besides the percentage.", AMOUNT),
        Column("currency", "Optional. That of the fixed amount; the entity's own if empty."),
        Column("base", "Optional. A part above this one; the whole amount if empty."),
    ),
    "schedules": (
        Column("name", "A later row of the same name replaces this one."),
        Column(
            "kind", "Accruals, deferrals and depreciation are straight_line.", choices=tuple(SCHEDULE_KINDS)
        ),
        Column("debit", "The account that is debited."),
        Column("credit", "The account that is credited."),
        Column("start", "The first month, such as 2026-01."),
        Column("amount", "The total, for straight_line and reversing.", AMOUNT),
        Column("months", "Over how many it is spread; or how long it stands before it is reversed."),
        Column("end", "Optional. The month after which a straight line stops."),
        Column(
            "percent",
            "For income tax, the rate. For a provision, five loss rates by age, such as 1 3 10 25 60.",
        ),
        Column("aged_account", "For a provision, the receivable that is aged."),
        Column("party", "Optional. The party's number."),
        Column("cost_center", "Optional. The cost centre's code."),
    ),
    "statement": (
        Column("date", "The day on which the bank booked it.", DATE),
        Column("amount", "Money in is positive, and money out negative.", AMOUNT),
        Column("reference", "Optional. What the ledger calls it, such as a cheque's number."),
        Column("description", "Optional. The other party, and what it is for."),
        Column("balance", "Optional. The account's balance after this row.", AMOUNT),
    ),
}


def _lines_to_choose_from(kind: str) -> list[tuple[str, Line]]:
    if kind not in ("mapping", "comparatives"):
        return []
    lines = [(part, line) for part in STATEMENTS for line in scheme_named(IFRS).parts[part]]
    return [(part, line) for part, line in lines if line.types or kind == "comparatives"]


def write_template(kind: str, path: Path) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise Refused("A template is a workbook. Give it a name that ends in .xlsx, not {path}.", path=path)
    if Path(path).exists():  # it may be a template that someone has filled in
        raise Refused("{path} already exists. Remove it or choose another name.", path=path)
    book = xlsxwriter.Workbook(path)
    sheet = book.add_worksheet(kind)
    heading = book.add_format({"bold": True, "bottom": 1})
    for index, column in enumerate(TEMPLATES[kind]):
        width = 40 if column.name in ("name", "description", "line") else 18
        sheet.set_column(index, index, width, book.add_format({"num_format": column.format}))
        sheet.write_string(0, index, column.name, heading)
        sheet.write_comment(0, index, column.note)
        if column.choices:
            sheet.data_validation(
                1, index, LAST_ROW, index, {"validate": "list", "source": [*column.choices]}
            )
    sheet.freeze_panes(1, 0)
    if lines := _lines_to_choose_from(kind):
        listing = book.add_worksheet(IFRS)
        listing.set_column(0, 3, 45)
        # No heading here may be one that the import looks for, or it would ask which sheet is meant.
        listing.write_row(0, 0, ["part", "ifrs", "English", "español"], heading)
        for row, (part, line) in enumerate(lines, 1):
            listing.write_row(row, 0, [part, line.code, line.name, line.spanish])
    try:
        book.close()
    except FileCreateError as error:
        raise Refused(
            "{path} cannot be written ({reason}). Choose another place.", path=path, reason=fault_of(error)
        ) from None
