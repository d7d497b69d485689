from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
from pyarrow import parquet

from finance_assets.intake import batches
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.transactions import SCHEMA, read_transactions

AUTO = ReadOptions()
ID = UUID("0a1b2c3d-0000-4000-8000-00000000abcd")
SALE = {
    "tx_id": str(ID),
    "entity_id": "E1",
    "event_ts": datetime(2023, 6, 5, 17, tzinfo=UTC),
    "debit_account": "110",
    "credit_account": "410",
    "currency": "COP",
    "amount_minor": 2**53 + 1,
    "amount_lcy_minor": 2**53 + 1,
    "status": "CONFIRMED",
}


def csv(*changes, separator=","):
    rows = [{**SALE, **change} for change in changes]
    return "\n".join(separator.join(map(str, cells)) for cells in [rows[0], *(row.values() for row in rows)])


def rows(path, options=AUTO):
    table = pa.Table.from_batches(read_transactions(path, options))
    assert table.schema == SCHEMA
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_pylist()]


@pytest.fixture
def stored(tmp_path):
    def write(**columns):
        path = tmp_path / "input.parquet"
        parquet.write_table(pa.table({name: [value] for name, value in SALE.items()} | columns), path)
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_is_tidied(file, encoding):
    untidy = {
        "tx_id": ID.hex.upper(),
        "event_ts": "2023-06-05T12:00:00.000000123-05:00",
        "debit_account": "0110",
        "currency": " cop ",
        "accounting_date": "21/06/2023",
        "counterparty_id": "7.0",
        "reference": "Año",
    }
    tidy = {"debit_account": "0110", "accounting_date": date(2023, 6, 21), "counterparty_id": 7}
    path = file("Sales\n\n" + csv(untidy, separator=";") + "\n\n", encoding)
    assert rows(path) == [{"row": 4, **SALE, **tidy, "reference": "Año"}]


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"tx_id": pa.array([ID.bytes], pa.binary(16))},
        {"tx_id": pa.array([ID.bytes], pa.uuid())},
        {"tx_id": [ID.bytes], "debit_account": [110], "reverses_tx_id": [None]},
        {
            "currency": pa.array(["cop"]).dictionary_encode(),
            "status": pa.array(["confirmed"], pa.large_string()),
        },
        {"currency": pa.array([b"COP"], pa.binary(3)), "amount_minor": [Decimal(2**53 + 1)]},
        {"event_ts": pa.array([SALE["event_ts"]], pa.timestamp("ns", "America/Bogota"))},
    ],
)
def test_parquet_is_read_in_the_types_that_writers_choose(stored, columns):
    assert rows(stored(**columns)) == [{"row": 1, **SALE}]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("event_ts", [datetime(2023, 6, 5)], "no time zone"),
        ("event_ts", [1685984400], "not an instant"),
        ("amount_minor", [5.0], "floats"),
        ("amount_minor", [Decimal("5.5")], "'5.5' is not a whole number"),
        ("amount_minor", pa.array([2**63], pa.uint64()), "64 bits"),
        ("accounting_date", pa.array([10**8], pa.date32()), "years"),
        ("entity_id", [["E1"]], "type"),
        ("entity_id", [b"\xff"], "UTF-8"),
        ("status", [None], "empty"),
    ],
)
def test_a_parquet_column_that_could_be_misread_is_refused(stored, problems, name, values, cause):
    [said] = problems(read_transactions, stored(**{name: values}), AUTO)
    assert f"column {name}" in said and cause in said


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("tx_id", "12", "'12' is not a UUID"),
        ("event_ts", "2023-06-05 12:00:00", "no time zone"),
        ("amount_minor", "1.000", "'1.000' is not a whole number"),
        ("amount_minor", "0x10", "not a whole number"),
        ("amount_minor", "-5", "negative"),
        ("entity_id", "E\x001", "control character"),
        ("entity_id", " ", "empty"),
        ("status", "done", "'done' is not PENDING"),
    ],
)
def test_a_bad_value_is_named_with_its_row(file, problems, name, value, cause):
    [said] = problems(read_transactions, file(csv({}, {}, {name: value}, {})), AUTO)
    assert said.startswith(f"row 4, column {name}") and cause in said


def test_a_reversal_names_its_original(file, problems):
    assert "reverses_tx_id" in problems(read_transactions, file(csv({"tx_type": "reversal"})), AUTO)[0]


def test_an_open_quotation_mark_swallows_no_rows(file, problems):
    path = file(csv({"reference": '"open'}, {"reference": "next"}))
    assert problems(read_transactions, path, AUTO) == ["row 2: a quotation mark is never closed"]


def test_rows_keep_their_numbers_across_batches(file, problems, monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(batches, "BATCH_ROWS", 10)
    lines = csv(*[{}] * 60).split("\n")
    lines[9], lines[30] = "", "  "
    assert [row["row"] for row in rows(file("\n".join(lines)))] == sorted({*range(2, 62)} - {10, 31})
    lines[20], lines[50] = "too,short", lines[50].replace("COP", "pesos")
    said = problems(read_transactions, file("\n".join(lines)), AUTO)
    assert [line.split(":")[0] for line in said] == ["row 21", "row 51, column currency"]


def test_a_file_cut_short_is_refused(stored, problems):
    path = stored()
    path.write_bytes(path.read_bytes()[:-20])
    assert "cut short" in problems(read_transactions, path, AUTO)[0]
