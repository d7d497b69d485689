"""Where lines come from. This is the only list of them: sections, seals, SQL and assets all follow from it."""

from dataclasses import dataclass
from enum import Enum, auto

from finance_assets.messages import translatable


class Treatment(Enum):
    """How statements read a source's lines."""

    # Debits and credits of their month.
    MOVEMENT = auto()
    # Left out, unless a report is asked for after closing.
    CLOSING = auto()
    # The balances that a year starts with.
    OPENING = auto()


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    # The close drafts its vouchers, by the rules in the module of the same name in `close/kinds/`.
    is_generated: bool = True
    treatment: Treatment = Treatment.MOVEMENT
    # False where it changes only what a balance is worth in the entity's currency, which no bank sees.
    moves_money: bool = True


_declared: list[Source] = []


def _in_order(source: Source) -> Source:
    _declared.append(source)
    return source


# In the order of a close: each voucher is computed from the lines of those above it.
OPERATION = _in_order(Source("OPERATION", translatable("payment"), is_generated=False))
ADJUSTMENT = _in_order(Source("ADJUSTMENT", translatable("voucher"), is_generated=False))
SCHEDULED = _in_order(Source("SCHEDULED", translatable("scheduled voucher")))
FX = _in_order(Source("FX", translatable("FX voucher"), moves_money=False))
TAX = _in_order(Source("TAX", translatable("income tax voucher")))
CLOSING = _in_order(Source("CLOSING", translatable("closing voucher"), treatment=Treatment.CLOSING))
OPENING = _in_order(Source("OPENING", translatable("opening voucher"), treatment=Treatment.OPENING))

SOURCES = tuple(_declared)
# Dated in the month whose close seals them. Opening lines are dated in the next.
OF_THE_MONTH = tuple(source for source in SOURCES if source.treatment is not Treatment.OPENING)


def named(name: str) -> Source:
    return next(source for source in SOURCES if source.name == name)


def treated_as(treatment: Treatment) -> list[str]:
    return [source.name for source in SOURCES if source.treatment is treatment]


def after(source: Source) -> tuple[Source, ...]:
    return SOURCES[SOURCES.index(source) + 1 :]


# The lists that statements in `sql/` name.
PARAMS = {
    "entered_sources": [source.name for source in SOURCES if not source.is_generated],
    "movement_sources": treated_as(Treatment.MOVEMENT),
    "closing_sources": treated_as(Treatment.CLOSING),
    "bank_sources": [
        source.name for source in SOURCES if source.treatment is Treatment.MOVEMENT and source.moves_money
    ],
}
