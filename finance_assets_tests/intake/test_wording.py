"""A refused file's problems, as the desk words them."""

import pytest

from finance_assets.desk.language import language_for
from finance_assets.errors import BadFile
from finance_assets_tests.intake.table_files import moved, table


@pytest.mark.parametrize(
    ("text", "english", "spanish"),
    [
        (
            "date,amount / 2026-03-02,soon",
            "'soon' is not a number",
            "'soon' no es un número",
        ),
        (
            "date,amount,tax / 2026-03-02,90,4",
            "it holds numbers, which could change a figure; say what it is under “Its columns”",
            "contiene números, que podrían cambiar una cifra; indique qué es en «Sus columnas»",
        ),
        (
            "date,amount,state / 2026-03-02,90,Varaus",
            "'Varaus' is not a word that is known here; say what it means under “Its columns”",
            "'Varaus' no es una palabra conocida aquí; indique qué significa en «Sus columnas»",
        ),
        (
            "date,gross,fee,net / 2026-03-02,5000.50,2,4700",
            "4,700 is not 5,000.50 less a fee of 2",
            "4.700 no es 5.000,50 menos una comisión de 2",
        ),
    ],
)
def test_a_problem_has_the_readers_words_and_figures_and_names_no_option(file, text, english, spanish):
    with pytest.raises(BadFile) as raised:
        moved(file(table(text)))
    cause = raised.value.problems[0].cause
    assert language_for("en-US", None)(cause) == english
    assert language_for("es-CO", None)(cause) == spanish
