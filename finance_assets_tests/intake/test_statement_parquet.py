from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from finance_assets_tests.intake.statement_files import (
    DAY,
    read,
)


@pytest.fixture
def gateway(tmp_path):
    def write(name="2024-12-31/part.parquet", **columns):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        count = len(next(iter(columns.values())))
        parquet.write_table(pa.table({"reference": ["A"] * count, **columns}), path)
        return path

    return write


@pytest.mark.parametrize(
    "amount", [Decimal("-12.340000"), -12, " -12.34", "+0.0001", -12.34, 0.0001, 9_999_999_999_999.99]
)
def test_parquet_amounts_are_exact(gateway, amount):
    [statement] = read(gateway(amount=[amount]))
    assert statement.lines["amount"] == [Decimal(str(amount))]
    assert (statement.lines["day"], statement.through) == ([DAY], DAY)


@pytest.mark.parametrize(
    "amount",
    [0.1 + 0.2, 0.00001, 1e13, 123456789012.3456, float("nan"), None, "1,5", "0.00001", "1" + "0" * 18, 10**18,
     Decimal("0.00001"), Decimal("1" + "0" * 18), True],
)  # fmt: skip
def test_an_amount_that_may_be_inexact_is_refused(gateway, problems, amount):
    [problem] = problems(read, gateway(amount=[amount]))
    assert "column amount" in problem


def test_every_column_is_tidied_and_signed(gateway):
    euros, dollars = read(
        gateway(
            reference=[" A ", None, "NOTPROVIDED"],
            amount=[1, 2, 3],
            CdtDbtInd=["DBIT", "CRDT", "crdt"],
            currency=["EUR", "usd", "EUR"],
            booking_date=[datetime(2024, 12, 30, 23, 59)] * 3,
            description=["x" * 600, None, "y"],
        )
    )
    assert euros.lines == {
        "row": [1, 3],
        "day": [date(2024, 12, 30)] * 2,
        "amount": [-1, 3],
        "reference": ["A", ""],
        "description": ["x" * 500, "y"],
        "fee": [0, 0],
        "kind": ["", ""],
        "payout": ["", ""],
    }
    assert (dollars.currency, dollars.lines["amount"]) == ("USD", [2])


def test_an_undated_file_takes_the_day_that_is_given_or_in_its_name(gateway, problems):
    assert read(gateway(amount=[1]), date(2025, 1, 1))[0].lines["day"] == [date(2025, 1, 1)]
    assert read(gateway("2024-01-01/cards_2024-12-31.parquet", amount=[1]))[0].lines["day"] == [DAY]
    assert "--through" in problems(read, gateway("cards/all.parquet", amount=[1]))[0]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"amount_minor": [100]}, "give amount, in major units"),
        ({"amount": pa.array([1.5], pa.float32())}, "short floats"),
        ({"amount": [1], "date": [datetime(2024, 12, 31, 3, tzinfo=UTC)]}, "time zone"),
        ({"amount": [-1], "direction": ["CRDT"]}, "direction is unknown"),
        ({"amount": [1], "type": ["DBIT"]}, "--column direction=HEADING"),
    ],
)
def test_a_column_that_could_be_misread_is_refused(gateway, problems, columns, cause):
    [problem] = problems(read, gateway(**columns))
    assert cause in problem
