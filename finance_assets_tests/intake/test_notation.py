from datetime import date
from decimal import Decimal

import pytest

from finance_assets.intake.notation import Notation, date_readings, number_readings


def read(readings, *cells, chosen=None):
    notation = Notation(readings, "--option", chosen)
    notation.learn(cells)
    return notation.parse(cells[0])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("12.50", "12.50"),
        ("12,50", "12.50"),
        ("0,125", "0.125"),
        ("1234.567", "1234.567"),
        ("2.500.000", "2500000"),
        ("2,500.75", "2500.75"),
        ("2'500.000,75", "2500000.75"),
        ("2\u202f500,75", "2500.75"),
        ("(8.10)", "-8.10"),
        ("8.10-", "-8.10"),
        ("\u22128", "-8"),
        ("-$ 2.500,00", "-2500.00"),
        ("$ -", "0"),
        ("2.500E+03", "2500"),
        ("92233720368547758.07", "92233720368547758.07"),
    ],
)
def test_a_number_keeps_its_digits(written, value):
    assert str(read(number_readings, written)) == value


@pytest.mark.parametrize(
    "written",
    ["NaN", "inf", "1_000", "1.2.3", "12,34.5", "--4", "(4", ".", "$", "5 kg", "1.23457E+11", "9" * 40],
)
def test_what_is_not_surely_a_number_is_refused(written):
    with pytest.raises(ValueError):
        read(number_readings, written)


def test_a_lone_mark_is_settled_by_another_value_or_the_option():
    assert read(number_readings, "2.500", "7,25") == 2500
    assert read(number_readings, "2.500", "7.25") == Decimal("2.5")
    assert read(number_readings, "2.500", chosen="comma") == 2500
    with pytest.raises(ValueError, match="ambiguous"):
        read(number_readings, "2.500", "7")


@pytest.mark.parametrize(
    "written",
    [
        *("2023-08-21", "2023/8/21", "20230821", "21/08/2023", "8/21/2023", "21.08.23", "21-ago-2023"),
        *("21 de agosto de 2023", "Aug 21, 2023", "2023-08-21T00:00:00.000", "21/08/2023 3:15 p. m."),
    ],
)
def test_a_date_is_read_however_it_is_spelt(written):
    assert read(date_readings, written) == date(2023, 8, 21)


@pytest.mark.parametrize("written", ["2023-02-30", "45159", "08/2023", "2023-08-21T23:00:00Z", "1/2/203"])
def test_what_is_not_surely_a_date_is_refused(written):
    with pytest.raises(ValueError):
        read(date_readings, written)


def test_day_and_month_are_settled_by_another_value_or_the_option():
    assert read(date_readings, "05/06/2023", "20/06/2023") == date(2023, 6, 5)
    assert read(date_readings, "05/06/2023", "06/20/2023") == date(2023, 5, 6)
    assert read(date_readings, "05/06/2023", chosen="mdy") == date(2023, 5, 6)
    assert read(date_readings, "06/06/2023") == date(2023, 6, 6)
    with pytest.raises(ValueError, match="ambiguous"):
        read(date_readings, "05/06/2023", "2023-06-20")
