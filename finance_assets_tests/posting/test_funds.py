"""What people are told when a voucher or a file would overdraw a wallet."""

from uuid import uuid4 as key

from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.posting.conftest import WALLET, top_up


def fee_of_three_pesos(name):
    return f"{name},2024-12-09,{WALLET},3,0,,,7\n{name},2024-12-09,fees,0,3\n"


def test_a_dry_run_names_the_entry_that_would_overdraw_a_wallet(ledger, app):
    app.post(key(), [top_up(500)])
    assert "overdraw" not in ledger.submit(fee_of_three_pesos("a"), "--dry-run").said
    said = ledger.submit(fee_of_three_pesos("a") + fee_of_three_pesos("b"), "--dry-run").said
    assert f"row 4: entry b would overdraw the wallet of party 7 on account {WALLET} by 1.00 COP" in said


def test_an_approver_is_told_what_the_wallet_lacks_in_major_units(ledger, app):
    app.post(key(), [top_up(295)])
    ledger.submit(fee_of_three_pesos("a"))
    said = run("voucher", "approve", "--all", "--as", "bea", status=REFUSED).said
    assert f"insufficient funds: party 7 on account {WALLET} lacks 0.05 COP" in said


def test_a_file_of_payments_is_refused_at_the_row_that_overdraws(ledger, app):
    said = ledger.pay({"tx_id": 1, "debit_account": WALLET, "counterparty_id": 7}, status=REFUSED).said
    assert "row 2" in said and "insufficient funds in the wallet of party 7" in said
