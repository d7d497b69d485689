from datetime import date
from decimal import Decimal

import pytest

from finance_assets.core.records import Rate
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.rates import read_rates

AUTO = ReadOptions()
HEADER = "currency,quote,rate,valid_from,valid_to,source"
DAY = date(2023, 6, 5)
TRM = Rate("USD", "COP", Decimal("4100.5"), DAY, row=2)


def test_a_repeated_rate_is_read_once(file):
    path = file(f"{HEADER}\nJPY,COP,29.125,2023-06-05,,desk\n" + "usd,cop,4100.5,2023-06-05,,\n" * 2)
    assert read_rates(path, AUTO) == [
        Rate("JPY", "COP", Decimal("29.125"), DAY, None, "desk", 2),
        TRM._replace(row=4),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "VALOR,UNIDAD,VIGENCIADESDE,VIGENCIAHASTA\n4100.50,COP,05/06/2023,06/06/2023",
        'valor,vigenciadesde,vigenciahasta\n"4100.5",2023-06-05T00:00:00.000,2023-06-06T00:00:00.000',
    ],
)
def test_the_open_data_trm_needs_no_options(file, text):
    assert read_rates(file(text), AUTO) == [TRM._replace(valid_to=date(2023, 6, 6))]


@pytest.mark.parametrize(
    "text",
    [
        '"Periodo(MMM DD, AAAA)";Tasa Representativa del Mercado (TRM)\n2023/06/05;4100,5',
        'Fecha(dd/mm/aaaa),Tasa de cambio representativa del mercado (TRM)\n05/06/2023,"4100,5"',
    ],
)
def test_the_central_banks_trm_needs_the_pair(file, problems, text):
    assert read_rates(file(text), AUTO, "usd", "COP") == [TRM]
    assert "--currency" in problems(read_rates, file(text), AUTO)[0]


def test_the_ecbs_table_prices_the_euro(file):
    path = file("Date,USD,CYP,CZK,\n2023-06-05,1.07,N/A,23.575,")
    assert read_rates(path, AUTO) == [
        Rate("EUR", "CZK", Decimal("23.575"), DAY, row=2),
        Rate("EUR", "USD", Decimal("1.07"), DAY, row=2),
    ]
    assert [rate.quote for rate in read_rates(path, AUTO, quote="USD")] == ["USD"]


def test_a_table_of_local_prices_is_not_taken_for_the_ecbs(file, problems):
    assert "--currency" in problems(read_rates, file("Date,USD,GBP\n2023-06-05,4100,5100"), AUTO)[0]


def test_an_option_may_not_contradict_the_file(file, problems):
    path = file(f"{HEADER}\nEUR,COP,4400,2023-06-05,,")
    assert (
        "contradicts the USD that was given; leave out --currency USD"
        in problems(read_rates, path, AUTO, "USD")[0]
    )


def test_impossible_and_conflicting_rates_are_refused(file, problems):
    rows = [
        "USD,COP,4100,2023-06-01,2023-06-09,",
        "USD,COP,4200,2023-06-05,,",
        "USD,COP,4300,2023-06-05,,desk",
        "EUR,COP,0,2023-06-05,,",
        "GBP,COP,5100,2023-06-05,2023-06-04,",
    ]
    assert problems(read_rates, file("\n".join([HEADER, *rows])), AUTO) == [
        "row 3: USD/COP on 2023-06-05 is 4200 here and 4100 on row 2",
        "row 5, column rate: a rate must be above zero, not 0",
        "row 6, column valid_to: 2023-06-04 is before the first day, 2023-06-05",
    ]
