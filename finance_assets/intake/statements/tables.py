"""Statements and gateways' settlements as CSV or workbooks."""

from decimal import Decimal
from pathlib import Path

from finance_assets.errors import Problem
from finance_assets.intake import cells
from finance_assets.intake.cells import Cell
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import values
from finance_assets.intake.statements.amounts import Amounts, Convention, Figures
from finance_assets.intake.statements.card_signs import Tally
from finance_assets.intake.statements.columns import STATEMENT, TYPES
from finance_assets.intake.statements.labels import is_also_a_name, label_of
from finance_assets.intake.statements.reading import Entry, Lines, Reading
from finance_assets.intake.statements.running_balance import RunningBalance
from finance_assets.intake.table import FileTable
from finance_assets.intake.unknown import Content, UnknownColumn, as_typed
from finance_assets.intake.words import Vocabulary
from finance_assets.messages import Message, Remedy
from finance_assets.reconcile.records import Statement


def read_table(path: Path, options: ReadOptions) -> list[Statement]:
    table = FileTable(path, options, STATEMENT, chunked=True)
    read = _Pass(table, Convention())
    if (signing := read.other_signing()) != read.convention:
        read = _Pass(table, signing)
    if read.has_breaks and not table.problems and (others := read.other_conventions()):
        for convention in others:
            other = _Pass(table, convention)
            if not (other.has_breaks or table.problems):
                return other.finish()
        read = _Pass(table, read.convention)  # each pass resets the table, so the first is made again
    return read.finish()


class _Account:
    """The rows of one bank account in one currency."""

    def __init__(self, reading: Reading, row: int) -> None:
        self.first_row, self.lines, self.running = row, Lines(reading), RunningBalance()
        self.money_in = self.money_out = Decimal(0)

    def adds_up_to(self, amount: Decimal | None) -> bool:
        totals = self.money_in, self.money_out, self.money_in - self.money_out
        return amount is None or abs(amount) in map(abs, totals)


