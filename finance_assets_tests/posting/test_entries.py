"""The posting functions, through the client."""

import json
import time
from datetime import timedelta
from uuid import uuid4 as key

import psycopg
import pytest

from finance_assets.client import (
    AlreadyReversed,
    Entry,
    InsufficientFunds,
    KeyReused,
    Ledger,
    Refusal,
    consume,
)
from finance_assets.defs.wallets import watch_holds
from finance_assets_tests.driver import REFUSED, amounts, run
from finance_assets_tests.posting.conftest import WALLET, leg, spend, top_up


def funds(app, *parties, currency="COP"):
    return [app.available_minor(WALLET, party, currency) for party in parties or (7, 8)]


def events(app):
    taken = []
    consume(app.connection, taken.extend)
    return [event.event for event in taken]


def test_all_legs_or_none_and_each_key_once(ledger, app):
    first = key()
    assert app.post(first, [top_up(100)]) == app.post(first, [top_up(100)])
    with pytest.raises(KeyReused):
        app.post(first, [top_up(101)])
    with pytest.raises(KeyReused):
        app.hold(first, [top_up(100)])
    with pytest.raises(InsufficientFunds):
        app.post(refused := key(), [spend(99), leg(WALLET, "fees", 2)])
    app.post(refused, [leg(WALLET, WALLET, 30, credit_party=8)])
    for bad in (
        [],
        [top_up(0)],
        [top_up(1.5)],
        [top_up(1, credit_pary=8)],
        [leg("bank", "nowhere", 1)],
        [{"debit": "bank"}],
        [top_up(1, event_ts="2024-12-05 10:00")],
    ):
        with pytest.raises(Refusal):
            app.post(key(), bad)
    assert funds(app) == [70, 30] and events(app) == ["POSTED"] * 2
    assert ledger.balances("2024-12", "--by", "party") == amounts(bank=1, suppliers_7=-0.7, suppliers_8=-0.3)


def test_a_batch_is_whole_and_may_repeat_entries(app):
    known = Entry(key(), [top_up(100)])
    (first,) = app.post_many([known])
    with pytest.raises(InsufficientFunds):
        app.post_many([Entry(key(), [top_up(5, 8)]), Entry(key(), [spend(101)])])
    held = Entry(key(), [spend(10)], hold=True, expires_in=timedelta(hours=1))
    ids = app.post_many([held, known, held])
    assert (ids[1], ids[0], funds(app)) == (first, ids[2], [90, 0])
    with pytest.raises(KeyReused):
        app.post_many([Entry(twice := key(), [top_up(1)]), Entry(twice, [top_up(2)])])


def test_a_hold_beyond_its_wallet_does_not_block_the_freeze(ledger, app):
    app.hold(key(), [spend(100, party=9)])
    app.open_wallet(WALLET, 9, "COP")
    ledger.close()
    assert ledger.state()[1] and app.available_minor(WALLET, 9, "COP") == -100


def test_holds_are_captured_voided_expired_and_carried(ledger, app, dagster):
    app.post(key(), [top_up(100)])
    voided, carried = (app.hold(key(), [leg(WALLET, WALLET, 30, credit_party=8), spend(10)]) for _ in "ab")
    expired = app.hold(key(), [spend(20)], timedelta(milliseconds=1))
    assert funds(app) == [0, 0]
    time.sleep(0.01)
    with pytest.raises(Refusal, match="expired"):
        app.capture(expired)
    assert [result.success for result in dagster.launched_by(watch_holds)] == [True]
    assert dagster.launched_by(watch_holds) == []
    app.void(voided)
    app.void(voided)
    with pytest.raises(Refusal, match="voided"):
        app.capture(voided)
    ledger.close("2025-01")
    assert funds(app) == [60, 0]
    run("wallet", "check")
    app.capture(carried)
    app.capture(carried)
    assert funds(app) == [60, 30]
    assert (ledger.balances("2025-01")[WALLET], ledger.balances("2025-02")[WALLET] * 100) == (-1, -90)
    app.reverse(carried, key())
    assert funds(app) == [100, 0]
    assert events(app) == ["POSTED", *["HELD"] * 3, "EXPIRED", "VOIDED", "CAPTURED", "REVERSED", "POSTED"]


