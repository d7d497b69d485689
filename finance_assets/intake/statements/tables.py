"""Statements as CSV or workbooks, with one amount column or one for each direction."""

import re
from decimal import Decimal
from pathlib import Path

from finance_assets.intake import cells
from finance_assets.intake.headers import Layout, unreadable
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import values
from finance_assets.intake.statements.reading import Entry, Lines, Reading
from finance_assets.intake.statements.running_balance import RunningBalance
from finance_assets.intake.table import Table
from finance_assets.ledger.bank.records import Statement

LAYOUT = Layout(
    required={
        "date": "booking_date book_date posting_date post_date posted_date entry_date bookg_dt day? "
        "transaction_date? value_date? fecha fecha_contable fecha_movimiento fecha_de_movimiento "
        "fecha_operación? fecha_de_operación? fecha_transacción? fecha_de_transacción? fecha_valor?",
    },
    optional={
        "amount": "amt transaction_amount value? importe monto valor?",
        "reference": "ref reference_number end_to_end_id check_number? cheque_number? check? cheque? "
        "referencia documento? número_de_documento?",
        "description": "details? memo? narrative? narration? descripción concepto? detalle? glosa?",
        "balance": "running_balance saldo",
        "money_in": "credit credits credit_amount deposit deposits paid_in crédito créditos abono abonos "
        "haber depósito depósitos ingreso ingresos entrada entradas",
        "money_out": "debit debits debit_amount withdrawal withdrawals paid_out débito débitos cargo cargos "
        "debe retiro retiros egreso egresos salida salidas",
        "direction": "cdt_dbt_ind credit_debit_indicator debit_credit_indicator credit_debit debit_credit "
        "indicator dr_cr cr_dr d_c c_d débito_crédito naturaleza",
        "type": "transaction_type? tipo? tipo_de_movimiento?",
        "currency": "currency_code ccy moneda divisa",
    },
)
_LABEL = re.compile(
    r"(?P<opening>opening|beginning|starting|previous|broughtforward|bf$|inicial|anterior|apertura)"
    r"|(?P<closing>closing|(?<!p)ending|carriedforward|cf$|final|cierre)"
)


class _Account:
    """The rows in one currency."""

    def __init__(self, reading: Reading, row: int) -> None:
        self.first_row, self.lines, self.running = row, Lines(reading), RunningBalance()


def read_table(path: Path, options: ReadOptions) -> list[Statement]:
    table, reading = Table(path, options, LAYOUT, chunked=True), Reading(path)
    reading.problems = table.problems
    amounts = _Amounts(table)
    accounts: dict[str | None, _Account] = {}
    for rows in table.chunks():
        known = len(table.problems)
        columns = zip(
            rows,
            *table.dates("date"),
            *amounts.read(),
            table.column("currency", cells.currency),
            table.column("reference", cells.text),
            table.column("description", cells.text),
            strict=True,
        )
        bad_rows = {problem.row for problem in table.problems[known:]}
        for row, day, amount, balance, currency, reference, words in columns:
            if row in bad_rows:
                continue
            account = accounts.get(currency) or accounts.setdefault(currency, _Account(reading, row))
            if (
                amount is None
                and balance is not None
                and (label := _balance_label(reference, words)) is not None
            ):
                account.running.add_balance(row, day, balance, label)
            elif amount is None or not day:
                table.refuse(row, amounts.names[0] if amount is None else "date", "it is empty")
            else:
                account.running.add_entry(row, day, amount, balance)
                account.lines.append(
                    Entry(row, day, amount, values.reference(reference), values.description(words))
                )
        reading.check_currencies(len(accounts))
    amounts.check_signs()
    if None in accounts and len(accounts) > 1:
        table.refuse(accounts[None].first_row, "currency", "it is empty; give it on every row or on none")
    for currency, account in accounts.items():
        account.lines.backwards = account.running.newest_first
        opening, closing, breaks = account.running.ends()
        reading.add(
            Statement(account.lines, currency, opening, closing, account.running.last_day, breaks=breaks)
        )
    return reading.finish("it has no rows below the header")


def _balance_label(reference: str | None, description: str | None) -> str | None:
    """Which balance a row with no amount gives, if it says. None where it is an entry that lost its amount."""
    words = cells.fold(values.reference(reference) + (description or ""))
    if words and not (re.search("balance|saldo|forward", words) or _LABEL.fullmatch(words)):
        return None
    label = _LABEL.search(words)
    return (label.lastgroup if label else None) or ""


class _Amounts:
    """Each row's amount, money in positive, from whichever columns the file has."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.names = [name for name in ("amount", "money_in", "money_out") if name in table.headings]
        if self.names not in (["amount"], ["money_in", "money_out"]):
            cause = "the header should have either amount, or both money_in and money_out (credit and debit)"
            raise unreadable(table.path, cause)
        self.unsigned = values.UnsignedDebits()
        self.outgoing: dict[bool, int] = {}  # the first row of money out with a minus sign, and without

    def read(self) -> tuple[list[Decimal | None], list[Decimal | None]]:
        """The amounts and the balances of the rows at hand."""
        names = *self.names, "balance"
        *figures, balances = map(self._exact, names, self.table.numbers(*names))
        if len(figures) == 2:
            return list(map(self._netted, self.table.rows, *figures)), balances
        if "direction" in self.table.headings:
            directions = self.table.column("direction", values.direction)
            return list(
                map(self._directed, self.table.rows, *figures, self.table.cells("direction"), directions)
            ), balances
        if "type" in self.table.headings:
            kinds = self.table.column("type", values.direction_if_any)
            for row, amount, kind in zip(self.table.rows, figures[0], kinds, strict=True):
                self.unsigned.note(row, amount or Decimal(0), kind)
        return figures[0], balances

    def check_signs(self) -> None:
        if self.unsigned.row:
            self.table.refuse(self.unsigned.row, "type", values.UNSIGNED_TYPE)
        if len(self.outgoing) > 1:
            cause = f"it is negative, and on row {self.outgoing[False]} positive; put a refund under money in"
            self.table.refuse(self.outgoing[True], "money_out", cause)

    def _exact(self, name: str, figures: list[Decimal | None]) -> list[Decimal | None]:
        for index, figure in enumerate(figures):
            try:
                figures[index] = figure and values.exact(figure)
            except ValueError as error:
                self.table.refuse(self.table.rows[index], name, f"{cells.show(figure)} {error}")
                figures[index] = None
        return figures

    def _netted(self, row: int, money_in: Decimal | None, money_out: Decimal | None) -> Decimal | None:
        if not money_out:
            return money_out if money_in is None else money_in
        if money_in:
            self.table.refuse(row, "money_out", f"{money_in} in and {money_out} out need a row each")
        self.outgoing.setdefault(money_out < 0, row)
        return -abs(money_out)

    def _directed(
        self, row: int, amount: Decimal | None, cell: cells.Cell, direction: str | None
    ) -> Decimal | None:
        if amount and cell == "":
            self.table.refuse(row, "direction", "it is empty")
        try:
            return values.directed(amount, direction == "CRDT") if amount and direction else amount
        except ValueError as error:
            self.table.refuse(row, "amount", str(error))
            return None
