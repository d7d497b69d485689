"""Doubts and notes are stored with a voucher, so they must read the same in every release. No server is needed."""

import json
from datetime import date

import pytest

from finance_assets.core import money
from finance_assets.core.tables import readable_row
from finance_assets.vouchers import doubts, notes

OFF_RATE = {
    **{"currency": "JPY", "quote": "COP", "rate": ["55", "2"], "day": "2024-12-02"},
    **{"amount_minor": -1000, "booked_minor": -275_000, "expected_minor": -2_750_000},
}
COMPARED = "1,000 JPY is booked as 2,750.00 COP, but comes to 27,500.00 at 27.5, the rate of 2024-12-02."


def major(minor, currency):
    return money.major(minor, {"JPY": 0, "COP": 2}[currency])


@pytest.mark.parametrize(
    ("facts", "sealed"),
    [
        ({"kind": "line_off_rate", "line": 1200, **OFF_RATE}, f"On line 1200, {COMPARED}"),
        (
            {"kind": "booked_off_rate", "id": "7", "booked_on": "2024-12-03", **OFF_RATE},
            f"In 7 of 2024-12-03, {COMPARED}",
        ),
        ({"kind": "more_off_rate", "days": 3}, "3 more day(s) have amounts far from their rate."),
        ({"kind": "amounts_listed"}, "It lists amounts that are far from the rate."),
        (
            {"kind": "repeated", "name": "{rent}", "day": "2024-12-01", "imported_on": "2025-01-02"},
            "It has the date and the lines of the entry {rent}, which was imported on 2025-01-02.",
        ),
        (
            {"kind": "offsets_people", "name": "Tax", "quote": "COP", "offset_minor": -500},
            "It offsets 5.00 COP that people posted for Tax against a third account.",
        ),
        (
            {"kind": "released_too_much", "name": "Tax", "quote": "COP", "expected_minor": 100_000},
            "People's vouchers have released more of Tax than its rate comes to, 1,000.00 COP.",
        ),
    ],
)
def test_a_doubt_reads_as_it_is_sealed(facts, sealed):
    assert str(doubts.worded(facts, major)) == sealed


def test_notes_are_stored_under_their_released_names_and_without_what_does_not_apply():
    tables = {
        "totals": [],
        "rates": [notes.RateUsed("JPY", "COP", "27.5", date(2024, 12, 31))],
        "schedules": [notes.ScheduleWorking("Rent", "reversing", 0, to_date_lcy_minor=500)],
    }
    assert json.loads(json.dumps(notes.to_stored(tables), default=str)) == [
        ["rates", [[["currency", "JPY"], ["quote", "COP"], ["rate", "27.5"], ["valid on", "2024-12-31"]]]],
        [
            "schedules",
            [
                [
                    ["name", "Rent"],
                    ["kind", "reversing"],
                    ["this_month_lcy_minor", 0],
                    ["to_date_lcy_minor", 500],
                ]
            ],
        ],
    ]


def test_the_far_amounts_that_the_first_release_stored_are_shown_in_major_units():
    row = [
        ["currency", "JPY"],
        ["amount_minor", 1000],
        ["booked_lcy_minor", 275_000],
        ["compared with", "27.5"],
    ]
    [record] = notes.from_stored([["amounts far from the rate", [row]]])["amounts far from the rate"]
    shown = readable_row(record, "COP", major)
    assert (shown["amount"], shown["booked (COP)"], shown["compared with"]) == (1000, 2750, "27.5")
