"""Groups by command and on the desk."""

import pytest

from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import REFUSED, run

MAPPING = """
    bank,cash
    customers,receivables
    deposits,investments
    suppliers,payables
    capital,capital
    sales,revenue
    services,operating_expenses
    fx_gain,exchange_differences
    fx_loss,exchange_differences
"""


def refusal(*arguments):
    return run(*arguments, status=REFUSED).said


@pytest.fixture
def bea(visitor):  # noqa: F811
    return visitor("bea")


def test_what_is_not_handled_is_refused_and_a_mistake_is_undone(ledger):
    ledger.entity().entity(name="B").entity(name="LATE", first="2025-01").entity("--year-end", 6, name="JUNE")
    run("group", "add", "G", "--parent", "co01")
    run("group", "add", "OTHER", "--parent", "JUNE")
    include = ("group", "include", "g", "--from", "2024-12")
    for arguments, cause in (
        ((*include, "B", "--share", 50), "gives no control"),
        ((*include, "B", "--share", "NaN"), "is a percentage"),
        ((*include, "B", "--investment", "sales"), "not an asset account"),
        ((*include, "LATE"), "LATE has no books for 2024-12"),
        ((*include, "JUNE"), "group within a group"),
        ((*include, "OTHER"), "group within a group"),
        (("group", "include", "OTHER", "B", "--from", "2024-12"), "different year-ends"),
        (("group", "add", "b", "--parent", "CO01"), "id of an entity"),
        (
            ("entity", "add", "g", "--currency", "COP", "--timezone", "UTC", "--first-period", "2024-12"),
            "id of a group",
        ),
    ):
        assert cause in refusal(*arguments), arguments
    assert "B has no party" in run(*include, "B", "--share", "66,5%", "--investment", "deposits").said
    for arguments, cause in (
        ((*include, "B", "--share", 90), "change of share"),
        (("group", "add", "SUB", "--parent", "B"), "group within a group"),
        (
            ("group", "include", "G", "LATE", "--from", "2025-01", "--investment", "deposits"),
            "no party: B, LATE",
        ),
        (("entity", "set", "B", "--year-end", 6), "is in the group G"),
        (("entity", "remove", "B"), "is in the group G"),
    ):
        assert cause in refusal(*arguments), arguments
    assert [(row["entity"], row["share"]) for row in ledger.listing("group", "list")][:2] == [
        ("CO01", "100"),
        ("B", "66.5"),
    ]
    run("group", "remove", "G", "B", "--as", "bea")
    run("group", "remove", "OTHER")
    assert [row["entity"] for row in ledger.listing("group", "list")] == ["CO01"]
    assert (
        ledger.listing("log", "--entity", "G")[0].items()
        >= {"who": "bea", "action": "member removed"}.items()
    )


def test_a_difference_in_the_currency_that_is_owed_shows_on_each_members_month(ledger, bea):
    ledger.entity("--party", 71).entity("--party", 72, name="US01", currency="USD")
    run("import", "mapping", ledger.file("account,line", MAPPING), "--scheme", "ifrs")
    ledger.rates("USD,COP,4000,2024-12-01,2024-12-30\nUSD,COP,4310,2024-12-31,2024-12-31")
    assert "was added" in bea.submit("/setup/groups", change="add", group="G", parent="CO01").text
    terms = {"member": "US01", "from": "2024-12", "share": "100"}
    assert "US01 is now in G" in bea.submit("/setup/groups?group=G", change="include", **terms).text
    ledger.post("1,2024-12-10,customers,10,0,,,71\n1,2024-12-10,sales,0,10,,,71", entity="US01")
    ledger.post("1,2024-12-10,services,7,0,USD,28000,72\n1,2024-12-10,suppliers,0,7,USD,28000,72")

    # Three dollars at the closing rate. The parent has not revalued the other seven, which is no difference.
    asked = ("--group", "G", "--to", "2024-12")
    rows = ledger.listing("report", "intercompany", *asked)
    assert [(row["subject"], row["translation"], row["difference"]) for row in rows] == [
        ("balances", "2170.00", "12930.00"),
        ("transactions", "0.00", "-12100.00"),
    ]
    assert "2 difference(s)" in run("report", "balance-sheet", *asked).said
    for page in ("/months/CO01/2024-12", "/months/US01/2024-12", "/reports/intercompany?group=G&to=2024-12"):
        assert "12,930.00" in bea.get(page).text, page
    assert "saldos" in bea.get("/months/US01/2024-12?lang=es").text

    ledger.post("2,2024-12-11,services,3,0,USD,12000,72\n2,2024-12-11,suppliers,0,3,USD,12000,72")
    assert {row["difference"] for row in ledger.listing("report", "intercompany", *asked)} == {"0.00"}
