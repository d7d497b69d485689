from datetime import date

import pytest

from finance_assets_tests.intake.statement_files import (
    DAY,
    MT940,
    figures,
    mt940,
    read,
)


@pytest.mark.parametrize(
    ("line", "day", "amount", "reference"),
    [
        ("241231RD7,NTRFNONREF", DAY, 7, ""),
        ("241231DR000000000000007,25NTRFA-1//B", DAY, -7.25, "A-1"),
        ("2501021231C7NTRFNONREF//B", DAY, 7, "B"),
        ("2412310102C7.25NTRFEREF//B\nmore", date(2025, 1, 2), 7.25, "B"),
        ("230230    CD7,S   A-1             Shop", date(2023, 2, 28), 7, "A-1"),
        ("241231CR\n7,N051A-REFERENCE-OF-OVER-16", DAY, 7, "A-REFERENCE-OF-OVER-16"),
    ],
)
def test_an_entry_gives_its_booking_day_signed_amount_and_reference(file, line, day, amount, reference):
    lines = read(file(mt940(f":61:{line}")))[0].lines
    assert (lines["day"], lines["amount"], lines["reference"]) == ([day], [amount], [reference])


@pytest.mark.parametrize(
    ("details", "reference", "description"),
    [
        (":86:166?00CREDIT?20EREF+E- \n1?21SVWZ+Rent?32Payer", "E-1", "Payer Rent"),
        (":86:/EREF/E-1//CNTP/NL00/BANK/Payer///REMI/USTD//Rent/", "E-1", "Payer Rent"),
        (":86:/EREF/E-1/NAME/Payer/REMI/STRD/CUR/42/", "42", "Payer 42"),
        (":86:/EREF/NOTPROVIDED/NAME/Payer", "A-1", "Payer"),
        (":86:Paid at 12\n:20:45\n:86:by card", "A-1", "Paid at 12 :20:45 by card"),
        (":NS:01Rent\n15Payer", "A-1", "Rent Payer"),
        (":86:" + "long words\n" * 60, "A-1", ("long words " * 60)[:499]),
    ],
)
def test_free_text_gives_the_reference_and_the_description(file, details, reference, description):
    lines = read(file(mt940(":61:241231C7,NTRFA-1", details)))[0].lines
    assert (lines["reference"], lines["description"]) == ([reference], [description])


def test_each_page_in_a_swift_envelope_is_a_statement(file):
    pages = MT940.replace(":62F:", ":62M:"), MT940.replace(":60F:", ":60M:")
    text = "".join("{1:F01BANK}{2:O940}{4:" + page.rstrip() + "}{5:{CHK:1}}" for page in pages)
    statements = read(file(text))
    assert list(map(figures, statements)) == [(-5, [20.5, -6], 9.5)] * 2
    assert statements[1].bank_account == "DE001234"


def test_a_dos_code_page_needs_no_option(file):
    assert read(file(MT940.replace("Señal", "Gebühr"), "cp852"))[0].lines["description"][0] == "Gebühr"


@pytest.mark.parametrize(
    "line",
    [
        ":61:241231C1.234,56NTRF",
        ":61:241231C1,234,5NTRF",
        ":61:241331C1,NTRF",
        ":61:2412317,NTRF",
        "61:241231C7,NTRF",
    ],
)
def test_an_mt940_entry_is_never_guessed(file, problems, line):
    [problem] = problems(read, file(mt940(line)))
    assert problem.startswith("row 5: ")
