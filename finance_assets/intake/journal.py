"""Journals: entries of any number of lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

from finance_assets.core.records import JournalRow
from finance_assets.intake import cells
from finance_assets.intake.amount_columns import WrittenAmount, read_amounts, read_currencies
from finance_assets.intake.headers import FileKind, unreadable
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.parties import TAX_ID
from finance_assets.intake.table import FileTable
from finance_assets.intake.unknown import as_typed
from finance_assets.intake.words import SIDES, Vocabulary
from finance_assets.messages import Message, Remedy

JOURNAL = FileKind(
    "journal",
    required={
        "entry": "entry_id entry_no entry_number voucher comprobante asiento número_de_asiento "
        "número_de_comprobante no_comprobante no_asiento",
        "date": "accounting_date posting_date fecha fecha_contable",
        "account": "account_code account_number cuenta? cuenta_contable código "
        "código_cuenta código_de_cuenta",
    },
    optional={
        "debit": "debits dr débito débitos debe cargo cargos",
        "credit": "credits cr crédito créditos haber abono abonos",
        "amount": "",
        "direction": "debit_credit dr_cr d_c naturaleza débito_crédito debe_haber",
        "foreign_amount": "amount_in_currency amount_currency importe_en_divisa valor_moneda_extranjera",
        "entry_type": "voucher_type journal_code journal? diario? tipo? tipo_comprobante tipo_de_comprobante",
        "status": "state estado",
        "currency": "currency_code ccy cur curr moneda divisa",
        "functional_amount": "functional local_amount base_amount amount_lcy importe_funcional "
        "valor_funcional monto_funcional importe_local valor_local monto_local valor_moneda_funcional",
        "party": "party_id counterparty counterparty_id third_party tercero contraparte",
        "tax_id": TAX_ID,
        "cost_center": "cost_centre centro_de_costo centro_de_costos centro_de_coste centro_costo",
        "reference": "ref referencia",
        "description": "memo? narration? descripción concepto? detalle? glosa?",
    },
    amounts=("debit", "credit", "amount"),
    harmless="account_name nombre_cuenta nombre_de_cuenta nombre_de_la_cuenta line line_no línea",
    several=("description",),
    personal=("party", "tax_id"),
)
# A group's vouchers name lines of the scheme in the place of accounts.
GROUP_JOURNAL = replace(
    JOURNAL, required={**JOURNAL.required, "account": f"{JOURNAL.required['account']} line? línea? rubro"}
)
FIGURES = ("debit", "credit", "amount", "functional_amount", "foreign_amount")
ZERO = Decimal(0)


def read_journal(path: Path, options: ReadOptions, kind: FileKind = JOURNAL) -> Iterator[JournalRow]:
    """A row that cannot be read comes marked as broken, and the file raises after its last: act on none before then."""
    table = FileTable(path, options, kind, chunked=True)
    sides = [name for name in ("debit", "credit") if name in table.headings]
    if sides and "amount" in table.headings:
        cause = Message(
            "it has debits or credits, and an amount",
            heading=as_typed(table.headings["amount"]),
            remedy=Remedy(
                "give --ignore {heading}, or --column NAME={heading}",
                desk="say what {heading} is under “Its columns”",
            ),
        )
        raise unreadable(path, cause)
    if sides and "direction" in table.headings:
        cause = Message(
            "it has debits or credits, and a direction",
            heading=as_typed(table.headings["direction"]),
            remedy=Remedy(
                "give --ignore {heading}", desk="under “Its columns”, say that {heading} does not matter"
            ),
        )
        raise unreadable(path, cause)
    if len(sides) < 2 and "amount" not in table.headings:
        raise unreadable(path, table.header.lacks(*({"debit", "credit"} - set(sides))), table.header.row)
    if {"foreign_amount", "functional_amount"} <= table.headings.keys():
        remedy = Remedy(
            "give --ignore for one", desk="under “Its columns”, say which of them does not matter"
        )
        raise unreadable(
            path, Message("it has a foreign and a functional amount beside its debits", remedy=remedy)
        )
    for _ in table.chunks():
        yield from _lines(table)
    table.check()


def _lines(table: FileTable) -> Iterator[JournalRow]:
    table.require("entry", "date", "account")
    # First, so that a row with a name here has none of its cells quoted.
    parties = table.column("party", cells.pseudonym), table.column("tax_id", cells.tax_id)
    [days] = table.dates("date")
    debits, credits, signed, functional, foreign = read_amounts(table, *FIGURES)
    if "direction" in table.headings:
        signed = _directed(table, signed)
    for name, column in zip(FIGURES, (debits, credits, signed, functional, foreign), strict=True):
        if name not in table.headings:
            continue
        for row, figure in zip(table.rows, column, strict=True):
            if figure and figure.side:
                table.refuse(row, name, Message("it is marked DR or CR; put it under debit or credit"))
    currencies = (
        read_currencies(table, foreign)
        if "foreign_amount" in table.headings
        else read_currencies(table, debits, credits, signed)
    )
    columns = list(
        zip(
            table.rows,
            zip(
                table.column("entry_type", cells.ledger_code),
                table.column("entry", cells.ledger_code),
                strict=True,
            ),
            days,
            table.column("account", _leading_code if table.layout.names_accounts else cells.code),
            zip(*map(_numbers, (debits, credits, signed, functional, foreign)), strict=True),
            currencies,
            *parties,
            table.column("cost_center", cells.ledger_code),
            table.column("reference", cells.ledger_text),
            table.texts("description", cells.ledger_text),
            strict=True,
        )
    )
    bad_rows = {problem.row for problem in table.problems}
    for row, (series, number), day, account, figures, currency, party, tax_id, center, ref, words in columns:
        # Each series of vouchers numbers its own.
        entry = f"{series}-{number}" if series and number and not number.startswith(series) else number or ""
        details = party or 0, center or "", ref or "", " ".join(filter(None, words)), row, tax_id or ""
        amount, local, is_broken = ZERO, None, row in bad_rows
        try:
            if not is_broken:
                amount, currency, local = _amounts(table, currency, *figures)
        except _Wrong as wrong:
            table.refuse(row, wrong.column, wrong.cause)
            is_broken = True
        if amount or local or is_broken:
            yield JournalRow(
                entry, day or date.min, account or "", amount, currency, local, *details, is_broken
            )


def _leading_code(cell: cells.Cell) -> str:
    return re.sub(r"^(\d\S*) [^\W\d].*", r"\1", cells.code(cell))


def _numbers(amounts: list[WrittenAmount | None]) -> list[Decimal | None]:
    return [amount.number if amount else None for amount in amounts]


def _directed(table: FileTable, amounts: list[WrittenAmount | None]) -> list[WrittenAmount | None]:
    """Amounts beside a column that says debit or credit, with the credits made negative."""
    table.require("direction")
    sides = table.words("direction", Vocabulary(SIDES, table.seen))
    directed = []
    for row, amount, side in zip(table.rows, amounts, sides, strict=True):
        if amount and amount.number < 0:
            cause = Message(
                "it has a sign as well as a side",
                heading=as_typed(table.headings["direction"]),
                remedy=Remedy(
                    "give --ignore {heading} if the sign tells",
                    desk="if the sign tells, say under “Its columns” that {heading} does not matter",
                ),
            )
            table.refuse(row, "amount", cause)
        directed.append(amount._replace(number=-amount.number) if amount and side == "credit" else amount)
    return directed


class _Wrong(Exception):
    def __init__(self, column: str, cause: Message) -> None:
        self.column, self.cause = column, cause


def _amounts(
    table: FileTable, currency: str | None, *figures: Decimal | None
) -> tuple[Decimal, str | None, Decimal | None]:
    """A line's amount, its currency and its functional amount."""
    debit, credit, signed, functional, foreign = figures
    if debit and credit:
        raise _Wrong(
            "credit",
            Message(
                "a debit of {debit:f} and a credit of {credit:f} need a row each", debit=debit, credit=credit
            ),
        )
    amount = debit or signed or (-credit if credit else ZERO)
    if "foreign_amount" in table.headings:  # the debits and credits are then in the entity's currency
        if foreign and not currency:
            raise _Wrong("currency", Message("a line with a foreign amount needs its currency"))
        if foreign and foreign < 0 < amount:
            raise _Wrong("foreign_amount", Message("{amount:f} is negative on a debit line", amount=foreign))
        if not foreign:
            currency = None
        else:
            amount, functional = foreign.copy_sign(amount or foreign), amount
    elif functional and functional < 0 < amount:
        raise _Wrong(
            "functional_amount", Message("{amount:f} is negative on a debit line", amount=functional)
        )
    elif functional and not amount and not currency:
        raise _Wrong("currency", Message("a line with only a functional amount needs its foreign currency"))
    elif functional and amount < 0:  # a credit's functional amount may come with or without its sign
        functional = -abs(functional)
    if table.layout.invert:
        amount, functional = -amount, functional and -functional
    return amount, currency, functional
