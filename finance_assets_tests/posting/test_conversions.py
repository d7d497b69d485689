"""Payments with one side settled in the entity's currency."""

from datetime import date
from uuid import uuid4 as key

import pytest

from finance_assets.client import Refusal
from finance_assets.core.checks import ControlFailed
from finance_assets.operations import watch
from finance_assets_tests.driver import REFUSED, amounts, run, tx
from finance_assets_tests.posting.conftest import WALLET, leg

DOLLARS = {"currency": "USD", "amount_minor": 100, "counterparty_id": 7}
INVOICE = {"tx_id": 1, "debit_account": "customers", "amount_lcy_minor": 390_000, **DOLLARS}
RECEIPT = {
    "tx_id": 2,
    "debit_account": "pesos",
    "credit_account": "customers",
    "amount_lcy_minor": 388_000,
    **DOLLARS,
}
IN_PESOS = {**RECEIPT, "debit_currency": "COP"}


def test_a_dollar_invoice_collected_in_pesos_leaves_pesos_in_the_bank(ledger):
    ledger.entity().pay(INVOICE, {**IN_PESOS, "status": "PENDING"})
    run("period", "carry", "2024-12", "--entity", "CO01")
    ledger.rates("USD,COP,3900,2024-12-31")
    assert "1 settled" in ledger.pay(IN_PESOS).said
    assert watch.unbalanced_arrivals(ledger.books, {}) == []
    ledger.close("2025-01")
    assert ledger.balances("2025-01") == amounts(pesos=3880, profit=-3900, fx_loss=20)
    ledger.clickhouse("TRUNCATE TABLE finance.transactions")
    ledger.clickhouse("TRUNCATE TABLE finance.journal_entries")
    run("rebuild")
    run("verify")


def test_a_side_takes_only_the_entitys_currency_and_a_reversal_swaps_it(ledger):
    ledger.entity()
    assert "name it as debit_currency" in ledger.pay(RECEIPT, status=REFUSED).said
    assert (
        "the currency of the entity" in ledger.pay({**INVOICE, "debit_currency": "USD"}, status=REFUSED).said
    )
    ledger.pay({**IN_PESOS, "debit_account": "bank"})
    assert "another debit_currency" in ledger.pay({**RECEIPT, "debit_account": "bank"}, status=REFUSED).said
    reversal = {
        **RECEIPT,
        "tx_id": 3,
        "debit_account": "customers",
        "credit_account": "bank",
        "reverses_tx_id": tx(2),
    }
    ledger.pay(reversal, status=REFUSED)
    ledger.pay({**reversal, "credit_currency": "COP"})


def test_a_replica_that_lost_a_sides_currency_is_found(ledger):
    ledger.entity().pay(INVOICE, IN_PESOS)
    ledger.clickhouse("ALTER TABLE finance.transactions UPDATE debit_currency = '' WHERE 1")
    with pytest.raises(ControlFailed, match=rf"(?s)postgres_equals_clickhouse.*{tx(2)}"):
        ledger.close()


def test_a_conversion_excuses_no_other_gap_of_its_day(ledger):
    ledger.entity().pay(INVOICE, IN_PESOS)
    ledger.clickhouse(
        f"ALTER TABLE finance.journal_entries UPDATE debit_minor = 101 WHERE tx_id = '{tx(1)}' AND line_no = 1"
    )
    assert {row["currency"] for row in watch.unbalanced_arrivals(ledger.books, {})} == {"COP", "USD"}


def test_a_leg_pays_dollars_from_a_peso_wallet_and_is_charged_back_on_a_day(ledger, app):
    app.post(key(), [leg("bank", WALLET, 500_000)])
    in_dollars = leg(WALLET, "bank", 100, currency="USD", amount_lcy_minor=412_345)
    with pytest.raises(Refusal, match="needs debit_currency"):
        app.post(key(), [in_dollars])
    entry = app.post(key(), [{**in_dollars, "debit_currency": "COP"}])
    assert app.available_minor(WALLET, 7, "COP") == 87_655
    with pytest.raises(Refusal, match="dated before"):
        app.reverse(entry, key(), day=date(2024, 12, 4))
    app.reverse(entry, key(), chargeback=True, day=date(2024, 12, 20))
    assert ledger.balances() == amounts(bank=5000, suppliers=-5000)
    run("wallet", "check")
