"""What Postgres itself refuses, whichever client asks."""

import threading
import time

import psycopg
import pytest

from finance_assets.core.checks import ControlFailed
from finance_assets.errors import Refused
from finance_assets.proof import cutoff
from finance_assets.stores.postgres import connect
from finance_assets_tests.driver import REFUSED, amounts, tx

INSERT = (
    "INSERT INTO transactions (tx_id, entity_id, accounting_date, debit_account, credit_account, currency, "
    "amount_minor, amount_lcy_minor, status) "
    "VALUES (gen_random_uuid(), 'CO01', '2024-12-09', 'bank', 'sales', 'COP', 100, 100, 'CONFIRMED')"
)
SALE = "1,2024-12-10,bank,1000,0\n1,2024-12-10,sales,0,1000"
REVERSAL = {
    "tx_type": "REVERSAL",
    "debit_account": "sales",
    "credit_account": "bank",
    "reverses_tx_id": tx(1),
}


@pytest.fixture
def application(ledger):
    ledger.entity()
    with connect(ledger.books.settings.postgres_url.get_secret_value()) as pg:
        yield pg


def test_a_temporary_table_does_not_open_a_frozen_month(ledger, application):
    cutoff.freeze(ledger.books, ledger.month())
    application.execute(
        "CREATE TEMP TABLE accounting_periods AS SELECT entity_id, period, 'OPEN' AS status FROM accounting_periods"
    )
    with pytest.raises(Refused, match="CLOSING"):
        application.execute(INSERT)


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_a_freeze_waits_for_an_insert_in_flight(ledger, application, level):
    freeze = threading.Thread(target=cutoff.freeze, args=(ledger.books, ledger.month()))
    application.execute(f"BEGIN ISOLATION LEVEL {level}")
    application.execute(INSERT)
    freeze.start()
    while not application.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount:
        assert freeze.is_alive()
        time.sleep(0.01)
    application.execute("COMMIT")
    freeze.join()
    assert cutoff.compare(ledger.books, ledger.month()).tx_count == 1


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_nothing_lands_after_a_freeze_from_an_older_snapshot(ledger, application, level):
    application.execute(f"BEGIN ISOLATION LEVEL {level}; SELECT count(*) FROM accounting_periods")
    cutoff.freeze(ledger.books, ledger.month())
    with pytest.raises((Refused, psycopg.errors.SerializationFailure)):
        application.execute(INSERT)


def test_only_the_status_of_a_pending_row_changes(ledger):
    ledger.entity().pay({"tx_id": 1, "status": "PENDING"})
    with ledger.admin() as owner:
        for change in ("cost_center = 'x'", "counterparty_id = 2", "event_ts = now()", "reference = 'x'"):
            with pytest.raises(Refused, match="Only the status"):
                owner.execute(f"UPDATE transactions SET status = 'CONFIRMED', {change}")
    ledger.sql("UPDATE transactions SET status = 'CONFIRMED'")
    for statement in ("UPDATE transactions SET status = 'REJECTED'", "DELETE FROM transactions"):
        with pytest.raises(Refused, match="final"):
            ledger.sql(statement)
    assert ledger.balances() == amounts(bank=100, sales=-100)


def test_pending_rows_hold_the_freeze_until_carried_and_the_old_id_settles_them(ledger):
    pending = {"status": "PENDING", "event_ts": "2024-11-05T15:00:00Z"}
    ledger.entity(first="2024-11").pay({"tx_id": 1, **pending}, {"tx_id": 2, **pending})
    with ledger.admin() as owner, pytest.raises(Refused, match="still has pending"):
        owner.execute("UPDATE accounting_periods SET status = 'CLOSING' WHERE period = 202411")
    for period in ("2024-11", "2024-12"):
        with pytest.raises(ControlFailed, match=r"(?s)nothing_pending.*period carry"):
            ledger.close(period)
        assert ledger.state(period) == ("OPEN", False)
        assert "Carried 2" in ledger.run("period", "carry", period, "--entity", "CO01").stdout
        ledger.close(period)
    assert "2 already known" in ledger.pay({"tx_id": 1, **pending}, {"tx_id": 2, **pending}).said
    assert "1 settled" in ledger.pay({"tx_id": 1, **pending, "status": "CONFIRMED"}).said
    ledger.sql("UPDATE transactions SET status = 'REJECTED' WHERE tx_id = %s", tx(2))
    ledger.close("2025-01")
    assert (ledger.balances(), ledger.balances("2025-01")) == ({}, amounts(bank=100, sales=-100))


def test_a_deleted_pending_row_does_not_hold_the_month(ledger):
    ledger.entity().pay({"tx_id": 1, "status": "PENDING"}, {"tx_id": 2})
    ledger.sql("DELETE FROM transactions WHERE status = 'PENDING'")
    ledger.close()
    assert ledger.opening() == amounts(bank=100, profit=-100)