def test_a_foreign_leg_keeps_its_rate_and_is_reversed_at_it_once(ledger, app):
    with pytest.raises(Refusal, match="no rate"):
        app.post(key(), [top_up(10, currency="USD")])
    ledger.rates("USD,COP,4123.45,2024-12-05")
    entry, again = app.post(key(), [top_up(10, currency="USD")]), key()
    assert app.reverse(entry, again, chargeback=True) == app.reverse(entry, again, chargeback=True)
    with pytest.raises(AlreadyReversed):
        app.reverse(entry, key())
    with pytest.raises(KeyReused):
        app.reverse(app.post(key(), [top_up(1, 9)]), again)
    rows = ledger.sql("SELECT tx_type, amount_lcy_minor FROM transactions WHERE currency = 'USD' ORDER BY 1")
    assert rows == [("", 41235), ("CHARGEBACK", 41235)]
    assert ledger.sql("SELECT rate[1]::text, source FROM leg_rates") == [("4123.45", "official")]


def test_an_exchange_goes_through_its_position_account(ledger, app):
    ledger.rates("USD,COP,4000,2024-12-05\nJPY,COP,27,2024-12-05")
    for currency in ("USD", "JPY"):
        app.open_wallet(WALLET, 7, currency)
    app.post(key(), [top_up(1000, currency="USD")])
    app.post(key(), [leg(WALLET, WALLET, 400, currency="USD", exchange_to="JPY", through="accrued")])
    assert funds(app, 7, currency="USD") + funds(app, 7, currency="JPY") == [600, 593]
    assert ledger.balances()["accrued"] == 11


def test_wallets_follow_openings_vouchers_and_imports_and_are_checked(ledger, connect, dagster):
    app = connect()
    ledger.post(f"o,2024-12-01,bank,5,0\no,2024-12-01,{WALLET},0,5,,,7", "--opening")
    out = {"debit_account": WALLET, "credit_account": "bank", "counterparty_id": 7}
    ledger.pay(
        {"tx_id": 1, **out, "amount_minor": 100}, {"tx_id": 2, **out, "amount_minor": 50, "status": "PENDING"}
    )
    assert "Opened 1" in run("wallet", "open", "--entity", "CO01", "--account", WALLET).said
    assert funds(app, 7) == [350]
    assert "insufficient funds" in ledger.pay({"tx_id": 3, **out, "amount_minor": 351}, status=REFUSED).said
    ledger.post(f"a,2024-12-09,{WALLET},1,0,,,7\na,2024-12-09,fees,0,1")
    ledger.submit(f"b,2024-12-09,{WALLET},3,0,,,7\nb,2024-12-09,fees,0,3")
    assert "insufficient funds" in run("voucher", "approve", "--all", "--as", "bea", status=REFUSED).said
    assert ledger.listing("wallet", "show", 7, "--entity", "CO01")[0]["available"] == "2.50"
    with pytest.raises(Refusal, match="by_party"):
        app.open_wallet("bank", 7, "COP")

    def passes():
        return dagster.run("check_wallets").success

    assert passes()
    for change in ("balance_minor = balance_minor + 1", "balance_minor = balance_minor - 1, held_minor = 0"):
        with ledger.admin() as admin:
            admin.execute(f"UPDATE wallets SET {change}")
        assert not passes()


def test_an_event_comes_again_until_it_is_handled(app, connect):
    entry, other = app.post(key(), [top_up(100)]), connect()

    def fail(taken):
        assert (taken[0].entry_id, taken[0].legs[0]["amount_minor"]) == (entry, 100)
        assert events(other) == []  # nobody else gets it meanwhile
        raise OSError("the broker is down")

    with pytest.raises(OSError, match="broker"):
        consume(app.connection, fail)
    assert (events(other), events(app)) == (["POSTED"], [])


