"""The vouchers that a close generates, in the order in which it posts them."""

from finance_assets.close.revaluation import FX
from finance_assets.close.schedule_vouchers import SCHEDULED, TAX
from finance_assets.close.year_end import CLOSING, OPENING

KINDS = (SCHEDULED, FX, TAX, CLOSING, OPENING)
