from uuid import uuid4 as key

from finance_assets.client import Entry, Ledger
from finance_assets_tests.posting.conftest import WALLET, top_up


def test_an_entitys_id_is_read_in_any_case(ledger, app):
    lower, first = Ledger(app.connection, "co01"), key()
    lower.open_wallet(WALLET, 9, "COP")
    assert lower.post(first, [top_up(100, 9)]) == app.post(first, [top_up(100, 9)])
    lower.post_many([Entry(key(), [top_up(20, 9)])])
    ledger.pay({"tx_id": 1, "entity_id": "Co01", "credit_account": WALLET, "counterparty_id": 9})
    assert lower.available_minor(WALLET, 9, "COP") == 10_120


def test_a_dry_run_names_the_entry_that_would_overdraw_a_wallet(ledger, app):
    app.post(key(), [top_up(500)])
    fee = f"{{0}},2024-12-09,{WALLET},3,0,,,7\n{{0}},2024-12-09,fees,0,3\n".format
    assert "overdraw" not in ledger.submit(fee("a"), "--dry-run").said
    said = ledger.submit(fee("a") + fee("b"), "--dry-run").said
    assert f"row 4: entry b would overdraw the wallet of party 7 on account {WALLET} by 1.00 COP" in said