def test_an_application_can_do_nothing_but_post(ledger, app):
    tables = ledger.sql(
        "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v') "
        "AND (has_table_privilege('shop', oid, 'DELETE, TRUNCATE') "
        "OR has_any_column_privilege('shop', oid, 'SELECT, INSERT, UPDATE'))"
    )
    functions = ledger.sql(
        "SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace "
        "AND has_function_privilege('shop', oid, 'EXECUTE')"
    )
    assert tables == [] and {name for (name,) in functions} == {
        "own_entities",
        *("open_wallet", "available_minor", "post_entries", "take_events", "record_confirmation"),
        *(f"{verb}_entry" for verb in ("post", "preview", "capture", "void", "release", "reverse")),
    }
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        app.connection.execute("SELECT * FROM transactions")


def test_the_functions_take_their_documented_names(app):
    def call(text, *values):
        return app.connection.execute(f"SELECT {text}", values).fetchone()[0]

    wallet = f"currency => 'COP', party => 9, account => '{WALLET}', entity => 'CO01'"
    call(f"open_wallet({wallet})")
    legs = json.dumps([top_up(5, 9)], default=str)
    entry = call("post_entry(legs => %s, entity => 'CO01', idempotency_key => %s, hold => true)", legs, key())
    call("capture_entry(id => %s)", entry)
    assert call(f"available_minor({wallet})") == 5
    call("reverse_entry(idempotency_key => %s, id => %s)", key(), entry)
    assert call("count(*) FROM take_events(most => 3)") == 3


def test_a_refusal_is_not_told_by_the_text_of_a_leg(app):
    with pytest.raises(Refusal) as refused:
        app.post(key(), [top_up(1, reference="insufficient funds", unknown=1)])
    assert refused.type is Refusal


def test_legs_that_an_import_settled_or_reversed_count(ledger, app):
    posted = app.post(key(), [top_up(100)])
    held = app.hold(key(), [spend(10), spend(20)])
    ledger.sql("UPDATE transactions SET status = 'CONFIRMED' WHERE tx_id = leg_id(%s, 1)", held)
    with pytest.raises(Refusal, match="partly settled"):
        app.capture(held)
    app.void(held)
    assert funds(app, 7) == [90]
    app.post(key(), [top_up(10)])
    sides = {"debit_account": WALLET, "credit_account": "bank", "counterparty_id": 7, "amount_minor": 100}
    ledger.pay({"tx_id": 1, **sides, "reverses_tx_id": ledger.sql("SELECT leg_id(%s, 1)", posted)[0][0]})
    with pytest.raises(AlreadyReversed):
        app.reverse(posted, key())


def test_a_snapshot_from_before_a_wallet_cannot_spend_past_it(ledger, app):
    with ledger.admin() as writer:
        writer.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM wallets")
        app.open_wallet(WALLET, 9, "COP")
        with pytest.raises(psycopg.errors.SerializationFailure):
            writer.execute(
                "INSERT INTO transactions (tx_id, entity_id, accounting_date, status, debit_account, credit_account, "
                "currency, amount_minor, amount_lcy_minor, counterparty_id) "
                f"VALUES (gen_random_uuid(), 'CO01', '2024-12-05', 'CONFIRMED', '{WALLET}', 'bank', 'COP', 5, 5, 9)"
            )


def test_an_account_with_wallets_stays_by_party(ledger, app):
    assert "has wallets" in ledger.chart(f"code,name,type,by_party\n{WALLET},W,liability,no", REFUSED).said


def test_an_entitys_id_is_read_in_any_case(ledger, app):
    lower, first = Ledger(app.connection, "co01"), key()
    lower.open_wallet(WALLET, 9, "COP")
    assert lower.post(first, [top_up(100, 9)]) == app.post(first, [top_up(100, 9)])
    lower.post_many([Entry(key(), [top_up(20, 9)])])
    ledger.pay({"tx_id": 1, "entity_id": "Co01", "credit_account": WALLET, "counterparty_id": 9})
    assert lower.available_minor(WALLET, 9, "COP") == 10_120
