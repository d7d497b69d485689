"""Journals: entries of any number of lines."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from finance_assets.intake import cells
from finance_assets.intake.headers import Layout
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.parties import TAX_ID
from finance_assets.intake.table import Table
from finance_assets.ledger.records import JournalRow

LAYOUT = Layout(
    required={
        "entry": "entry_id entry_no entry_number voucher comprobante asiento número_de_asiento "
        "número_de_comprobante no_comprobante no_asiento",
        "date": "accounting_date posting_date fecha fecha_contable",
        "account": "account_code account_number cuenta? cuenta_contable código "
        "código_cuenta código_de_cuenta",
        "debit": "debits dr débito débitos debe cargo cargos",
        "credit": "credits cr crédito créditos haber abono abonos",
    },
    optional={
        "currency": "currency_code ccy cur curr moneda divisa",
        "functional_amount": "functional local_amount base_amount amount_lcy importe_funcional "
        "valor_funcional monto_funcional importe_local valor_local monto_local valor_moneda_funcional",
        "party": "party_id counterparty counterparty_id third_party tercero contraparte",
        "tax_id": TAX_ID,
        "cost_center": "cost_centre centro_de_costo centro_de_costos centro_de_coste centro_costo",
        "reference": "ref referencia",
        "description": "memo? narration? descripción concepto? detalle? glosa?",
    },
    personal=("party", "tax_id"),
)
ZERO = Decimal(0)


def read_journal(path: Path, options: ReadOptions) -> Iterator[JournalRow]:
    """A bad file raises after its last row, so act on no row before then."""
    table = Table(path, options, LAYOUT, chunked=True)
    for _ in table.chunks():
        lines = _lines(table)
        if not table.problems:
            yield from lines
    table.check()


def _lines(table: Table) -> list[JournalRow]:
    table.require("entry", "date", "account")
    # First, so that a row with a name here has none of its cells quoted.
    parties = table.column("party", cells.pseudonym), table.column("tax_id", cells.tax_id)
    columns = zip(
        table.rows,
        table.column("entry", cells.ledger_code),
        *table.dates("date"),
        table.column("account", cells.code),
        *table.numbers("debit", "credit", "functional_amount"),
        table.column("currency", cells.currency),
        *parties,
        table.column("cost_center", cells.ledger_code),
        table.column("reference", cells.ledger_text),
        table.column("description", cells.ledger_text),
        strict=True,
    )
    bad_rows = {problem.row for problem in table.problems}
    lines = []
    for row, entry, day, account, debit, credit, functional, currency, *rest in columns:
        party, tax_id, center, ref, words = rest
        if row in bad_rows or not (debit or credit or functional):
            continue
        amount = debit or (-credit if credit else ZERO)
        if debit and credit:
            table.refuse(row, "credit", f"a debit of {debit} and a credit of {credit} need a row each")
        elif functional and functional < 0 < amount:
            table.refuse(row, "functional_amount", f"{functional} is negative on a debit line")
        elif not amount and not currency:
            table.refuse(row, "currency", "a line with only a functional amount needs its foreign currency")
        if functional and amount < 0:  # a credit's functional amount may come with or without its sign
            functional = -abs(functional)
        details = party or 0, center or "", ref or "", words or "", row, tax_id or ""
        lines.append(JournalRow(entry, day, account, amount, currency, functional, *details))
    return lines
