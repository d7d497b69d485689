"""A statement row's amount and fee, from whichever columns its table has."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import repeat
from typing import NamedTuple

from finance_assets.errors import Invalid
from finance_assets.intake import cells
from finance_assets.intake.amount_columns import WrittenAmount, read_amounts, read_currencies
from finance_assets.intake.cells import fault_of, said_of
from finance_assets.intake.headers import unreadable
from finance_assets.intake.statements import values
from finance_assets.intake.table import FileTable
from finance_assets.intake.unknown import as_typed
from finance_assets.intake.words import DIRECTIONS, Vocabulary
from finance_assets.messages import Message, Remedy

NAMES = ("amount", "money_in", "money_out", "fee", "net", "balance")
ZERO = Decimal(0)
REFUND_OR_OUT = Remedy(
    "give --column {as_written} if that means a refund, or --column {turned} if it means money out",
    desk="under “Its columns”, choose “with its signs as they are” if that means a refund, "
    "or “written as a negative” if it means money out",
)
GIVEN_BACK_OR_COST = Remedy(
    "give --column {as_written} if that means a fee given back, or --column {turned} if it means a cost",
    desk="under “Its columns”, choose “with its signs as they are” if that means a fee given back, "
    "or “written as a negative” if it means a cost",
)


class Convention(NamedTuple):
    """What one row cannot show, and the whole file or its running balance does."""

    # No amount has a sign, and the column `type` gives it.
    is_signed_by_type: bool = False
    # Only credits are marked, as on a card's statement.
    is_unmarked_out: bool = False
    # 1 where a fee is taken besides the amount, -1 where it is also written as a negative, and 0 where it is in it.
    fee_factor: int = 1
    # The bank has moved the balance for rows that it calls pending.
    counts_rows_with_balance: bool = False


class Figures(NamedTuple):
    amount: Decimal | None
    fee: Decimal
    balance: Decimal | None


@dataclass
class Signs:
    """How the entries so far were signed. Each holds the first rows of its kind."""

    has_negative: bool = False
    by_side: dict[str | None, int] = field(default_factory=dict)
    # Money out with a minus sign (True) and without, and likewise fees.
    outgoing: dict[bool, list[int]] = field(default_factory=dict)
    fees: dict[bool, int] = field(default_factory=dict)


class Amounts:
    """One pass over a table. Money in is positive, and a fee is a cost."""

    def __init__(self, table: FileTable, convention: Convention) -> None:
        self.table, self.convention, self.signs = table, convention, Signs()
        self.has_sides = "money_in" in table.headings or "money_out" in table.headings
        self.sign = -1 if table.layout.invert else 1
        self.is_out_settled = table.header.settles_signs("money_out")
        self.directions = Vocabulary(DIRECTIONS, table.seen)
        if self.has_sides and "amount" in table.headings:
            given = [
                cells.show(table.headings[name])
                for name in ("amount", "money_in", "money_out")
                if name in table.headings
            ]
            cause = Message(
                "{headings} and {last} each give the amount",
                headings=given[:-1],
                last=given[-1],
                remedy=Remedy(
                    "give --ignore for those that do not",
                    desk="under “Its columns”, say which of them does not matter",
                ),
            )
            raise unreadable(table.path, cause)
        if self.has_sides:
            needed = ["money_in", "money_out"]
        elif "net" in table.headings:
            needed = []
        else:
            needed = ["amount"]
        if missing := [name for name in needed if name not in table.headings]:
            raise unreadable(table.path, table.header.lacks(*missing), table.header.row)

    def read(self, is_entry: list[bool]) -> tuple[list[Figures], list[str | None]]:
        """The figures and the currencies of the rows at hand. A row that gives a balance says nothing of signs."""
        table = self.table
        columns = [
            list(map(self._exact, table.rows, column, repeat(name))) if name in table.headings else column
            for name, column in zip(NAMES, read_amounts(table, *NAMES), strict=True)
        ]
        amounts, money_in, money_out, fees, nets, balances = columns
        if self.has_sides:
            signed = list(map(self._netted, table.rows, money_in, money_out, is_entry))
        else:
            signed = list(map(self._signed, table.rows, amounts, self._directions(is_entry), is_entry))
        figures = list(map(self._figures, table.rows, signed, fees, nets, balances))
        return figures, read_currencies(table, *filter(any, columns))

    def _directions(self, is_entry: list[bool]) -> list[str | None]:
        """Empty where the amount has its own sign, and None where its word is missing or not known."""
        name = "type" if self.convention.is_signed_by_type else "direction"
        if name not in self.table.headings:
            return [""] * len(is_entry)
        self.table.empty(name, [not each for each in is_entry])
        return self.table.words(name, self.directions)

    def _exact(self, row: int, amount: WrittenAmount | None, name: str) -> WrittenAmount | None:
        if not amount:
            return None
        try:
            if amount.side and name not in ("amount", "balance"):
                raise Invalid("is marked {side}, in a column that has its own direction", side=amount.side)
            number = values.exact(amount.number)
            return amount if number is amount.number else amount._replace(number=number)
        except ValueError as error:
            self.table.refuse(row, name, said_of(amount.number, fault_of(error)))
            return None

    def _signed(
        self, row: int, amount: WrittenAmount | None, direction: str | None, is_entry: bool
    ) -> Decimal | None:
        if not amount or not amount.number:
            return amount.number if amount else None
        number = amount.number
        if is_entry:
            self.signs.by_side.setdefault(amount.side, row)
            self.signs.has_negative |= number < 0
        try:
            if amount.side or direction:
                return values.directed(number, amount.side == "CR" if amount.side else direction == "in")
        except ValueError:
            self.table.refuse(row, "amount", self._negative_credit())
        if direction is None and is_entry and not self.table.problems:
            self.table.refuse(
                row, "type" if self.convention.is_signed_by_type else "direction", Message("it is empty")
            )
        return -number if self.convention.is_unmarked_out and is_entry else number

    def _negative_credit(self) -> Message:
        if not (heading := self.table.headings.get("direction")):
            return values.NEGATIVE_CREDIT
        remedy = Remedy(
            "if these are a card's signs, give --invert --ignore {heading}",
            desk="if these are a card's signs, tick “The signs are the other way” under “Its columns”, "
            "and say that {heading} does not matter",
        )
        return Message("{cause}", cause=values.NEGATIVE_CREDIT, heading=as_typed(heading), remedy=remedy)

    def _netted(
        self, row: int, money_in: WrittenAmount | None, money_out: WrittenAmount | None, is_entry: bool
    ) -> Decimal | None:
        if not (money_out and money_out.number):
            found = money_in or money_out
            return found.number if found else None
        if money_in and money_in.number:
            self.table.refuse(
                row,
                "money_out",
                Message(
                    "{money_in:f} in and {money_out:f} out need a row each",
                    money_in=money_in.number,
                    money_out=money_out.number,
                ),
            )
        if self.is_out_settled or not is_entry:
            return -money_out.number
        rows = self.signs.outgoing.setdefault(money_out.number < 0, [])
        if len(rows) < 2:
            rows.append(row)
        return -abs(money_out.number)

    def _figures(
        self,
        row: int,
        gross: Decimal | None,
        fee: WrittenAmount | None,
        net: WrittenAmount | None,
        balance: WrittenAmount | None,
    ) -> Figures:
        cost = fee.number if fee else ZERO
        if not net:
            if cost:
                self.signs.fees.setdefault(cost < 0, row)
            cost *= self.convention.fee_factor
        elif gross is None or (not gross and not cost):  # a fee or a payout has no gross
            gross = net.number + cost * self.sign
        elif "fee" in self.table.headings and abs(gross - net.number) != abs(cost):
            self.table.refuse(
                row,
                "net",
                Message(
                    "{net:f} is not {gross:f} less a fee of {fee:f}",
                    net=net.number,
                    gross=gross,
                    fee=abs(cost),
                ),
            )
        else:
            cost = (gross - net.number) * self.sign
        if gross is None and cost:
            gross = ZERO
        stated = balance and (-abs(balance.number) if balance.side == "DR" else balance.number * self.sign)
        return Figures(gross and gross * self.sign, cost, stated)

    def ask_about_signs(self, is_proved: bool) -> None:
        """Where the file does not show how it is signed, and no running balance does."""
        table, signs = self.table, self.signs
        if signs.by_side.keys() == {"CR", "DR", None}:
            table.refuse(
                signs.by_side[None], "amount", Message("it is marked neither CR nor DR, as others are")
            )
        negative = signs.outgoing.get(True, [])
        # Several minus signs, on all the money out, are the bank's way of writing it. A lone one may be a refund.
        is_the_banks_way = False not in signs.outgoing and (len(negative) > 1 or is_proved)
        if negative and not is_the_banks_way:
            table.refuse(negative[0], "money_out", self._either_way("money_out", REFUND_OR_OUT))
        if True in signs.fees and not (is_proved or table.header.settles_signs("fee")):
            table.refuse(signs.fees[True], "fee", self._either_way("fee", GIVEN_BACK_OR_COST))

    def _either_way(self, name: str, remedy: Remedy) -> Message:
        as_written = as_typed(self.table.header.as_written(name))
        turned = as_typed(f"{name}=-{self.table.headings[name]}")
        return Message("it is negative", as_written=as_written, turned=turned, remedy=remedy)