def test_not_even_the_owner_rewrites_history(ledger):
    ledger.entity().post(SALE)
    ledger.close()
    ledger.finalize()
    tables = (
        "transactions journal_vouchers voucher_lines accounting_periods seals archives fx_rates audit_log"
    )
    with ledger.admin() as owner:
        for statement in [
            "UPDATE accounting_periods SET status = 'OPEN' WHERE status = 'CLOSED'",
            "UPDATE accounting_periods SET status = 'CLOSED' WHERE status = 'OPEN'",
            "UPDATE journal_vouchers SET digest = 'x'",
            "UPDATE journal_vouchers SET decided_by = 'eva'",
            "UPDATE voucher_lines SET amount_minor = 1",
            "DELETE FROM seals",
            *(f"TRUNCATE {table} CASCADE" for table in tables.split()),
        ]:
            with pytest.raises(Refused):
                owner.execute(statement)
    assert ledger.state() == ("CLOSED", True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"credit_account": "bank"}, "same party"),
        ({"debit_account": "nowhere"}, "nowhere is not in the chart"),
        ({"debit_account": "assets"}, "sub-accounts"),
        ({"currency": "XXX"}, "ISO 4217"),
        ({"entity_id": "ZZ"}, "no entity ZZ"),
        ({"amount_lcy_minor": 5}, "two amounts differ"),
        ({"amount_minor": 0}, "from 1"),
        ({"currency": "USD", "debit_account": "pesos"}, "kept in COP"),
        ({"accounting_date": "2204-05-17"}, "more than a year ahead"),
        ({"accounting_date": "2024-11-30"}, "before the first period"),
        ({**REVERSAL, "reverses_tx_id": tx(77)}, "not a confirmed transaction"),
        ({**REVERSAL, "amount_minor": 5}, "sides"),
        ({"idempotency_key": tx(50)}, "idempotency key reused"),
        ({"tx_id": 1, "amount_minor": 5, "idempotency_key": tx(50)}, "another amount_minor"),
    ],
)
def test_a_bad_transaction_refuses_its_file_and_names_the_row(ledger, fault, cause):
    ledger.entity().pay({"tx_id": 1, "idempotency_key": tx(50)})
    said = ledger.pay({"tx_id": 2}, {"tx_id": 3, **fault}, status=REFUSED).said
    assert "row 3" in said and cause in said
    assert ledger.sql("SELECT count(*) FROM transactions") == [(1,)]


def test_a_transaction_is_reversed_once_and_a_transfer_names_two_parties(ledger):
    transfer = {"debit_account": "customers", "credit_account": "customers", "counterparty_id": 7}
    ledger.entity().pay(
        {"tx_id": 1}, {"tx_id": 2, **REVERSAL}, {"tx_id": 3, **transfer, "credit_counterparty_id": 8}
    )
    assert "already reversed" in ledger.pay({"tx_id": 4, **REVERSAL}, status=REFUSED).said
    for period in ("2024-12", "2025-01"):
        assert ledger.balances(period, "--by", "party") == amounts(customers_7=100, customers_8=-100)


def test_known_rows_are_skipped_even_in_a_frozen_month_and_the_day_is_the_entitys(ledger):
    late_at_night = {"tx_id": 1, "event_ts": "2025-01-01T02:00:00Z"}
    ledger.entity().pay(late_at_night, late_at_night, {"tx_id": 2, "status": "PENDING"}, {"tx_id": 2})
    ledger.close()
    said = ledger.pay(late_at_night, {"tx_id": 3, "event_ts": "2025-01-01T06:00:00Z"}).said
    assert "1 new" in said and "1 already known" in said
    assert "as CONFIRMED" in ledger.pay({"tx_id": 2, "status": "REJECTED"}, status=REFUSED).said
    assert "2024-12" in ledger.pay({"tx_id": 4}, status=REFUSED).said
    assert ledger.balances() == amounts(bank=200, sales=-200)


def test_the_service_cannot_lift_the_guard_create_an_approver_or_approve(ledger):
    ledger.entity().submit(SALE)
    for statement in [
        "ALTER TABLE transactions DISABLE TRIGGER USER",
        "SET session_replication_role = replica",
        "CREATE ROLE eva LOGIN",
        "GRANT finance_approver TO finance_app",
        "INSERT INTO people VALUES ('finance_app')",
        "SET ROLE bea",
        "CREATE TABLE public.mine ()",
        "UPDATE journal_vouchers SET status = 'APPROVED', decided_by = 'bea'",
        "UPDATE accounting_periods SET status = 'CLOSING'",
        "SELECT approve_vouchers('CO01', array_agg(tx_id), array_agg(digest)) FROM journal_vouchers",
        "SELECT finalize_periods('CO01', 202412)",
        "INSERT INTO audit_log (login, action) VALUES ('bea', 'x')",
    ]:
        with pytest.raises(Refused, match="roles do not allow"):
            ledger.sql(statement)
    ledger.sql("SELECT post_generated_voucher('CO01', tx_id) FROM journal_vouchers")
    assert ledger.posted() == []


def test_a_payment_with_only_a_credit_party_is_reversed_unless_that_would_misplace_a_party(ledger):
    paid = {"credit_account": "suppliers", "credit_counterparty_id": 7}
    ledger.entity().pay({"tx_id": 1, **paid}, {"tx_id": 2, **paid, "debit_account": "customers"})
    undone = {"debit_account": "suppliers", "counterparty_id": 7}
    first = {"tx_id": 3, **undone, "credit_account": "bank", "reverses_tx_id": tx(1)}
    ledger.pay({**first, "credit_counterparty_id": 99}, status=1)
    ledger.pay(first)
    ledger.pay({"tx_id": 4, **undone, "credit_account": "customers", "reverses_tx_id": tx(2)}, status=1)
    assert ledger.balances("2024-12", "--by", "party") == amounts(customers=100, suppliers_7=-100)


def test_pending_payments_are_not_carried_before_the_cut_off(ledger):
    ledger.entity().pay({"tx_id": 1, "status": "PENDING"})
    month = time.strftime("%Y-%m", time.gmtime())
    assert "cut-off" in ledger.run("period", "carry", month, "--entity", "CO01", status=1).said


def test_reopening_a_month_requests_no_close(ledger):
    cutoff.freeze(ledger.entity(first="2024-11").books, ledger.month())
    ledger.run("period", "reopen", "2024-12", "--entity", "CO01", "--as", "bea")
    assert ledger.sql("SELECT requested_through FROM entities") == [(None,)]
