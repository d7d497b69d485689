"""The statements by line, by cost centre and by month, in the command, on the desk and in the pack."""

import html
import io
import re
import zipfile
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from python_calamine import CalamineWorkbook

from finance_assets.core.entities import Entity
from finance_assets.desk import language
from finance_assets.messages import Message
from finance_assets.reports import by_line, pack, scope
from finance_assets.reports.report import Report, Request, Span, Standing, in_digits
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.desk.test_catalogue import untranslated
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.reports.reading import by, entry, report, table

IFRS = ("--scheme", "ifrs")
ACROSS = ("--from", "2024-12")
LINES = """
    bank,cash
    machines,ppe
    accrued,payables
    capital,capital
    profit,retained_earnings
    loss,retained_earnings
    retained,retained_earnings
    sales,revenue
    services,operating_expenses
"""


@pytest.fixture
def shop(ledger):
    """December has sales of 300 and services of 100, and January 200 and 11. Cash goes from 500 to 740 to 804."""
    ledger.entity("--name", "=Uno <i>S.A.", first="2024-12")
    run("import", "mapping", ledger.file("account,line", LINES), *IFRS)
    ledger.submit(entry("o", "2024-12-01", "bank", "capital", 500), "--opening")
    ledger.post(
        """a,2024-12-09,bank,300,0
        a,2024-12-09,sales,0,300,,,,SHOP
        b,2024-12-10,services,70,0,,,,=HQ
        b,2024-12-10,services,30,0,,,,SHOP
        b,2024-12-10,bank,0,60
        b,2024-12-10,accrued,0,40
        c,2025-01-10,bank,200,0
        c,2025-01-10,sales,0,200,,,,SHOP
        """
        + entry("d", "2025-01-11", "machines", "bank", 150)
        + entry("e", "2025-01-12", "bank", "capital", 25)
        + entry("f", "2025-01-13", "services", "bank", 11)
    )
    return ledger


def lines(name, *options, columns=("amount", "previous"), period="2025-01"):
    return by(report(name, period, *options), "line", *columns)


def test_the_command_gives_each_statement_with_its_comparatives_and_splits(shop, monkeypatch):
    position = lines("balance-sheet", *IFRS)
    assert [position[each] for each in ("assets", "retained_earnings")] == [[954, 740], [-389, -200]]
    assert lines("balance-sheet", *IFRS, period="2024-12")["cash"] == [740, 500]
    assert lines("income-statement", *IFRS, *ACROSS)["profit"] == [-389, ""]
    assert lines("income-statement", *IFRS, period="2025-12")["profit"] == [-189, -200]
    months = ("2024-12", "2025-01", "amount")
    flows = lines("cash-flow", *ACROSS, "--by", "month", columns=months)
    assert [flows[each] for each in ("investing", "closing_cash")] == [[0, -150, -150], [740, 804, 804]]
    changes = report("equity", "2025-12")
    assert len({row["line"] for row in changes}) == len(changes)
    assert by(changes, "line", "amount", "previous")["equity.closing"] == [-914, -700]
    assert sum(Decimal(row["amount"]) for row in changes if row["level"] == "line") == -914
    matrix = table("equity", "2025-12")
    assert re.findall(r"At the end +(\S+) +(\S+) +(\S+)", matrix) == [
        ("500.00", "200.00", "700.00"),
        ("525.00", "389.00", "914.00"),
    ]
    shown = table("balance-sheet", "2025-01", *IFRS)
    assert "previous (2024-12-31)" in shown and "Goodwill" not in shown and "-389" not in shown
    accounts = report("balance-sheet", "2025-01", *IFRS, "--by", "account")
    retained = [row for row in accounts if row["line"] == "retained_earnings"]
    assert by(retained, "account", "amount") == {"": [-389], "sales": [-500], "services": [111]}

    for shape, key, total in ((IFRS, "line", "profit"), ((), "name", "Result")):
        asked = ("income-statement", "2025-01", *ACROSS, *shape)
        assert by(report(*asked, "--by", "month"), key, *months)[total] == [-200, -189, -389]
        assert by(report(*asked, "--cost-center", "SHOP"), key, "amount")[total] == [-470]
        totals = [row for row in report(*asked, "--by", "cost-center") if row[key] == total]
        assert by(totals, "cost_center", "amount") == {"": [11], "'=HQ": [70], "SHOP": [-470]}
        assert re.search(r"-11.00 +-70.00 +470.00 +389.00", table(*asked, "--by", "cost-center"))
        whose = ("report", "income-statement", "--entity", "CO01", *shape)
        assert "Check how it is written" in run(*whose, "--to", "2025-01", "--cost-center", "shop").said
        assert "twelve months" in run(*whose, *ACROSS, "--to", "2025-12", status=REFUSED).said

    services = [
        row
        for row in report("trial-balance", "2024-12", "--by", "cost-center")
        if row["account"] == "services"
    ]
    assert by(services, "cost_center", "closing") == {"'=HQ": [70], "SHOP": [30]}
    assert shop.balances("2025-01", "--cost-center", "SHOP") == {"sales": -200}
    assert shop.balances("2025-01", "--cost-center", "", "--by", "party")["profit"] == -200
    journal = report("journal", "2024-12", "--by", "cost-center")
    assert [row["cost_center"] for row in journal] == ["", "", "", "'=HQ", "SHOP", "SHOP"]
    ledger = ("ledger", "2024-12", "--account", "services")
    assert [Decimal(row["balance"]) for row in report(*ledger, "--by", "cost-center")] == [
        0,
        70,
        70,
        0,
        30,
        30,
    ]
    assert report(*ledger, "--cost-center", "SHOP", "--by", "day")[-1]["balance"] == "30.00"

    shop.pay({"tx_id": 1})
    assert lines("balance-sheet", *IFRS)["cash"] == [904, 840]
    shop.pay({"tx_id": 2})
    monkeypatch.setattr(scope, "LINES_PROVED_IN_A_HURRY", 1)
    hurried = by_line.cash_flows(shop.books, Request(shop.month().entity, 202412, is_hurried=True))
    assert hurried.standing.kind == "behind" and list(hurried.rows())[-1]["amount"] == 840


