"""A statement row's amount and fee, from whichever columns its table has."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import repeat
from typing import NamedTuple

from finance_assets.intake import cells
from finance_assets.intake.headers import unreadable
from finance_assets.intake.statements import values
from finance_assets.intake.table import Amount, Table
from finance_assets.intake.unknown import as_typed
from finance_assets.intake.words import DIRECTIONS, Vocabulary

NAMES = ("amount", "money_in", "money_out", "fee", "net", "balance")
ZERO = Decimal(0)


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

    def __init__(self, table: Table, convention: Convention) -> None:
        self.table, self.convention, self.signs = table, convention, Signs()
        self.has_sides = "money_in" in table.headings or "money_out" in table.headings
        self.sign = -1 if table.layout.invert else 1
        self.is_out_settled = table.header.settles_signs("money_out")
        self.directions = Vocabulary(DIRECTIONS, table.seen)
        if self.has_sides and "amount" in table.headings:
            both = " and ".join(
                cells.show(table.headings[name]) for name in NAMES[:3] if name in table.headings
            )
            raise unreadable(table.path, f"{both} each give the amount; give --ignore for those that do not")
        needed = (
            ["money_in", "money_out"] if self.has_sides else [] if "net" in table.headings else ["amount"]
        )
        if missing := [name for name in needed if name not in table.headings]:
            raise unreadable(table.path, table.header.lacks(*missing), table.header.row)

    def read(self, is_entry: list[bool]) -> tuple[list[Figures], list[str | None]]:
        """The figures and the currencies of the rows at hand. A row that gives a balance says nothing of signs."""
        table = self.table
        columns = [
            list(map(self._exact, table.rows, column, repeat(name))) if name in table.headings else column
            for name, column in zip(NAMES, table.amounts(*NAMES), strict=True)
        ]
        amounts, money_in, money_out, fees, nets, balances = columns
        if self.has_sides:
            signed = list(map(self._netted, table.rows, money_in, money_out, is_entry))
        else:
            signed = list(map(self._signed, table.rows, amounts, self._directions(is_entry), is_entry))
        return list(map(self._figures, table.rows, signed, fees, nets, balances)), table.currencies(
            *filter(any, columns)
        )

    def _directions(self, is_entry: list[bool]) -> list[str | None]:
        """Empty where the amount has its own sign, and None where its word is missing or not known."""
        name = "type" if self.convention.is_signed_by_type else "direction"
        if name not in self.table.headings:
            return [""] * len(is_entry)
        self.table.empty(name, [not each for each in is_entry])
        return self.table.words(name, self.directions)

    def _exact(self, row: int, amount: Amount | None, name: str) -> Amount | None:
        if not amount:
            return None
        try:
            if amount.side and name not in ("amount", "balance"):
                raise ValueError(f"is marked {amount.side}, in a column that has its own direction")
            number = values.exact(amount.number)
            return amount if number is amount.number else amount._replace(number=number)
        except ValueError as error:
            self.table.refuse(row, name, f"{cells.show(amount.number)} {error}")
            return None

    def _signed(
        self, row: int, amount: Amount | None, direction: str | None, is_entry: bool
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
        except ValueError as error:
            heading = self.table.headings.get("direction")
            way = (
                f"; if these are a card's signs, give --invert --ignore {as_typed(heading)}"
                if heading
                else ""
            )
            self.table.refuse(row, "amount", f"{error}{way}")
        if direction is None and is_entry and not self.table.problems:
            self.table.refuse(
                row, "type" if self.convention.is_signed_by_type else "direction", "it is empty"
            )
        return -number if self.convention.is_unmarked_out and is_entry else number

    def _netted(
        self, row: int, money_in: Amount | None, money_out: Amount | None, is_entry: bool
    ) -> Decimal | None:
        if not (money_out and money_out.number):
            return found.number if (found := money_in or money_out) else None
        if money_in and money_in.number:
            self.table.refuse(
                row, "money_out", f"{money_in.number} in and {money_out.number} out need a row each"
            )
        if self.is_out_settled or not is_entry:
            return -money_out.number
        if len(rows := self.signs.outgoing.setdefault(money_out.number < 0, [])) < 2:
            rows.append(row)
        return -abs(money_out.number)

    def _figures(
        self, row: int, gross: Decimal | None, fee: Amount | None, net: Amount | None, balance: Amount | None
    ) -> Figures:
        cost = fee.number if fee else ZERO
        if not net:
            if cost:
                self.signs.fees.setdefault(cost < 0, row)
            cost *= self.convention.fee_factor
        elif gross is None or (not gross and not cost):  # a fee or a payout has no gross
            gross = net.number + cost * self.sign
        elif "fee" in self.table.headings and abs(gross - net.number) != abs(cost):
            self.table.refuse(row, "net", f"{net.number} is not {gross} less a fee of {abs(cost)}")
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
            table.refuse(signs.by_side[None], "amount", "it is marked neither CR nor DR, as others are")
        if (negative := signs.outgoing.get(True)) and (
            False in signs.outgoing or not (negative[1:] or is_proved)
        ):
            table.refuse(negative[0], "money_out", self._either_way("money_out", "a refund", "money out"))
        if True in signs.fees and not (is_proved or table.header.settles_signs("fee")):
            table.refuse(signs.fees[True], "fee", self._either_way("fee", "a fee given back", "a cost"))

    def _either_way(self, name: str, as_written: str, turned: str) -> str:
        heading = self.table.headings[name]
        return (
            f"it is negative; give --column {as_typed(self.table.header.as_written(name))} if that means {as_written}, "
            f"or --column {as_typed(f'{name}=-{heading}')} if it means {turned}"
        )
