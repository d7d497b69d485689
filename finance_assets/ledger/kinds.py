"""The vouchers that a close generates, in the order in which it posts them."""

from finance_assets.ledger.revaluation import FX
from finance_assets.ledger.scheduled import SCHEDULED, TAX
from finance_assets.ledger.year_end import CLOSING, OPENING

KINDS = (SCHEDULED, FX, TAX, CLOSING, OPENING)
