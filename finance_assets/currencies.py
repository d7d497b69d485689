"""Each currency's number of decimals."""

from functools import cache


@cache
def minor_units() -> dict[str, int]:
    """ISO 4217 as it stands, plus the withdrawn currencies that older books and rate tables use."""
    from babel.core import get_global
    from babel.numbers import get_currency_precision
    from iso4217 import Currency

    withdrawn = {
        code: get_currency_precision(code)
        for history in get_global("territory_currencies").values()
        for code, _, ended, is_tender in history
        if ended and is_tender
    }
    return withdrawn | {each.code: each.exponent for each in Currency if each.exponent is not None}
