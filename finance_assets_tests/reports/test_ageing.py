"""Balances by age."""

from finance_assets_tests.driver import tx
from finance_assets_tests.reports.reading import by, entry, report


def test_a_receipt_settles_its_reference_or_else_the_oldest_sale(ledger):
    ledger.entity("--revalue", "yearly", first="2024-01").rates("USD,COP,4200,2024-12-31")

    def sale(party, day, amount, reference=""):
        return entry(f"s{party}{day}", day, "customers", "sales", amount, f",,{party},,{reference}")

    def receipt(party, day, amount, reference=""):
        return entry(f"r{party}{day}", day, "bank", "customers", amount, f",,{party},,{reference}")

    ledger.post(
        sale(1, "2024-01-15", 1000) + receipt(1, "2024-12-10", 600)
        + sale(2, "2024-11-10", 900) + receipt(2, "2024-12-10", 300) + receipt(2, "2025-01-10", 600)
        + sale(3, "2024-02-01", 50, "F1") + sale(3, "2024-12-20", 70, "F2") + receipt(3, "2024-12-22", 70, "F2")
        + receipt(4, "2024-12-01", 25)
        + entry("usd", "2024-03-01", "customers", "sales", 10, "USD,40000,5")
        + sale(6, "2024-01-02", 100)
    )  # fmt: skip
    paid = {"tx_id": 1, "debit_account": "bank", "credit_account": "customers", "counterparty_id": 6}
    ledger.pay(
        paid,
        {**paid, "tx_id": 2, "debit_account": "customers", "credit_account": "bank", "reverses_tx_id": tx(1)},
    )
    ledger.close()
    columns = ("days_0_30", "days_31_60", "over_180", "unapplied", "oldest_days")
    assert by(report("ageing", "2024-12", "--account", "customers"), "party", *columns) == {
        "1": [0, 0, 400, 0, 351],
        "2": [0, 600, 0, 0, 51],
        "3": [0, 0, 50, 0, 334],
        "4": [0, 0, 0, -25, ""],
        "5": [0, 0, 42000, 0, 305],
        "6": [0, 0, 100, 0, 364],
        "": [0, 600, 42550, -25, ""],
    }
    owed = by(report("ageing", "2024-12", "--account", "customers"), "party", "total", "foreign_amount")
    assert (owed["5"], owed["1"]) == ([42000, 10], [400, ""])
    january = by(report("ageing", "2025-01", "--account", "customers"), "party", "oldest_days", "total")
    assert (
        january["1"] == [382, 400]
        and "2" not in january
        and january[""][1] == ledger.balances("2025-01")["customers"]
    )
    assert report("ledger", "2025-01", "--account", "customers", "--party", "2")[0]["balance"] == "600.00"


def test_a_party_with_over_a_thousand_debts_is_aged_as_any_other(ledger):
    sale = {"debit_account": "customers", "counterparty_id": 1, "amount_minor": 100}
    ledger.entity(first="2024-11").pay(
        *({**sale, "tx_id": n, "event_ts": f"2024-{11 + n % 2}-05T15:00:00Z"} for n in range(1, 1201)),
        {"tx_id": 2000, "credit_account": "customers", "counterparty_id": 1, "amount_minor": 10000},
    )
    aged = report("ageing", "2024-12", "--account", "customers")
    assert by(aged, "party", "days_0_30", "days_31_60", "oldest_days")["1"] == [600, 500, 56]
