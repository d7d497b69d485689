"""Booking fees and withdrawing a statement on the desk."""

from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.desk.test_load import stalled_cdc

PAGE = "/reports/reconciliation?entity=CO01&account=bank&to=2025-01"


def test_fees_are_booked_and_a_statement_is_withdrawn_on_the_desk(bank, visitor):  # noqa: F811
    bank.book("01-02,100,A 01-05,-97,PO-1")
    bank.load("01-02,100,A,3,PO-1 01-05,-97,PO-1,0,PO-1,payout")
    ana, bea = visitor("ana", "es-CO"), visitor("bea")
    page = ana.get(PAGE).text
    assert "no ha llegado" in page and "todas las comisiones" in page and "Retirar la importación" in page
    ana.submit(PAGE, decision="fees", against="services", back=PAGE)
    assert bank.ledger.sql("SELECT total_minor FROM journal_vouchers WHERE status = 'WAITING'") == [(300,)]
    wrong = {"import": bank.imports()[0]["id"], "reason": "<i>Not ours</i>", "back": PAGE}
    assert "&lt;i&gt;Not ours" in bea.submit("/statements/withdraw", **wrong).text
    assert bank.open() == [("ledger", -97), ("ledger", 100)]


def test_nothing_is_booked_while_its_payment_may_be_on_its_way(bank, visitor, shared_stack, monkeypatch):  # noqa: F811
    monkeypatch.setattr("finance_assets.proof.last_good.WITH_FIGURES_S", 0.1)
    bank.ledger.pay({"tx_id": 1, "event_ts": "2025-01-02T15:00:00Z", "reference": "A"})
    bank.load("01-02,100,A,3,PO-1")
    ana = visitor("ana")
    ana.get(PAGE)
    with stalled_cdc(shared_stack):
        bank.ledger.pay(
            {
                "tx_id": 2,
                "event_ts": "2025-01-02T15:00:00Z",
                "debit_account": "fees",
                "credit_account": "bank",
            }
        )
        assert "may only seem open" in ana.submit(PAGE, decision="fees", against="services", back=PAGE).text
    assert bank.ledger.vouchers(status="WAITING") == []
