"""Notices a statement whose signs may be the other way: a card's shows purchases as positive."""

import re

from finance_assets.intake.cells import Cell, show
from finance_assets.intake.headers import Header
from finance_assets.intake.statements.reading import Entry
from finance_assets.intake.table import FileTable
from finance_assets.intake.unknown import as_typed
from finance_assets.intake.words import Vocabulary
from finance_assets.messages import Message, Remedy

MOST_TYPES = 1_000
WORDED_ROWS = 1_000
_OF_A_CARD = re.compile(
    r"\b(card|tarjeta|cart[aã]o|carte\b|(kredit)?karten?|merchant( name)?$|purchase|compra\b)", re.IGNORECASE
)
# How an issuer describes what its holder paid.
_THANKS = re.compile(
    r"payment\W+(received\W+)?thank|gracias por su pago|su pago\W+gracias|pagamento recebido", re.IGNORECASE
)


# A bank's statement names who was paid. A card's says only that a payment came.
_BARE_PAYMENT = re.compile(
    r"((online|mobile|internet|automatic|auto|electronic|direct debit|ach|su)\W*)*"
    r"(payment|autopay|pago|abono|pagamento|paiement|zahlung)"
    r"(\W+(received|recibido|recebido|re[cç]u|erhalten|pse|en l[ií]nea|autom[aá]tico|de fatura|payment))*[\W\d]*",
    re.IGNORECASE,
)
_REFUND = re.compile(
    r"\b(refund|return|reversal|cash ?back|credit\b|reembolso|devoluci|revers[oi]|estorno|gutschrift)",
    re.IGNORECASE,
)
# Where a card is used: kinds of shop, and the merchants that are on most cards' statements.
_PURCHASE = re.compile(
    r"\b(purchases?|compras?|restaurante?s?|caf[eé]|coffee|pizza|pizzer[ií]a|bakery|panader[ií]a|lunch|dinner|"
    r"taxi|parking|parqueadero|peaje|fuel|petrol|gasolina|hotel|airlines?|airways|aerol[ií]neas?|"
    r"supermarket|supermercado|grocery|groceries|pharmacy|farmacia|droguer[ií]a|"
    r"uber|lyft|cabify|rappi|doordash|airbnb|amazon|amzn|netflix|spotify|starbucks|mcdonald'?s|walmart|costco)\b",
    re.IGNORECASE,
)
# Money that a business takes in, even from a restaurant or through a marketplace.
_RECEIPT = re.compile(
    r"\b(customer|client|invoice|factura|order\b|orden\b|pedido|sales?\b|ventas?\b|payout|settlement|deposit|"
    r"dep[oó]sito|consignaci|transfer|recaudo|receipt|received|recibid|recebid|from\b|abono|pago de)",
    re.IGNORECASE,
)


_SAY_THE_SIGNS = Remedy(
    "give --invert if a positive amount is money out, as on a card's statement, "
    "or --column {as_written} if it is money in",
    desk="under “Its columns”, tick “The signs are the other way” if a positive amount is money out, "
    "as on a card's statement, or choose the amount “with its signs as they are”",
)


class _Wordings:
    """What the first entries of each sign say that they are."""

    def __init__(self) -> None:
        self.positive = self.purchases = self.receipts = 0
        self.negative = self.bare_payments = self.other_debits = 0

    def add(self, entry: Entry) -> None:
        words = entry.description
        if entry.amount > 0 and self.positive < WORDED_ROWS:
            self.positive += 1
            if _RECEIPT.search(words) or _REFUND.search(words):
                self.receipts += 1
            elif _PURCHASE.search(words):
                self.purchases += 1
        elif entry.amount < 0 and self.negative < WORDED_ROWS:
            self.negative += 1
            if _BARE_PAYMENT.fullmatch(words):
                self.bare_payments += 1
            elif not _REFUND.search(words):
                self.other_debits += 1

    @property
    def reads_as_purchases(self) -> bool:
        """A quarter is enough, since no list of words knows most shops."""
        return 4 * self.purchases >= self.positive and self.purchases > max(self.receipts, self.other_debits)

    @property
    def reads_as_a_card_paid_off(self) -> bool:
        """Refunds alone show nothing: a gateway's file has those too."""
        has_only_credits = self.bare_payments > 0 and not self.other_debits
        return has_only_credits and self.positive >= 3 * self.negative and 4 * self.receipts < self.positive


class Tally:
    """Which entries were read as money in, and which as money out."""

    def __init__(self) -> None:
        self.receipts = self.payments = 0
        # Each type of an entry, with its first row.
        self.positive_types: dict[Cell, int] = {}
        self._negative_types: dict[Cell, int] = {}
        self._thanked_row: int | None = None
        self._wordings = _Wordings()

    def add(self, entry: Entry, kind: Cell) -> None:
        self._wordings.add(entry)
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

    def ask(self, table: FileTable, directions: Vocabulary, is_proved: bool) -> None:
        """For amounts that only a minus sign directs."""
        header, layout = table.header, table.layout
        if header.options.answers.invert or header.options.layout or layout.is_saved:
            return
        if layout.invert and self.receipts > self.payments:
            cause = Message(
                "the layout {layout} would turn most amounts into money in",
                layout=layout.name,
                remedy=Remedy(
                    "give --layout {layout} if so, or --layout none",
                    desk="under “Where the file does not say”, choose that layout if so, or “No layout”",
                ),
            )
            table.refuse(None, "amount", cause)
        is_open = not layout.name and not header.settles_signs("amount")
        if is_open and (doubt := self._doubt(header, directions, is_proved)):
            as_written = as_typed(header.as_written("amount"))
            table.refuse(
                None, "amount", Message("{doubt}", doubt=doubt, as_written=as_written, remedy=_SAY_THE_SIGNS)
            )

    def _doubt(self, header: Header, directions: Vocabulary, is_proved: bool) -> Message | None:
        is_mostly_in = self.receipts > self.payments
        if self._thanked_row and is_mostly_in:
            return Message("row {row} is a payment to a card, and is negative", row=self._thanked_row)
        if header.options.is_liability and is_mostly_in:
            return Message("it is mostly positive, and the account is a liability")
        # A card's balance rises with its purchases, so it does not clear these. Fees mark a gateway's sales.
        if is_mostly_in and "fee" not in header.sources:
            if self._wordings.reads_as_purchases:
                return Message("it is positive on rows that read as purchases")
            if self._wordings.reads_as_a_card_paid_off:
                return Message("it is negative only on rows that read as a card's payments and refunds")
        if is_proved:
            return None
        only_positive = [kind for kind in self.positive_types if kind not in self._negative_types]
        if outgoing := [kind for kind in only_positive if directions.get(kind) == "out"]:
            return Message("it is positive wherever the type is {type}", type=show(outgoing[0]))
        hints = [each for each in (*header.headings, *only_positive) if _OF_A_CARD.search(str(each))]
        if hints and is_mostly_in:
            return Message("it is mostly positive, beside {hint}", hint=show(hints[0]))
        return None
