"""Notices a statement whose signs may be the other way: a card's shows purchases as positive."""

import re

from finance_assets.intake.cells import Cell, show
from finance_assets.intake.headers import Header
from finance_assets.intake.statements.reading import Entry
from finance_assets.intake.table import Table
from finance_assets.intake.unknown import as_typed
from finance_assets.intake.words import Vocabulary

MOST_TYPES = 1_000
_OF_A_CARD = re.compile(
    r"\b(card|tarjeta|cart[aã]o|carte\b|(kredit)?karten?|merchant( name)?$|purchase|compra\b)", re.IGNORECASE
)
# How an issuer describes what its holder paid.
_THANKS = re.compile(
    r"payment\W+(received\W+)?thank|gracias por su pago|su pago\W+gracias|pagamento recebido", re.IGNORECASE
)


class Tally:
    """Which entries were read as money in, and which as money out."""

    def __init__(self) -> None:
        self.receipts = self.payments = 0
        # Each type of an entry, with its first row.
        self.positive_types: dict[Cell, int] = {}
        self._negative_types: dict[Cell, int] = {}
        self._thanked_row: int | None = None

    def add(self, entry: Entry, kind: Cell) -> None:
        if entry.amount > 0:
            self.receipts += 1
            types = self.positive_types
        else:
            self.payments += 1
            types = self._negative_types
            # A bank's statement may quote these words too, but it has more payments than a card's has credits.
            if self.payments <= MOST_TYPES and _THANKS.search(entry.description):
                self._thanked_row = self._thanked_row or entry.row
        if kind != "" and len(types) < MOST_TYPES:
            types.setdefault(kind, entry.row)

    def ask(self, table: Table, directions: Vocabulary, is_proved: bool) -> None:
        """For amounts that only a minus sign directs."""
        header, layout = table.header, table.layout
        if header.options.answers.invert or header.options.layout or layout.is_saved:
            return
        if layout.invert and self.receipts > self.payments:
            cause = f"the layout {layout.name} would turn most amounts into money in"
            table.refuse(None, "amount", f"{cause}; give --layout {layout.name} if so, or --layout none")
        is_open = not layout.name and not header.settles_signs("amount")
        if is_open and (doubt := self._doubt(header, directions, is_proved)):
            as_written = as_typed(header.as_written("amount"))
            table.refuse(
                None,
                "amount",
                f"{doubt}; give --invert if a positive amount is money out, as on a card's statement, "
                f"or --column {as_written} if it is money in",
            )

    def _doubt(self, header: Header, directions: Vocabulary, is_proved: bool) -> str | None:
        is_mostly_in = self.receipts > self.payments
        if self._thanked_row and is_mostly_in:
            return f"row {self._thanked_row} is a payment to a card, and is negative"
        if header.options.is_liability and is_mostly_in:
            return "it is mostly positive, and the account is a liability"
        if is_proved:
            return None
        only_positive = [kind for kind in self.positive_types if kind not in self._negative_types]
        if outgoing := [kind for kind in only_positive if directions.get(kind) == "out"]:
            return f"it is positive wherever the type is {show(outgoing[0])}"
        hints = [each for each in (*header.headings, *only_positive) if _OF_A_CARD.search(str(each))]
        return f"it is mostly positive, beside {show(hints[0])}" if hints and is_mostly_in else None
