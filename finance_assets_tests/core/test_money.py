from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_assets.core import money, periods
from finance_assets.core.entities import Entity, Month


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(-(10**18), 10**18), st.decimals("0.0001", "100000", places=4))
def test_conversion_rounds_once_half_away_from_zero(amount_minor, rate):
    with localcontext(prec=60):
        assert money.convert(amount_minor, Fraction(rate)) == (amount_minor * rate).quantize(1, ROUND_HALF_UP)


def test_minor_units_are_exact_in_both_directions():
    assert money.minor(Decimal("-12.30"), 2) == -1230
    assert f"{money.major(10**35 + 1, 2):f}" == "1" + "0" * 33 + ".01"
    with pytest.raises(ValueError, match=r"5\.001"):
        money.minor(Decimal("5.001"), 2)


@pytest.mark.parametrize(("period", "year_start"), [(202406, 202403), (202407, 202407), (202506, 202407)])
def test_a_fiscal_year_starts_after_its_last_month_or_with_the_books(period, year_start):
    entity = Entity("E", "E", "", "SEK", "UTC", "default", 202403, 6, "monthly", 3)
    assert Month(entity, period).year_start == year_start
    assert periods.shift(periods.shift(period, -19), 19) == period
