"""Each report, on a tiny ledger."""

import csv
import io
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import dagster as dg
from python_calamine import CalamineWorkbook

from finance_assets.defs.schedules import quarter_hourly_anomalies
from finance_assets.reports import formats, scope
from finance_assets.reports.payments import recent_anomalies
from finance_assets.reports.report import Request
from finance_assets.reports.trial_balance import trial_balance
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import REFUSED, run, tx


def report(name, period, *options):
    done = run("report", name, "--entity", "CO01", "--to", period, "--format", "csv", *options)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def table(name, period, *options):
    return run("report", name, "--entity", "CO01", "--to", period, *options).stdout


def by(rows, key, *columns):
    return {row[key]: [row[column] and Decimal(row[column]) for column in columns] for row in rows}


def entry(name, day, debit, credit, amount, details=""):
    return f"{name},{day},{debit},{amount},0,{details}\n{name},{day},{credit},0,{amount},{details}\n"


def test_the_statements_and_books_of_two_years(ledger):
    ledger.entity("--name", "Uno S.A.", "--tax-id", "900", first="2024-01")
    ledger.post(entry("o", "2024-01-01", "bank", "capital", 500), "--opening")
    ledger.post(
        entry("a", "2024-01-09", "bank", "sales", 70) + entry("b", "2024-12-09", "services", "accrued", 30)
    )
    ledger.pay({"tx_id": 1}, {"tx_id": 2, "event_ts": "2025-01-07T15:00:00Z", "amount_minor": 900})
    ledger.close()
    closed = by(report("income-statement", "2024-12"), "name", "amount", "previous")
    assert (closed["Sales"], closed["Total expenses"], closed["Result"]) == ([-170, ""], [30, ""], [-140, ""])
    assert by(report("income-statement", "2025-01"), "name", "amount", "previous")["Result"] == [-9, -70]
    sheet = by(report("balance-sheet", "2025-01"), "name", "amount", "previous")
    assert (sheet["Total assets"], sheet["Total liabilities and equity"]) == ([679, 670], [-679, -670])
    assert (sheet["Profit"], sheet["Result of the year"]) == ([-140, -140], [-9, 0])
    assert by(report("balance-sheet", "2024-12"), "name", "amount")["Result of the year"] == [-140]
    shown = run("report", "balance-sheet", "--entity", "CO01", "--to", "2024-12").stdout
    assert (
        "Uno S.A., tax id 900" in shown
        and ledger.seals(period="2024-12")[0]["seal"] in shown
        and "-670" not in shown
    )
    assert by(report("by-month", "2024-12"), "period", "result", "volume")["2024-12"] == [-70, 100]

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
    assert (
        "sub-accounts"
        in run(
            "report", "ledger", "--entity", "CO01", "--to", "2024-12", "--account", "assets", status=REFUSED
        ).said
    )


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


def test_ageing(ledger):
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


def test_indicators_and_anomalies(ledger, dagster):
    usual = [{"tx_id": n, "amount_minor": 10000 + n, "counterparty_id": 7} for n in range(1, 31)]
    wallet = {
        "debit_account": "bank",
        "credit_account": "suppliers",
        "counterparty_id": 8,
        "amount_minor": 50000,
    }
    out = {**wallet, "debit_account": "suppliers", "credit_account": "bank", "amount_minor": 49000}
    ledger.entity().pay(
        *usual,
        {"tx_id": 31, "amount_minor": 10**14, "counterparty_id": 7},
        {"tx_id": 32, **wallet},
        {"tx_id": 33, **out, "event_ts": "2024-12-05T15:02:00Z"},
        {"tx_id": 34, **wallet, "event_ts": "2024-12-06T15:00:00Z"},
        {"tx_id": 35, **out, "event_ts": "2024-12-06T16:00:00Z"},
    )
    (kpis,) = report("kpis", "2024-12")
    assert (kpis["payments"], kpis["customers"], kpis["ticket_p50"]) == ("35", "2", "100.18")
    ledger.clickhouse("INSERT INTO finance.transactions SELECT * FROM finance.transactions")
    assert report("kpis", "2024-12") == [kpis]
    found = [("outlier", tx(31)), ("in and out", tx(33))]
    assert [(row["kind"], row["id"]) for row in report("anomalies", "2024-12")] == found
    (result,) = dagster.scheduled(quarter_hourly_anomalies, datetime.now(UTC) + timedelta(minutes=10))
    (check,) = result.get_asset_check_evaluations()
    assert not check.passed and check.severity == dg.AssetCheckSeverity.WARN
    assert [(row.data["kind"], row.data["id"]) for row in check.metadata["offending rows"].records] == found
    assert not dagster.scheduled(quarter_hourly_anomalies, datetime.now(UTC) + timedelta(minutes=25))