def followed(browser, page, text):
    """The page behind the first link with this text."""
    answer = browser.get(html.unescape(re.search(rf'href="([^"]*)"[^>]*>(<b>)?{re.escape(text)}<', page)[1]))
    assert answer.status_code == 200, answer.text
    return answer.text


def formulas_of(workbook):
    """Each formula's stored value, beside what its cells add up to."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        sheets = [parts.read(name) for name in parts.namelist() if name.startswith("xl/worksheets/sheet")]
    for sheet in map(ElementTree.fromstring, sheets):
        cells = {cell.get("r"): cell for cell in sheet.iterfind(".//{*}c")}
        for cell in cells.values():
            if formula := cell.findtext("{*}f"):
                assert re.fullmatch(r"([+-]?[A-Z]\d+)+", formula)
                terms = re.findall(r"(-?)([A-Z]\d+)", formula)
                added = sum(int(f"{sign}1") * Decimal(cells[at].findtext("{*}v")) for sign, at in terms)
                yield Decimal(cell.findtext("{*}v")), added


def test_no_formula_adds_a_figure_that_is_too_long_for_a_cell():
    long = Decimal("12345678901234.56")
    rows = [
        {"level": "line", "line": "in", "amount": long, "previous": Decimal(5)},
        {"level": "line", "line": "out", "amount": long - 1, "previous": Decimal(3)},
        {
            "level": "total",
            "line": "net",
            "amount": Decimal(1),
            "previous": Decimal(2),
            "adds": {"in": 1, "out": -1},
        },
    ]
    named = [row | {"name": Message("Total")} for row in rows]
    request = Request(Entity("CO01", "Uno", "", "COP", "UTC", "default", 202412, 12, "monthly", 0), 202412)
    standing, file = Standing("sealed", Message("Total")), io.BytesIO()
    found = Report(
        "Results", request, Span.on(202412), standing, ["name", "amount", "previous"], named.__iter__
    )
    pack.write_workbook(file, [pack.Statement(Message("Results"), found)], pack.Wording(str, in_digits, str))
    assert list(formulas_of(file.getvalue())) == [(2, 2)]
    assert b"12,345,678,901,234.56" in zipfile.ZipFile(file).read("xl/sharedStrings.xml")


def test_the_desk_leads_to_ledgers_and_the_pack_names_its_seal(shop, visitor, monkeypatch):  # noqa: F811
    asked, translate = set(), language.Language.translate
    monkeypatch.setattr(
        language.Language, "translate", lambda self, text: asked.add(text) or translate(self, text)
    )
    ana = visitor("ana", "es-CO")
    menu = ana.get("/reports?to=2025-12").text.partition("NIIF")[2]
    results = followed(ana, menu, "Estado del resultado integral")
    opened = followed(ana, results, "Ingresos de actividades ordinarias")
    last_year = followed(ana, opened[opened.index("sales Sales") :], "300,00")
    assert "-300,00" in last_year and "200,00" not in last_year
    across = ana.get("/reports/income-statement?from=2024-12&to=2025-01&by=cost-center").text
    assert "Centro de costo =HQ" in across
    by_month = followed(ana, across[across.index("Services") :], "30,00")
    assert "centro de costo SHOP" in followed(ana, by_month[by_month.index("Services") :], "30,00")
    assert "Ganancias acumuladas" in followed(ana, menu, "Estado de cambios en el patrimonio")

    page = followed(ana, menu, "Juego para firmar")
    assert page.count("PRELIMINAR:") == page.count("Representante legal") == 4 and "<i>" not in page
    workbook = ana.get("/reports/pack/xlsx?to=2025-12").content
    stored, added = zip(*formulas_of(workbook), strict=True)
    assert stored == added and {954, 189, 914, 804} <= set(stored)
    position = (
        CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        .get_sheet_by_name("Situación financiera")
        .to_python()
    )
    assert position[0][0] == "=Uno <i>S.A." and ["Total de activos", 954, 740] in position

    shop.close()
    shop.finalize()
    saved = ana.get("/reports/pack/html?to=2024-12").text
    assert saved.count(shop.seals()[0]["seal"]) == 4 and "PRELIMINAR" not in saved and "/static" not in saved
    shop.post(entry("late", "2024-12-31", "services", "accrued", 8), "--restate")
    corrected = lines("restatement", columns=("reported", "correction", "restated"), period="2025-12")
    assert [corrected[each] for each in ("profit", "payables")] == [[-200, 8, -192], [-40, -8, -48]]
    assert "-8,00" in followed(ana, menu, "Reexpresión")
    assert "están reexpresados" in followed(ana, menu, "Estado de situación financiera")

    shop.entity(name="CO02")
    run("group", "add", "ALL", "--parent", "CO01")
    run("group", "include", "ALL", "CO02", "--from", "2024-12")
    of_group = ana.get("/reports/balance-sheet?group=ALL&to=2024-12&by=account").text
    assert "CO02: Preliminar" in of_group and "740,00" in followed(ana, of_group, "CO01 bank Bank")
    assert "consolidado" in ana.get("/reports/pack/page?group=ALL&to=2024-12").text
    assert untranslated(asked) == []
