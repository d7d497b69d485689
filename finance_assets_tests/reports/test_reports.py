"""The statements and the books, on tiny ledgers."""

import io
from decimal import Decimal

import pytest
from python_calamine import CalamineWorkbook

from finance_assets.reports import scope
from finance_assets.reports.report import Request
from finance_assets.reports.trial_balance import trial_balance
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.reports.reading import by, entry, report, table


@pytest.fixture
def two_years(ledger):
    """2024 is closed with a profit of 140, and January has a sale of 9."""
    ledger.entity("--name", "Uno S.A.", "--tax-id", "900", first="2024-01")
    ledger.post(entry("o", "2024-01-01", "bank", "capital", 500), "--opening")
    ledger.post(
        entry("a", "2024-01-09", "bank", "sales", 70) + entry("b", "2024-12-09", "services", "accrued", 30)
    )
    ledger.pay({"tx_id": 1}, {"tx_id": 2, "event_ts": "2025-01-07T15:00:00Z", "amount_minor": 900})
    ledger.close()
    return ledger


def test_the_statements_of_a_closed_year_stand_beside_those_of_the_next(two_years):
    closed = by(report("income-statement", "2024-12"), "name", "amount", "previous")
    assert (closed["Sales"], closed["Total expenses"], closed["Result"]) == ([-170, ""], [30, ""], [-140, ""])
    assert by(report("income-statement", "2025-01"), "name", "amount", "previous")["Result"] == [-9, -70]
    sheet = by(report("balance-sheet", "2025-01"), "name", "amount", "previous")
    assert (sheet["Total assets"], sheet["Total liabilities and equity"]) == ([679, 670], [-679, -670])
    assert (sheet["Profit"], sheet["Result of the year"]) == ([-140, -140], [-9, 0])
    assert by(report("balance-sheet", "2024-12"), "name", "amount")["Result of the year"] == [-140]
    shown = run("report", "balance-sheet", "--entity", "CO01", "--to", "2024-12").stdout
    assert "Uno S.A., tax id 900" in shown and "-670" not in shown
    assert two_years.seals(period="2024-12")[0]["seal"] in shown
    assert by(report("by-month", "2024-12"), "period", "result", "volume")["2024-12"] == [-70, 100]


def test_the_journal_is_in_order_and_a_ledger_runs_from_its_opening(two_years):
    journal = report("journal", "2024-12")
    assert [(row["date"][5:], row["number"]) for row in journal[::2]] == [
        ("01-09", "2"),
        ("12-05", ""),
        ("12-09", "3"),
    ]
    assert len(report("journal", "2024-12", "--after-closing")) == 9
    for options in ((), ("--by", "day")):
        assert [
            Decimal(row["balance"]) for row in report("ledger", "2024-12", "--account", "bank", *options)
        ] == [500, 570, 670, 670]
    assert [
        row["balance"] for row in report("ledger", "2024-12", "--account", "bank", "--day", "2024-12-05")
    ] == ["570.00", "670.00", "670.00"]


def test_a_group_of_accounts_has_no_ledger(ledger):
    of_assets = ("--entity", "CO01", "--to", "2024-12", "--account", "assets")
    assert "sub-accounts" in ledger.entity().run("report", "ledger", *of_assets, status=REFUSED).said


def test_an_opening_in_mid_year_counts_only_from_the_years_start(ledger):
    ledger.entity(first="2024-07").post(entry("o", "2024-07-01", "bank", "sales", 600), "--opening")
    ledger.post(entry("a", "2024-07-09", "bank", "sales", 70))
    for options, result, months in (
        ((), -670, "2024-01 \N{EN DASH} 2024-07"),
        (("--from", "2024-07"), -70, "2024-07"),
        (("--from", "2024-03"), -70, "2024-07"),
        (("--from", "2024-01"), -670, "2024-01 \N{EN DASH} 2024-07"),
    ):
        assert by(report("income-statement", "2024-07", *options), "name", "amount")["Result"] == [result]
        shown = table("income-statement", "2024-07", *options)
        assert f"Income statement, {months}, COP" in shown and f"amount ({months})" in shown
        assert ("before 2024-07 come from the imported opening" in shown) == (result == -670)
    assert "previous (2024-01 \N{EN DASH} 2024-08)" in table("income-statement", "2025-08")
    assert "previous (2024-07)" in table("income-statement", "2025-07", "--from", "2025-06")
    run("report", "journal", "--entity", "CO01", "--to", "2024-07", "--day", "2024-09-01", status=REFUSED)


def test_headings_and_columns_say_what_they_cover(ledger, visitor):  # noqa: F811
    ledger.entity(first="2024-10").pay({"tx_id": 1})
    for asked, expected in {
        "income-statement": ["Income statement, 2024-10 \N{EN DASH} 2024-12, COP"],
        "balance-sheet": ["Balance sheet, 2024-12-31, COP", "amount (2024-12-31)", "previous (2024-09-30)"],
        "trial-balance --from 2024-12 --after-closing": [
            "2024-12, after closing, COP",
            "opening (2024-12-01)",
        ],
        "journal --day 2024-12-05": ["Journal, 2024-12-05, COP", "debit (COP)"],
        "ledger --account customers --party 0": ["Customers, party 0, 2024-10"],
    }.items():
        name, *options = asked.split()
        shown = table(name, "2024-12", *options)
        assert [words for words in expected if words not in shown] == []

    ana, sheet = visitor("ana"), "/reports/balance-sheet?to=2024-12"
    assert "Amount (31 Dec 2024)" in ana.get(sheet).text
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(ana.get(f"{sheet}&format=xlsx").content))
    assert workbook.get_sheet_by_index(0).to_python()[3][2] == "Amount (31 Dec 2024)"
    assert ana.get(f"{sheet}&format=csv").text.splitlines()[0].endswith("name,amount,previous")
    day = "/reports/journal?to=2024-12&day=2024-12-05"
    assert "· 5 Dec 2024 · COP" in ana.get(day).text
    assert "journal-CO01-2024-12-05-" in ana.get(f"{day}&format=csv").headers["Content-Disposition"]


def test_a_page_does_not_wait_for_a_large_open_month_and_says_so(ledger, monkeypatch):
    ledger.entity().pay({"tx_id": 1})
    ledger.balances()
    ledger.pay({"tx_id": 2})
    monkeypatch.setattr(scope, "LINES_PROVED_IN_A_HURRY", 1)
    hurried = trial_balance(ledger.books, Request(ledger.month().entity, 202412, is_hurried=True))
    assert hurried.standing.kind == "behind" and list(hurried.rows())[-1]["debit"] == 100
    assert ledger.balances()["bank"] == 200