def test_a_payment_equal_to_another_but_for_its_id_is_an_anomaly(ledger):
    differences = (
        {"event_ts": "2024-12-05T15:00:01Z"},
        {"credit_account": "fees"},
        {"debit_account": "pesos"},
        {"credit_counterparty_id": 7},
        {"reference": "F2"},
        {"cost_center": "north"},
        {"amount_minor": 10001},
        {"status": "REJECTED"},
    )
    ledger.entity().pay({"tx_id": 50}, *({"tx_id": n, **other} for n, other in enumerate(differences, 10)))
    ledger.clickhouse("INSERT INTO finance.transactions SELECT * FROM finance.transactions")
    assert report("anomalies", "2024-12") == []
    between = datetime.now(UTC)
    ledger.pay({"tx_id": 1}, {"tx_id": 2})
    repeats = [("duplicate", tx(1), tx(50)), ("duplicate", tx(2), tx(50))]
    assert [(row["kind"], row["id"], row["same_as"]) for row in report("anomalies", "2024-12")] == repeats
    quarter, entity = timedelta(minutes=15), ledger.month().entity
    assert not list(recent_anomalies(ledger.books, entity, between - quarter, between))
    recent = recent_anomalies(ledger.books, entity, between, between + quarter)
    assert [(row["kind"], row["id"], row["same_as"]) for row in recent] == repeats


def test_amounts_against_the_rate_of_their_instant(ledger):
    quotes = "USD,COP,4000,2024-12-05,official\nUSD,COP,4100,2024-12-05T11:00:00-05:00,desk"
    run("import", "rates", ledger.file("currency,quote,rate,valid_from,source", quotes))
    dollar = {"currency": "USD", "amount_minor": 100, "amount_lcy_minor": 400_000}
    ledger.entity().pay(
        {"tx_id": 1, **dollar},
        {"tx_id": 2, **dollar, "event_ts": "2024-12-05T16:00:00Z"},
        {"tx_id": 3, **dollar, "event_ts": "2024-12-25T16:00:00Z"},
    )
    rows = [(row["id"], row["rate_source"], row["difference"]) for row in report("fx-audit", "2024-12")]
    assert rows == [(tx(2), "desk", "-100.00"), (tx(3), "no rate", "")]


def test_a_payment_with_one_foreign_side_is_audited_once(ledger):
    ledger.entity().rates("USD,COP,4000,2024-12-05")
    dollar = {"currency": "USD", "amount_minor": 100, "amount_lcy_minor": 410_000, "counterparty_id": 7}
    collected = {**dollar, "debit_account": "pesos", "credit_account": "customers", "debit_currency": "COP"}
    paid = {**dollar, "debit_account": "suppliers", "credit_account": "pesos", "credit_currency": "COP"}
    ledger.pay({"tx_id": 1, **collected}, {"tx_id": 2, **collected, "amount_lcy_minor": 400_000})
    off_rate = [1, 4100, 100]
    columns = ("id", "foreign_amount", "recorded", "difference")
    assert by(report("fx-audit", "2024-12"), *columns) == {tx(1): off_rate}
    ledger.pay({"tx_id": 3, **paid}, {"tx_id": 4, **dollar})
    rows = report("fx-audit", "2024-12")
    assert len(rows) == 3 and by(rows, *columns) == {tx(n): off_rate for n in (1, 3, 4)}
    assert by(report("kpis", "2024-12"), "period", "payments", "volume") == {"2024-12": [4, 16300]}


def test_a_page_does_not_wait_for_a_large_open_month_and_says_so(ledger, monkeypatch):
    ledger.entity().pay({"tx_id": 1})
    ledger.balances()
    ledger.pay({"tx_id": 2})
    monkeypatch.setattr(scope, "LINES_PROVED_IN_A_HURRY", 1)
    hurried = trial_balance(ledger.books, Request(ledger.month().entity, 202412, is_hurried=True))
    assert hurried.standing.kind == "behind" and list(hurried.rows())[-1]["debit"] == 100
    assert ledger.balances()["bank"] == 200


def test_a_workbook_has_numbers_keeps_text_and_goes_on_in_another_sheet(monkeypatch):
    monkeypatch.setattr(formats, "MOST_SHEET_ROWS", 4)
    rows = [{"name": "=1+1", "amount": Decimal("12.50")}] * 2 + [
        {"name": "0105", "amount": Decimal("12345678901234567.89")}
    ]
    formats.write_workbook(file := io.BytesIO(), rows, ["name", "amount"], ["Title"])
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.getvalue()))
    first, second = (book.get_sheet_by_index(index).to_python() for index in (0, 1))
    assert first[2:] == [["=1+1", 12.5]] * 2 and second[1:] == [
        ["name", "amount"],
        ["0105", "12,345,678,901,234,567.89"],
    ]
