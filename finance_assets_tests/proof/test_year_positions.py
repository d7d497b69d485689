"""The year's positions that were added up ahead serve the year-end only while all that they rest on stands."""

import pytest

from finance_assets.close.run import CloseRun
from finance_assets.proof import year_positions
from finance_assets_tests.driver import amounts

TABLE = "finance.year_positions"


def invoice(number, month, party):
    sale = {"debit_account": "customers", "currency": "USD", "amount_lcy_minor": 40_000_000}
    return {**sale, "tx_id": number, "event_ts": f"2024-{month}-05T15:00:00Z", "counterparty_id": party}


@pytest.fixture
def december(ledger, monkeypatch):
    """Party 7 owes 100 dollars from each month, and party 8 from October alone."""
    monkeypatch.setattr(year_positions, "ROWS_WORTH_ADDING_AHEAD", 1)
    ledger.entity("--revalue", "yearly", first="2024-10").rates("USD,COP,4100,2024-12-31")
    ledger.pay(invoice(1, 10, 7), invoice(2, 10, 8), invoice(3, 11, 7), invoice(4, 12, 7))
    ledger.close("2024-11")
    return ledger


def closes_right(ledger, owed_by_8=410_000):
    """Whether the close read them."""
    ledger.close()
    opening = amounts(customers_7=1_230_000, customers_8=owed_by_8, profit=-1_230_000 - owed_by_8)
    assert ledger.opening("2025-01", "--by", "party") == opening
    return bool(CloseRun(ledger.books).snapshot(ledger.month()).year_positions)


def test_the_year_end_reads_them(december):
    december.run("refresh")
    assert december.clickhouse(f"SELECT count() FROM {TABLE} WHERE account = 'customers'") == [(2,)]
    assert closes_right(december)


def test_they_are_not_read_once_they_are_damaged(december):
    december.run("refresh")
    december.clickhouse(f"ALTER TABLE {TABLE} DELETE WHERE counterparty_id = 8")
    assert not closes_right(december)


def test_they_are_not_read_once_an_earlier_month_has_changed(december):
    december.run("refresh")
    december.run("period", "reopen", "2024-11", "--entity", "CO01", "--as", "bea")
    december.pay(invoice(5, 11, 8))
    assert not closes_right(december, owed_by_8=820_000)


def test_they_are_not_kept_if_they_differ_from_the_months(december, monkeypatch):
    build = year_positions._build

    def swap_a_party(*arguments):
        build(*arguments)
        december.clickhouse(
            f"ALTER TABLE {TABLE} UPDATE amount_minor = 30000 - amount_minor WHERE counterparty_id > 0"
        )

    monkeypatch.setattr(year_positions, "_build", swap_a_party)
    december.run("refresh")
    assert not closes_right(december)
