"""What the close works out in Python, against figures worked out by hand. No server is needed."""

from decimal import Decimal
from fractions import Fraction

import pytest

from finance_assets.close import dues
from finance_assets.close.kinds import KINDS
from finance_assets.close.kinds.scheduled import fixed_due
from finance_assets.close.top_ups import ByPeople
from finance_assets.close.year_end import Results
from finance_assets.core.entities import Entity, Month
from finance_assets.core.sources import SOURCES
from finance_assets.posting.schedules import Schedule
from finance_assets.proof.slices import slices_of
from finance_assets.vouchers.notes import ScheduleWorking

JUNE_YEAR = Entity("CO01", "Andes", "", "COP", "America/Bogota", "main", 202403, 6, "yearly", 5)


def schedule(**given):
    blank = dict.fromkeys(Schedule._fields) | {"percents": [], "party": 0, "cost_center": ""}
    return Schedule(**blank | given)


@pytest.mark.parametrize(
    ("results", "moved"),
    [
        (Results(-500, 0), {"profit": -500}),
        (Results(200, -900), {"loss": 200, "retained_earnings": -900}),
        (Results(0, 0), {}),
    ],
)
def test_a_result_goes_to_profit_or_to_loss_and_earlier_ones_are_retained(results, moved):
    assert results.transfers(lambda role: role) == moved


def test_what_a_schedule_came_to_before_the_books_began_is_not_booked_again():
    insurance = schedule(kind="straight_line", first_period=202401, amount_minor=1200, months=12)
    assert fixed_due(insurance, Month(JUNE_YEAR, 202404)).amount_minor == 200


def test_an_allowance_is_topped_up_to_its_rate_and_what_people_added():
    provision = schedule(kind="provision", percents=[Decimal(5)])
    due = dues.rated(
        provision,
        ScheduleWorking("doubtful", "provision"),
        Fraction(1005, 10),
        ByPeople(top_up_minor=20),
        held_otherwise=30,
    )
    assert due.amount_minor == 101 + 20 - 30


@pytest.mark.parametrize(("stands_at", "gap"), [(100, None), (101, None), (103, dues.Gap("allowance", 2))])
def test_half_a_minor_unit_is_rounding_and_more_is_a_gap(stands_at, gap):
    assert dues.off_rate("allowance", stands_at, Fraction(201, 2)) == gap


def test_an_account_with_many_positions_opens_apart_from_the_others():
    found = slices_of({"bank": 3, "customers": 5_000_000, "capital": 1})
    assert list(found) == [(["customers"], 2, 0), (["customers"], 2, 1), (["bank", "capital"], 1, 0)]


def test_a_seal_covers_imported_balances_once_and_the_opening_that_it_produces():
    def openings(period):
        return [each.name for each in Month(JUNE_YEAR, period).sealed_sections() if each.source == "OPENING"]

    assert [openings(period) for period in (202403, 202404, 202406, 202407)] == [
        ["2024-03-OPENING"],
        [],
        ["2024-07-OPENING"],
        [],
    ]


def test_each_generated_source_is_booked_by_its_own_module():
    assert [kind.source for kind in KINDS] == [source for source in SOURCES if source.is_generated]
