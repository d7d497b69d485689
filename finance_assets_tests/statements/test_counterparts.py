"""Flows and the lines that name another entity, from payments and from vouchers."""

from datetime import date

import pytest

from finance_assets.errors import Refused
from finance_assets.proof import kept_pairs
from finance_assets.statements import reading
from finance_assets_tests.driver import tx
from finance_assets_tests.statements.small_books import history, map_chart, pesos

SISTER = {77: "CO02"}


def payment(number, debit, credit, amount, **others):
    return {
        "tx_id": number,
        "debit_account": debit,
        "credit_account": credit,
        "amount_minor": amount * 100,
    } | others


@pytest.fixture
def worked_out(monkeypatch):
    """The months whose pairs had to come from the lines."""
    months, work_out = [], kept_pairs._worked_out

    def counting(books, state, *others):
        months.append(state.section.period)
        return work_out(books, state, *others)

    monkeypatch.setattr(kept_pairs, "_worked_out", counting)
    return months


def flows(ledger, **wanted):
    return pesos(history(ledger, "2024-12", **wanted).flows, "line")


def test_the_proof_keeps_the_pairs_and_wrong_ones_are_never_used(ledger, worked_out):
    map_chart(ledger)
    ledger.entity().entity(name="CO02")
    ledger.pay(
        payment(1, "bank", "sales", 500),
        payment(2, "machines", "bank", 120),
        payment(3, "pesos", "bank", 50),
        payment(4, "machines", "loans", 900),
    )
    assert flows(ledger) == {"from_customers": 500, "long_lived_assets": -120}

    # An hour's payments are added, and a replay adds nothing.
    ledger.pay(
        payment(5, "bank", "machines", 120, reverses_tx_id=tx(2)),
        payment(6, "bank", "sales", 30, counterparty_id=77),
        payment(7, "retained", "bank", 8, counterparty_id=77, cost_center="HQ"),
    )
    right = {"from_customers": 530, "dividends_paid": -8}
    assert flows(ledger) == right
    ledger.clickhouse("INSERT INTO finance.transactions SELECT * FROM finance.transactions")
    assert flows(ledger) == right
    assert worked_out == []

    # A party that comes to name an entity is looked for once, and kept from then on.
    ledger.run("entity", "set", "CO02", "--party", 77)
    assert flows(ledger, others=SISTER) == right
    ledger.pay(payment(8, "services", "accrued", 4, counterparty_id=5, credit_counterparty_id=77))
    found = history(ledger, "2024-12", others=SISTER, cost_centers=True)
    named = [each for each in found.movements if each.other]
    assert pesos(named, "account", "cost_center", "day") == {
        ("sales", "", None): -30,
        ("retained", "HQ", date(2024, 12, 5)): 8,
        ("accrued", "", None): -4,
    }
    assert [each.account for each in found.movements].count("retained") == 1
    assert pesos(found.flows, "other") == {"": 500, "CO02": 22}
    ledger.close()
    assert flows(ledger, others=SISTER) == right
    assert worked_out == [202412]

    for damage in ("NULL", "jsonb_set(pairs, '{1,0,7}', '1')"):
        ledger.sql(f"UPDATE sections SET pairs = {damage} WHERE source = 'OPERATION'")
        assert flows(ledger) == flows(ledger) == right
    assert len(worked_out) == 3

    # Lines that change after their proof are refused, and not kept.
    month = ledger.month()
    states = reading.prove_all(ledger.books, month)
    ledger.sql("UPDATE sections SET pairs = NULL")
    ledger.clickhouse(
        f"ALTER TABLE finance.journal_entries UPDATE counterparty_id = 77 WHERE tx_id = '{tx(1)}'"
    )
    with pytest.raises(Refused, match="no longer those that were proved"):
        kept_pairs.by_month(ledger.books, states.values(), [])


def test_vouchers_are_classed_one_by_one_though_alike_ones_are_added_up(ledger, worked_out):
    map_chart(ledger)
    ledger.entity()
    ledger.rates("USD,COP,4,2024-12-01,2024-12-30\nUSD,COP,5,2024-12-31,2024-12-31")
    ledger.post("o,2024-12-01,bank,900,0\no,2024-12-01,loans,0,900,,,77", "--opening")
    ledger.post("""
        net 1,2024-12-02,bank,97,0
        net 1,2024-12-02,services,3,0
        net 1,2024-12-02,sales,0,100
        net 2,2024-12-02,bank,48,0
        net 2,2024-12-02,services,2,0
        net 2,2024-12-02,sales,0,50
        rent paid,2024-12-03,services,10,0
        rent paid,2024-12-03,machines,60,0
        rent paid,2024-12-03,accrued,0,60
        rent paid,2024-12-03,bank,0,10
        rent owed,2024-12-03,services,25,0
        rent owed,2024-12-03,machines,7,0
        rent owed,2024-12-03,accrued,0,25
        rent owed,2024-12-03,bank,0,7
        dollars,2024-12-04,bank,10,0,USD
        dollars,2024-12-04,loans,0,40,,,77
        mistake,2024-12-05,loans,33,0
        mistake,2024-12-05,bank,0,33
    """)
    ledger.run("voucher", "reverse", ledger.vouchers(name="mistake")[0]["id"], "--as", "ana")
    ledger.approve()
    # First proved by the freeze's scan, which serves all entities.
    ledger.pay(payment(1, "bank", "customers", 6))
    ledger.close()
    right = {
        "from_customers": 151,
        "to_suppliers": -10,
        "long_lived_assets": -7,
        "borrowed": 40,
        "fx_on_cash": 10,
    }
    assert flows(ledger) == right
    assert worked_out == []
    found = history(ledger, "2024-12", others=SISTER)
    assert pesos(found.flows, "line") == right
    assert pesos([each for each in found.flows if each.other], "line") == {"borrowed": 40}
    assert pesos([each for each in found.movements if each.other], "period") == {202411: -900, 202412: -40}

    # No balance is left on it, but what it stands for decides the flow.
    ledger.post(
        "a,2025-01-05,bank,5,0\na,2025-01-05,deposits,0,5\nb,2025-01-05,deposits,5,0\nb,2025-01-05,sales,0,5"
    )
    with pytest.raises(Refused, match="deposits"):
        history(ledger, "2025-01")
