"""Controls 0b and 1a to 1e: what they find, what is mended, and when they stop the close."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from finance_assets.close import steps
from finance_assets.close.run import CloseRun
from finance_assets.core import records
from finance_assets.core.books import open_books
from finance_assets.core.checks import ControlFailed
from finance_assets.core.sources import ADJUSTMENT
from finance_assets.errors import Refused
from finance_assets.proof import digests
from finance_assets.stores import postgres
from finance_assets.stores.clickhouse import ClickHouse
from finance_assets.vouchers import journal_import
from finance_assets_tests.driver import REFUSED, amounts, tx

RIGHT = amounts(bank=300, sales=-300, services=100, accrued=-100)
LINES = "finance.journal_entries"


@pytest.fixture
def booked(ledger):
    ledger.entity().pay({"tx_id": 1}, {"tx_id": 2, "amount_minor": 20000})
    ledger.post("1,2024-12-10,services,100,0\n1,2024-12-10,accrued,0,100")
    assert ledger.balances() == RIGHT
    return ledger


def copy_with(changes, where):
    return (
        f"INSERT INTO {LINES} SELECT * REPLACE ({changes}, src_version + 1 AS src_version) "
        f"FROM (SELECT * FROM {LINES} FINAL WHERE {where})"
    )


def mended(ledger):
    """What a report found, once its figures are shown to be right."""
    said = ledger.run("report", "trial-balance", "--entity", "CO01", "--to", "2024-12").said
    assert ledger.balances() == RIGHT
    assert ledger.clickhouse(f"SELECT count() FROM {LINES}") == [(6,)]
    return said


def test_copies_that_disagree_are_found_before_and_after_a_merge(booked):
    wrong_copy = copy_with("7 AS debit_minor", f"tx_id = '{tx(1)}' AND line_no = 1")
    booked.clickhouse(f"SYSTEM STOP MERGES {LINES}")
    try:
        booked.clickhouse(wrong_copy.replace("src_version + 1", "0"))
        assert "control_1b" in (said := mended(booked)) and tx(1) in said
    finally:
        booked.clickhouse(f"SYSTEM START MERGES {LINES}")
    booked.clickhouse(wrong_copy)
    booked.clickhouse(f"OPTIMIZE TABLE {LINES} FINAL")
    assert "control_1c" in (said := mended(booked)) and tx(1) in said
    assert booked.sql("SELECT count(*) FROM audit_log WHERE action = 'lines repaired'") == [(2,)]


def test_a_line_that_differs_in_any_way_is_named(booked):
    for change in (
        "accounting_date + 1 AS accounting_date",
        "'USD' AS currency",
        "9 AS counterparty_id",
        "'x' AS cost_center",
        "'fees' AS account",
        "'x' AS reference",
        "toInt64(20000) AS debit_lcy_minor",
        "3 - line_no AS line_no",
    ):
        booked.clickhouse(copy_with(change, f"tx_id = '{tx(1)}'"))
        assert tx(1) in (said := mended(booked)) and tx(2) not in said, change


def test_a_copy_under_another_entity_is_found_there(booked):
    booked.entity(name="CO02").clickhouse(copy_with("'CO02' AS entity_id", f"tx_id = '{tx(1)}'"))
    assert tx(1) in booked.run("report", "trial-balance", "--entity", "CO02", "--to", "2024-12").said
    assert booked.balances(entity="CO02") == {}


def test_an_orphan_and_a_gap_of_equal_size_are_both_named(booked):
    booked.clickhouse(copy_with(f"toUUID('{tx(9)}') AS tx_id", f"tx_id = '{tx(1)}'"))
    booked.clickhouse(f"ALTER TABLE {LINES} DELETE WHERE tx_id = '{tx(1)}'")
    assert tx(1) in (said := mended(booked)) and tx(9) in said


@pytest.mark.parametrize(
    "damage",
    [
        copy_with("debit_lcy_minor * 91 AS debit_lcy_minor", "source = 'ADJUSTMENT'"),
        copy_with("generateUUIDv4() AS tx_id", "source = 'ADJUSTMENT'"),
        f"ALTER TABLE {LINES} DELETE WHERE source = 'ADJUSTMENT'",
        f"ALTER TABLE {LINES} DELETE WHERE source = 'ADJUSTMENT' AND line_no = 2",
    ],
    ids=["other amount", "never approved", "never posted", "one-legged"],
)
def test_voucher_lines_that_were_not_approved_are_found(booked, damage):
    booked.clickhouse(damage)
    assert "found faults" in mended(booked)


def test_a_voucher_in_the_wrong_month_is_found(booked):
    booked.clickhouse(copy_with("toDate('2025-01-10') AS accounting_date", "source = 'ADJUSTMENT'"))
    assert "control_1d" in booked.run("report", "trial-balance", "--entity", "CO01", "--to", "2025-01").said
    assert booked.balances("2025-01") == amounts(bank=300, accrued=-100, profit=-200)


def test_a_generated_voucher_cut_short_is_restored_to_the_approved_lines(booked):
    booked.close()
    booked.clickhouse(f"ALTER TABLE {LINES} DELETE WHERE source = 'CLOSING' AND line_no = 1")
    booked.run("verify", status=REFUSED)
    assert "control_1d" in booked.run("close", "2024-12").said
    booked.run("verify")
    assert booked.opening()["profit"] == -200
    assert len(booked.seals()) == 1


def test_control_1d_fails_when_postgres_no_longer_has_the_approved_lines(booked):
    with booked.admin() as admin:
        admin.execute("SET session_replication_role = replica")
        admin.execute("UPDATE voucher_lines SET amount_lcy_minor = amount_lcy_minor * 91")
    booked.clickhouse(f"ALTER TABLE {LINES} DELETE WHERE source = 'ADJUSTMENT'")
    with pytest.raises(ControlFailed, match=r"(?s)control_1d.*other lines than those approved"):
        booked.close()


def test_a_sealed_month_is_repaired_only_to_its_seal(booked):
    booked.close()
    with booked.admin() as admin:
        admin.execute("SET session_replication_role = replica")
        admin.execute("UPDATE transactions SET credit_account = 'fees' WHERE tx_id = %s", [tx(1)])
    assert "control_1c" in booked.run("rebuild", status=REFUSED).said
    assert "2024-12" in booked.run("verify", status=REFUSED).said
    assert booked.clickhouse("SELECT count() FROM finance.daily_balances WHERE account = 'fees'") == [(0,)]


@pytest.mark.parametrize("table", ["daily_balances", "positions"])
def test_balances_changed_by_hand_are_built_again(booked, table):
    booked.clickhouse(f"INSERT INTO finance.{table} SELECT * FROM finance.{table}")
    assert booked.balances() == booked.balances("2024-12", "--by", "party") == RIGHT


@pytest.mark.parametrize(
    ("control", "tables"), [("control_0b", ["positions"]), ("control_1a", ["positions", "daily_balances"])]
)
def test_controls_0b_and_1a_fail_when_building_goes_wrong(booked, monkeypatch, control, tables):
    clickhouse, replace = booked.books.clickhouse, booked.books.clickhouse.replace

    def alter_an_account(table, partition, source):
        if table in tables:
            booked.clickhouse(f"ALTER TABLE {source} UPDATE credit_lcy_minor = 0 WHERE account = 'sales'")
        replace(table, partition, source)

    monkeypatch.setattr(clickhouse, "replace", alter_an_account)
    booked.sql("UPDATE sections SET parts = ''")
    steps.cut_off(CloseRun(booked.books), booked.month())
    with pytest.raises(ControlFailed, match=control):
        steps.prove_balances(CloseRun(booked.books), booked.month())
    with pytest.raises(ControlFailed, match=f"(?s)all_lines_pass_controls.*{control}"):
        steps.seal(CloseRun(booked.books), booked.month())


def test_control_1e_fails_for_an_account_that_left_the_chart(booked):
    with booked.admin() as admin:
        admin.execute("DELETE FROM chart_of_accounts WHERE code = 'services'")
    with pytest.raises(ControlFailed, match=r"(?s)control_1e.*services is not in the chart"):
        booked.close()


def test_an_empty_month_and_two_months_built_at_once(ledger):
    ledger.entity(first="2024-10").pay({"tx_id": 1, "event_ts": "2024-11-05T15:00:00Z"}, {"tx_id": 2})
    ledger.clickhouse(f"TRUNCATE TABLE {LINES}")
    months = [ledger.month(period) for period in ("2024-10", "2024-11", "2024-12", "2024-12")]

    def build(month):
        with open_books(ledger.books.settings) as books:
            return steps.prove_lines(CloseRun(books), month).facts["lines"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(build, months)) == [0, 2, 2, 2]
    assert ledger.balances() == amounts(bank=200, sales=-200)


def test_a_month_read_in_passes_and_buckets_verifies_in_one_pass(ledger, monkeypatch):
    days = [{"tx_id": day, "event_ts": f"2024-12-{day:02}T15:00:00Z"} for day in range(1, 32)]
    ledger.entity().pay(*days, *({"tx_id": number} for number in range(40, 50)))
    monkeypatch.setattr(digests, "LINES_PER_BUCKET", 20)
    with monkeypatch.context() as patch:
        patch.setattr(ledger.books.clickhouse, "lines_per_query", 20)
        ledger.close()
    assert ledger.clickhouse("SELECT uniqExact(bucket) FROM finance.daily_balances") == [(2,)]
    assert ledger.opening() == amounts(bank=4100, profit=-4100)
    ledger.run("verify")


def test_a_long_voucher_is_hashed_in_passes_to_the_digest_that_was_approved(ledger, monkeypatch):
    rows = "".join(f"a,2024-12-10,{('bank', 'pesos')[n % 2]},1,0\n" for n in range(66_000))
    ledger.entity().post(rows + "a,2024-12-10,sales,0,66000")
    monkeypatch.setattr(ledger.books.clickhouse, "lines_per_query", 1)
    section, params = ledger.month().section(ADJUSTMENT), {"salt": 0, "horizon_us": 0}
    assert len(list(digests.passes(ledger.books.clickhouse, digests.LIVE_LINES, section, **params))) == 2
    summary, (voucher,) = digests.of_lines(ledger.books.clickhouse, digests.LIVE_LINES, section, **params)
    assert [(voucher.digest,)] == ledger.sql("SELECT digest FROM journal_vouchers") == [(summary.digest,)]


SCATTERED = (
    "c,2024-12-11,bank,3,0\na,2024-12-10,bank,1,0\nb,2024-12-10,bank,2,0\n"
    "a,2024-12-10,sales,0,1\nb,2024-12-10,sales,0,2\nc,2024-12-11,sales,0,3\n"
)


@pytest.mark.parametrize("chunk_bytes", [1, records.CHUNK_BYTES])
def test_entries_scattered_over_chunks_are_taken_whole_and_once(ledger, monkeypatch, chunk_bytes):
    monkeypatch.setattr(records, "CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(postgres, "ROWS_PER_FETCH", 2)
    extra = "d,2024-12-12,bank,4,0\nd,2024-12-12,sales,0,"
    assert "row 8: entry d" in ledger.entity().submit(f"{SCATTERED}{extra}5", status=REFUSED).said
    assert ledger.vouchers() == []
    ledger.submit(SCATTERED)
    assert "1 entries wait for approval; 3 skipped" in ledger.submit(f"{SCATTERED}{extra}4").said
    ledger.approve()
    assert [(v["name"], v["number"]) for v in ledger.vouchers()] == [("c", 3), ("a", 1), ("b", 2), ("d", 4)]
    assert ledger.balances() == amounts(bank=10, sales=-10)


def test_an_entry_too_large_for_one_call_is_refused(ledger, monkeypatch):
    monkeypatch.setattr(journal_import, "LARGEST_ENTRY_MB", 0)
    assert "split it" in ledger.entity().submit(SCATTERED, status=REFUSED).said


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"name": "x"}, "Entry x of 2024-12-10 is already recorded"),
        ({"date": "2024-11-30"}, "Entry y is refused: .* before the first period"),
        ({"lines": []}, "Entry y is refused: it needs two lines"),
        ({"lines": [{"account": "nowhere", "currency": "COP"}]}, "Entry y is refused: account nowhere"),
    ],
)
def test_postgres_judges_each_entry_of_a_call(ledger, second, cause):
    ledger.entity()
    line = {"cost_center": "", "counterparty_id": 0, "currency": "COP", "reference": "", "description": ""}
    lines = [
        {**line, "account": "bank", "amount_minor": minor, "amount_lcy_minor": minor} for minor in (5, -5)
    ]
    entry = {"name": "x", "date": "2024-12-10", "content_key": "x", "lines": lines}
    with ledger.books.log_in("ana") as ana, pytest.raises(Refused, match=cause):
        ana.call("submit_vouchers", "CO01", "MANUAL", ana.json([entry, entry | {"name": "y"} | second]))


@pytest.mark.parametrize("damage", ["DELETE", "UPDATE description = 'altered'"])
def test_a_line_that_is_damaged_as_it_is_posted_is_not_taken_as_proved(ledger, monkeypatch, damage):
    append = ClickHouse.append

    def append_and_damage(clickhouse, table, *more):
        append(clickhouse, table, *more)
        if table == "journal_entries":
            ledger.clickhouse(f"ALTER TABLE finance.journal_entries {damage} WHERE line_no = 1")

    with monkeypatch.context() as patch:
        patch.setattr(ClickHouse, "append", append_and_damage)
        ledger.entity().post("1,2024-12-10,services,30,0\n1,2024-12-10,bank,0,30")
    ledger.close()
    ledger.run("verify")