class _Pass:
    """The whole table, read by one convention."""

    def __init__(self, table: FileTable, convention: Convention) -> None:
        table.start_again("balance" if convention.counts_rows_with_balance else "")
        self.table, self.convention, self.amounts = table, convention, Amounts(table, convention)
        self.reading = Reading(table.path)
        self.accounts: dict[tuple[str, str | None], _Account] = {}
        self.is_settlement = "net" in table.headings or "payout" in table.headings
        self.types = Vocabulary(TYPES, table.seen)
        self.tally = Tally()
        for _ in table.chunks():
            self._read_rows()
            self.reading.check_currencies(len({currency for _, currency in self.accounts}))

    def _labels(self) -> list[str | None]:
        """What each row that is no entry calls itself. A label may stand in the place of the date."""
        table = self.table
        names = [name for name in ("description", "reference", "type", "date") if name in table.headings]
        columns = [*([] if "description" in names else table.unread_columns()), *map(table.cells, names)]
        labels: list[str | None] = [None] * len(table.rows)
        for column in columns:
            found = {
                text: label for text in set(column) if isinstance(text, str) and (label := label_of(text))
            }
            if found:
                labels = [label or found.get(str(cell)) for label, cell in zip(labels, column, strict=True)]
                if column is columns[-1]:
                    table.empty("date", [cell in found for cell in column])
        return labels

    def _read_rows(self) -> None:
        table, labels = self.table, self._labels()
        # A dated row called just `Total` may be a payment to the firm of that name: its amount tells.
        names = zip(labels, table.cells("description"), table.cells("date"), strict=True)
        counts = [
            label != "total" or (is_also_a_name(str(words)) and day != "") for label, words, day in names
        ]
        table.keep(counts)
        labels = [label for label, is_counted in zip(labels, counts, strict=True) if is_counted]
        known = len(table.problems)
        figures, currencies = self.amounts.read([label in (None, "total") for label in labels])
        columns = list(
            zip(
                table.rows,
                *table.dates("date", as_written=True),
                figures,
                currencies,
                table.column("account", lambda cell: values.bank_account(cells.text(cell))),
                labels,
                table.texts("reference", cells.text),
                table.texts("description", cells.text),
                table.cells("type"),
                table.column("payout", cells.text),
                strict=True,
            )
        )
        bad_rows = {problem.row for problem in table.problems[known:]}
        for row, day, found, currency, number, label, references, words, kind, payout in columns:
            if row in bad_rows:
                continue
            account = self._account(row, number or "", currency, is_entry=not label)
            reference, description = values.reference(*references), values.description(*words)
            if label == "total" and account.adds_up_to(found.amount):
                continue
            if label and day and is_also_a_name(description) and (found.amount or 0) < 0:
                label = None
            if found.amount is None and found.balance is not None:  # its column says that it is a balance
                label = label or label_of(f"{reference} {description} balance")
            if label not in (None, "total"):
                if (balance := found.amount if found.balance is None else found.balance) is not None:
                    account.running.add_balance(
                        row, day, balance, label if label in ("opening", "closing") else ""
                    )
                continue
            if found.amount is None or not day:
                table.refuse(
                    row, self._amount_column if found.amount is None else "date", Message("it is empty")
                )
                continue
            entry = Entry(
                row,
                day,
                found.amount,
                reference,
                description,
                found.fee,
                "",
                values.reference(payout) if payout else "",
            )
            self._add(account, entry, found, kind)

    @property
    def _amount_column(self) -> str:
        return next(name for name in ("amount", "money_in", "net") if name in self.table.headings)

    def _account(self, row: int, number: str, currency: str | None, is_entry: bool) -> _Account:
        if not is_entry and not (number or currency) and len(self.accounts) == 1:
            return next(iter(self.accounts.values()))
        if (number, currency) not in self.accounts:
            # A balance above the entries often names neither.
            above = self.accounts.get(("", None))
            is_above = above and len(self.accounts) == 1 and not above.running.has_entries
            self.accounts[number, currency] = (
                self.accounts.pop(("", None)) if is_above else _Account(self.reading, row)
            )
        return self.accounts[number, currency]

    def _add(self, account: _Account, entry: Entry, found: Figures, kind: Cell) -> None:
        self.tally.add(entry, kind)
        if entry.amount > 0:
            account.money_in += entry.amount
        else:
            account.money_out -= entry.amount
        if self.is_settlement and (meaning := self.types.get(kind)) in ("fee", "payout"):
            reference = entry.reference or (entry.payout if meaning == "payout" else "")
            entry = entry._replace(kind=meaning, reference=reference)
        account.running.add_entry(entry.row, entry.day, entry.amount - entry.fee, found.balance)
        account.lines.append(entry)

    @property
    def has_breaks(self) -> bool:
        return any(account.running.ends().breaks for account in self.accounts.values())

    @property
    def unproved_rows(self) -> set[int] | None:
        """The entries that come before the first running balance; None unless it proves all the others."""
        found = [account.running.unproved_rows() for account in self.accounts.values()]
        return None if None in found or not found else {row for rows in found for row in rows or ()}

    @property
    def is_directed(self) -> bool:
        """Whether something other than a minus sign says which way the money went."""
        has_marks = bool(self.amounts.signs.by_side.keys() - {None}) or "direction" in self.table.headings
        return has_marks or self.amounts.has_sides or self.convention.is_signed_by_type

    @property
    def is_signed(self) -> bool:
        return self.amounts.signs.has_negative or self.is_directed

    def other_signing(self) -> Convention:
        """How the amounts are signed, where it is not by a minus sign."""
        signs = self.amounts.signs
        if signs.by_side.keys() == {"CR", None} and not signs.has_negative:
            return Convention(is_unmarked_out=True)
        if self.is_signed or self.is_settlement or self.table.layout.invert:
            return self.convention
        meanings = set(map(self.amounts.directions.get, self.tally.positive_types))
        is_plain = meanings <= {"in"} or (self.unproved_rows is not None and "out" not in meanings)
        return Convention(is_signed_by_type=not is_plain)

    def other_conventions(self) -> list[Convention]:
        """What may mend a running balance that breaks."""
        factors = (0, -1) if self.amounts.signs.fees else ()
        found = [self.convention._replace(fee_factor=factor) for factor in factors]
        if self.table.has_left_rows_out and "skip" not in self.table.options.answers.words.values():
            found.append(self.convention._replace(counts_rows_with_balance=True))
        return found

    def _holds(self, column: UnknownColumn) -> Content | None:
        """A running balance shows that a column changes no amount, if it does so on rows that have something in it."""
        held = column.holds(self.is_signed or self.is_settlement)
        if held is Content.NUMBERS and {"amount", "fee", "net"} <= self.table.headings.keys():
            return None
        if (unproved := self.unproved_rows) is None or not set(column.rows) - unproved:
            return held
        return (
            held
            if held is Content.WORDS and unproved and len(column.counts) > 1 and not self.is_signed
            else None
        )

    def _refuse_partly_filled(self) -> None:
        table, accounts = self.table, self.accounts
        cause = Message("it is empty; give it on every row or on none")
        unnumbered = [account.first_row for (number, _), account in accounts.items() if not number]
        if 0 < len(unnumbered) < len(accounts):
            remedy = Remedy(
                "or give --ignore {heading} if it is the other party's",
                desk="if it is the other party's, say under “Its columns” that it does not matter",
            )
            heading = as_typed(table.headings["account"])
            table.refuse(
                min(unnumbered), "account", Message("{cause}", cause=cause, heading=heading, remedy=remedy)
            )
        without_currency = [account.first_row for (_, currency), account in accounts.items() if not currency]
        if 0 < len(without_currency) < len(accounts):
            table.refuse(min(without_currency), "currency", cause)

    def finish(self) -> list[Statement]:
        table = self.table
        self.amounts.ask_about_signs(is_proved=self.unproved_rows is not None)
        if not (self.is_directed or self.is_settlement):
            self.tally.ask(table, self.amounts.directions, is_proved=self.unproved_rows is not None)
        if self.is_settlement and not self.is_signed:
            for kind, row in self.tally.positive_types.items():
                if self.types.get(kind) == "out":
                    table.problems.append(Problem(row, table.headings["type"], values.UNSIGNED_TYPE))
                    break
        self._refuse_partly_filled()
        table.ask(self._holds)
        table.check()
        for (number, currency), account in self.accounts.items():
            account.lines.backwards = account.running.newest_first
            opening, closing, breaks = account.running.ends()
            last_day = account.running.last_day
            self.reading.add(
                Statement(account.lines, currency, opening, closing, last_day, number, breaks=breaks)
            )
        return self.reading.finish(Message("it has no row that counts"))
