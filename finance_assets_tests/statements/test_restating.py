"""A finalised month is corrected by a voucher in a later one, and the statements show the entry where it belongs."""

import re

import pytest

from finance_assets.core.schemes import scheme_named
from finance_assets.errors import Refused
from finance_assets.seal import seals
from finance_assets.statements import reading
from finance_assets.statements.history import Cause
from finance_assets.vouchers import vouchers
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import JOURNAL, REFUSED, amounts
from finance_assets_tests.statements.small_books import history, map_chart, pesos

SALE = "sale,2024-11-05,bank,500,0\nsale,2024-11-05,sales,0,500"
# A bill in dollars that was paid and never booked.
BILL = "bill,2024-11-20,services,10,0,USD,,,HQ\nbill,2024-11-20,pesos,0,40"


def moved(found):
    return pesos(found.movements, "period", "account")


def test_an_earlier_years_error_is_restated_sealed_and_undone(ledger, visitor):  # noqa: F811
    map_chart(ledger)
    ledger.entity("--year-end", 11, first="2024-11")
    ledger.rates("USD,COP,4,2024-11-01,2024-11-30\nUSD,COP,4.8,2024-12-01,2024-12-31")
    ledger.post(SALE)
    assert "not finalised" in ledger.submit(BILL, "--restate", status=REFUSED).said
    with ledger.books.log_in("ana") as ana, pytest.raises(Refused, match="not finalised"):
        ana.call("submit_restatements", "CO01", ana.json([{"name": "x", "date": "2024-11-05", "lines": []}]))
    ledger.close("2024-11")
    ledger.finalize("2024-11")
    sealed, reported = ledger.seals(), {(202411, "bank"): 500, (202411, "sales"): -500}

    assert (
        "only the correction" in ledger.submit(SALE.replace("500", "450"), "--restate", status=REFUSED).said
    )
    assert "before the first" in ledger.submit(BILL.replace("-11-", "-10-"), "--restate", status=REFUSED).said
    ledger.submit(BILL, "--restate", "--opening", status=REFUSED)
    ana, form = visitor("ana"), {"entity": "CO01", "restate": "on"}
    checked = ana.submit(
        "/uploads", {"file": ("bill.csv", ledger.file(JOURNAL, BILL).read_bytes())}, **form
    ).text
    page = ana.submit(
        "/uploads", token=re.search(r'name="token" value="(.*?)"', checked)[1], save=1, **form
    ).text
    assert "As written" in page and "Restates account services on 2024-11-20." in page
    (voucher,) = ledger.vouchers(status="WAITING")
    assert (voucher["date"], voucher["doubts"]) == ("2024-12-01", [])
    shown = ledger.run("voucher", "show", voucher["id"]).stdout
    assert all(word in shown for word in ("2024-11-20", "services", "retained"))

    # It counts once it is in the balances that are read, and no sooner.
    month = ledger.month()
    states = reading.prove_all(ledger.books, month)
    with ledger.books.log_in("bea") as bea:
        vouchers.approve(bea, [vouchers.find(ledger.books, voucher["id"])])
    before = reading.read(ledger.books, month, scheme_named("ifrs"), reading.Wanted(), lambda *_: states)
    assert moved(before) == reported

    assert ledger.balances("2024-12") == amounts(bank=500, pesos=-40, profit=-500, retained=40)
    restated = history(ledger, "2024-12", cost_centers=True)
    assert moved(restated) == reported | {(202411, "services"): 40, (202411, "pesos"): -40}
    corrected = [each for each in restated.movements if each.cause is Cause.RESTATED]
    assert pesos(corrected, "account", "cost_center") == {("services", "HQ"): 40, ("pesos", ""): -40}
    assert pesos(restated.flows, "period", "line") == {
        (202411, "from_customers"): 500,
        (202411, "to_suppliers"): -40,
    }
    as_booked = history(ledger, "2024-12", restated=False)
    assert moved(as_booked) == reported | {(202412, "retained"): 40, (202412, "pesos"): -40}
    assert pesos(as_booked.flows, "period", "line")[202412, "to_suppliers"] == -40
    assert moved(history(ledger, "2024-11")) == reported
    next_year = history(ledger, "2025-12", restated=False)
    assert moved(next_year) == moved(restated)
    assert {each.cause for each in next_year.movements} == {Cause.OTHER}

    ledger.close()
    ledger.finalize()
    (kept,) = seals.document(ledger.books, seals.latest(ledger.books, month), "vouchers.json")
    assert [(line["date"], line["account"], line["amount_minor"]) for line in kept["as_written"]] == [
        ("2024-11-20", "services", 1000),
        ("2024-11-20", "pesos", -4000),
    ]
    assert "0 entries wait" in ledger.submit(BILL, "--restate").said

    # Within its own fiscal year, a result stays on its account. Its reversal in the next year does not.
    ledger.post("late,2024-12-09,services,7,0\nlate,2024-12-09,accrued,0,7", "--restate")
    assert ledger.balances("2025-01")["services"] == 7
    assert moved(history(ledger, "2025-01"))[202412, "services"] == 7
    (late,) = ledger.vouchers(date="2025-01-01")
    ledger.run("voucher", "reverse", voucher["id"], "--as", "ana")
    ledger.run("voucher", "reverse", late["id"], "--as", "ana", "--date", "2025-12-01")
    ledger.approve()
    assert "services" not in ledger.balances("2025-12")
    undone = history(ledger, "2025-12")
    assert moved(undone) == reported
    assert pesos(undone.flows, "period", "line") == {(202411, "from_customers"): 500}

    # A foreign balance is pointed out to the approver.
    ledger.submit("due,2024-11-21,customers,3,0,USD,,9\ndue,2024-11-21,sales,0,12", "--restate")
    assert "revaluation" in ledger.run("voucher", "show", ledger.vouchers(status="WAITING")[0]["id"]).stdout

    assert ledger.seals(period="2024-11") == sealed
    ledger.run("verify")
