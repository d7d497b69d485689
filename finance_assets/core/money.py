"""Money is integer minor units. Conversion is exact and rounds once, half away from zero."""

from decimal import Decimal
from fractions import Fraction

LARGEST_MINOR = 10**18


def major(minor: int | Decimal, minor_units: int) -> Decimal:
    # Built from text: arithmetic on a Decimal rounds past 28 digits.
    return Decimal(f"{int(minor)}e-{minor_units}")


def minor(amount: Decimal, minor_units: int) -> int:
    numerator, denominator = amount.as_integer_ratio()
    exact, rest = divmod(numerator * 10**minor_units, denominator)
    if rest:
        raise ValueError(f"{abs(amount):f} has more than the currency's {minor_units} decimals")
    return bounded(exact)


def bounded(amount_minor: int) -> int:
    if abs(amount_minor) > LARGEST_MINOR:
        raise ValueError("an amount is at most 10^18 minor units")
    return amount_minor


def minor_rate(rate: Fraction, from_units: int, to_units: int) -> Fraction:
    """A rate between major units, as one between minor units."""
    return rate * Fraction(10) ** (to_units - from_units)


def convert(amount_minor: int, rate: Fraction) -> int:
    rounded = (2 * abs(amount_minor) * rate.numerator + rate.denominator) // (2 * rate.denominator)
    return rounded if amount_minor >= 0 else -rounded
