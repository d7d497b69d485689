"""Money is integer minor units. Conversion is exact and rounds once, half away from zero."""

from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from typing import Annotated

from finance_assets.errors import Invalid

LARGEST_MINOR = 10**18


class HeldIn(Enum):
    OWN_CURRENCY = auto()
    FUNCTIONAL_CURRENCY = auto()


# The types of a record's amounts, by which `Books.readable` shows them in major units. An `Amount` is in the record's
# own `currency`, or the entity's if it has none. A `FunctionalAmount` is in the entity's, which its heading names.
Amount = Annotated[int, HeldIn.OWN_CURRENCY]
FunctionalAmount = Annotated[int, HeldIn.FUNCTIONAL_CURRENCY]


def major(minor: int | Decimal, minor_units: int) -> Decimal:
    # Built from text: arithmetic on a Decimal rounds past 28 digits.
    return Decimal(f"{int(minor)}e-{minor_units}")


def minor(amount: Decimal, minor_units: int) -> int:
    numerator, denominator = amount.as_integer_ratio()
    exact, rest = divmod(numerator * 10**minor_units, denominator)
    if rest:
        raise Invalid(
            "{amount} has more than the currency's {places} decimals",
            amount=f"{abs(amount):f}",
            places=minor_units,
        )
    return bounded(exact)


def bounded(amount_minor: int) -> int:
    if abs(amount_minor) > LARGEST_MINOR:
        raise Invalid("an amount is at most 10^18 minor units")
    return amount_minor


def minor_rate(rate: Fraction, from_units: int, to_units: int) -> Fraction:
    """A rate between major units, as one between minor units."""
    return rate * Fraction(10) ** (to_units - from_units)


def convert(amount_minor: int, rate: Fraction) -> int:
    rounded = (2 * abs(amount_minor) * rate.numerator + rate.denominator) // (2 * rate.denominator)
    return rounded if amount_minor >= 0 else -rounded
