"""Accounts get their lines, the lines follow the chart, and a seal keeps those of its day."""

import pytest

from finance_assets.core import mapping_import, mappings, puc_lines
from finance_assets.core.chart import Chart, load_chart
from finance_assets.core.controls import Waiting
from finance_assets.core.schemes import scheme_named
from finance_assets.errors import Refused
from finance_assets.intake import puc
from finance_assets.seal import seals
from finance_assets_tests.driver import REFUSED, run

LINES = """
    assets,Cash and cash equivalents
    machines,PPE
    accrued,Beneficios a los empleados
    services,employee benefits
    capital,capital
    profit,retained_earnings
    loss,retained_earnings
    retained,retained_earnings
    sales,revenue
    fees,
"""


def give(ledger, rows, *options, scheme="ifrs", status=0):
    path = ledger.file("account,line", rows)
    return run("import", "mapping", path, "--scheme", scheme, *options, status=status).said


def lines(ledger, period="2024-12"):
    return mappings.lines_of(ledger.books, ledger.month(period), scheme_named("ifrs"))


def test_a_mapping_is_checked_logged_and_follows_the_chart(ledger):
    ledger.entity()
    said = give(ledger, "bank,csh\nsales,profit\nfees,revenue\nfees,revenue", status=REFUSED)
    assert "row 2, column line: 'csh' is no line of ifrs; the nearest is cash" in said
    assert "row 3, column line: 'profit' is worked out" in said and "already on row 4" in said
    said = give(ledger, "assets,payables\nloss,reserves\nnobody,cash\ncustody,cash", status=REFUSED)
    assert "row 2, column line: payables does not take bank, whose type is asset; give that account" in said
    assert "row 3, column line: loss has the role loss" in said
    assert "nobody is not in the chart" in said and "cash does not take custody" in said
    assert "no chart named other" in give(ledger, LINES, "--chart", "other", status=REFUSED)
    give(ledger, LINES, "--dry-run")
    assert lines(ledger) == {}

    assert "6 account(s) still have no line, starting with fees, fx_gain" in give(ledger, LINES)
    assert lines(ledger) == {
        **dict.fromkeys(("bank", "pesos", "customers", "deposits"), "cash"),
        **dict.fromkeys(("profit", "loss", "retained"), "retained_earnings"),
        **{"machines": "ppe", "accrued": "employee_payables", "services": "employee_expenses"},
        **{"capital": "capital", "sales": "revenue"},
    }
    give(ledger, "machines,none\nsales,other_income", "--as", "ana")
    logged = [(row["who"], row["item"], row["old"], row["new"]) for row in ledger.listing("log")[:2]]
    assert logged == [("ana", "machines", "ppe", ""), ("ana", "sales", "revenue", "other_income")]
    assert lines(ledger)["machines"] == "cash"
    assert "new scheme of your own" in give(ledger, "custody,Any text\naccrued,7.1", scheme="Board")

    ledger.post("1,2024-12-10,bank,5,0\n1,2024-12-10,sales,0,5")
    moved = run("import", "chart", ledger.file("code,name,type,parent", "bank,,,none"), status=REFUSED)
    assert "its figures leave their line" in moved.said
    ledger.chart("code,name,type,parent,remove\naccrued,,,,yes\nservices,,asset\nodd,Odd,equity,assets")
    assert not {"accrued", "services", "odd"} & lines(ledger).keys()
    stored = load_chart(ledger.books, "default").mappings
    assert stored["board"] == {"custody": "Any text"} and "services" not in stored["ifrs"]

    ledger.chart("code,name,type,parent,role\nkept,Kept,equity,capital,retained_earnings")
    with pytest.raises(Refused, match="kept has the role retained_earnings"):
        lines(ledger)


def test_a_seal_keeps_its_mapping_and_goes_stale_until_it_is_signed_off(ledger):
    def is_current(period):
        return seals.is_current(ledger.books, ledger.month(period))

    ledger.entity().post("1,2024-12-10,bank,5,0\n1,2024-12-10,sales,0,5")
    with pytest.raises(Waiting):
        ledger.close(approve=False)
    [waiting] = ledger.vouchers(status="WAITING")
    give(ledger, LINES)
    ledger.close()
    assert ledger.vouchers(id=waiting["id"])[0]["status"] == "POSTED"

    give(ledger, "machines,intangibles")
    assert is_current("2024-12"), "nothing was posted to it"
    assert "CO01 2024-12" in give(ledger, "assets,receivables")
    assert "no current, archived seal" in ledger.finalize(status=REFUSED).said
    posted = ledger.posted()
    ledger.close()
    assert ledger.posted() == posted
    assert "receivables" in run("seal", "diff", "2024-12", "--entity", "CO01").said
    ledger.finalize()

    ledger.close("2025-01")
    # Only last year used it, but January's statements show last year too.
    give(ledger, "sales,other_income\nfees,revenue")
    assert is_current("2024-12") and not is_current("2025-01")
    assert [lines(ledger)[code] for code in ("bank", "sales", "fees")] == [
        "receivables",
        "revenue",
        "revenue",
    ]
    assert lines(ledger, "2025-01")["sales"] == "other_income"
    with ledger.admin() as admin:
        as_released = (
            "SELECT basis_holds(entity_id, period, basis - 'mappings') FROM seals WHERE period = 202501"
        )
        assert admin.execute(as_released).fetchone()[0]
    run("verify")


@pytest.mark.parametrize("slip", ["ifsr", "IFR", "ifrs18", "NIIF", "sta", "cosfi", "two words", ""])
def test_a_mistyped_scheme_is_refused(slip):
    with pytest.raises(Refused):
        mapping_import.scheme_meant(slip)
    assert [mapping_import.scheme_meant(name) for name in ("IFRS", "sat", "tax")] == ["ifrs", "sat", "tax"]


def with_preset(stored, codes):
    accounts = puc.derive(dict.fromkeys([*stored.accounts, *codes.split()], ""), ())
    return mapping_import.carried_over(stored, Chart(accounts.values()), codes.split())


def test_the_preset_gives_every_code_a_line_that_takes_it():
    prefixes = {code[:n] for code in puc_lines.LINES for n in (1, 2, 4, 6)}
    chart = with_preset(Chart([]), " ".join([*prefixes, "360505", "361005", "370505", "8", "9105"]))
    assert mapping_import.without_line(chart, "ifrs") == []
    assert chart.accounts.keys() - mappings.lines_in(chart, "ifrs").keys() == {"8", "9105"}


def test_the_preset_leaves_a_persons_rows_in_force():
    chart = with_preset(Chart([]), "13 130505 135510 21 210505 24 240405 530520 530525")
    assert chart.mappings["ifrs"] == {
        **{"13": "receivables", "135510": "other_current_assets", "21": "current_borrowings"},
        **{"24": "other_taxes", "240405": "tax_payable"},
        **{"530520": "finance_costs", "530525": "exchange_differences"},
    }
    own = {"13": "receivables", "21": "borrowings", "24": "payables", "530520": "operating_expenses"}
    chart = with_preset(
        Chart(chart.accounts.values(), {"ifrs": own}), "1355 135505 2110 240410 530520 530525"
    )
    found = mappings.lines_in(chart, "ifrs")
    assert own.items() <= found.items()
    assert [found[code] for code in ("135505", "135510", "2110", "240405", "240410", "530525")] == [
        *("tax_receivable", "receivables", "borrowings", "payables", "payables", "exchange_differences")
    ]
