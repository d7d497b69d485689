"""What holds of a statement in every format."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from finance_assets.errors import BadFile
from finance_assets_tests.intake.statement_files import (
    CAMT,
    CSV,
    DAY,
    MT940,
    OFX,
    camt,
    entry,
    figures,
    read,
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("text", [CAMT, MT940, OFX, CSV], ids=["camt", "mt940", "ofx", "csv"])
def test_the_format_is_told_by_content(file, text, encoding):
    [statement] = read(file("\r\n" + text.replace("\n", "\r\n"), encoding))
    assert figures(statement) == (None if text is OFX else -5, [20.5, -6], 9.5)
    assert statement.through == DAY and not statement.breaks
    assert statement.lines["description"][0].startswith("Señal")


@settings(max_examples=150, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([CAMT, MT940, OFX, CSV]),
    st.floats(0, 1),
    st.integers(0, 30),
    st.text("<>/:,.-09CD\n\0é", max_size=4),
)
def test_a_damaged_file_is_read_or_refused(file, text, place, cut, inserted):
    start = int(place * len(text))
    with suppress(BadFile):
        read(file(text[:start] + inserted + text[start + cut :]))


@pytest.mark.parametrize("text", [CAMT, MT940, OFX], ids=["camt", "mt940", "ofx"])
def test_a_file_that_is_cut_short_is_refused(file, problems, text):
    assert "cut short" in problems(read, file(text[:-25]))[-1]


def test_all_of_a_files_problems_come_together(file, problems):
    text = camt(entry("1,000"), entry(1, ""), entry(1, status="HELD"), entry(-1), entry("0.00001"))
    assert problems(read, file(text)) == [
        "row 3: Amt '1,000' is not a number such as 1234.56",
        "row 4: CdtDbtInd is missing",
        "row 5: Sts 'HELD' is not one of BOOK, PDNG, INFO, FUTR",
        "row 6: Amt -1 is negative, so its direction is unknown",
        "row 7: Amt '0.00001' has more than 4 decimals",
    ]
