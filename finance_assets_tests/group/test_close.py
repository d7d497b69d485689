"""A group's vouchers, seals and archive: by command, in Dagster and on the desk."""

import json
import re
import shutil
from hashlib import sha256

import pytest

from finance_assets.core.schemes import scheme_named
from finance_assets.defs import groups, tags
from finance_assets.errors import Refused
from finance_assets.group import checks, closing, vouchers
from finance_assets.group.register import group_named
from finance_assets.group.seals import GroupMonth
from finance_assets.seal import seals
from finance_assets.seal.group_audit import GroupAudit
from finance_assets.seal.pack import FolderShelf
from finance_assets.seal.retention import recorded_objects
from finance_assets.statements.history import Movement
from finance_assets_tests.dagster_driver import materialised
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import REFUSED, WAITING, run
from finance_assets_tests.end_to_end.test_seal_script import recompute

MAPPING = """
    bank,cash\ncustomers,receivables\ndeposits,investments\nsuppliers,payables\ncapital,capital
    sales,revenue\nservices,operating_expenses
"""
HEADER = "entry,date,line,debit,credit,currency,party"
# A margin of 1,000 that the subsidiary made on stock which the parent still holds. A fifth is the minority's.
MARGIN = """
    margin,2024-11-30,cost_of_sales,1000,\nmargin,2024-11-30,inventories,,1000
    margin,2024-11-30,non_controlling,200,\nmargin,2024-11-30,retained_earnings,,200
"""
BILL = "{0},2024-11-10,services,{1},0,,,1\n{0},2024-11-10,suppliers,0,{1},,,1"


@pytest.fixture
def group(ledger):
    """CO01 owns 80% of US01, from October."""
    ledger.entity(first="2024-10").entity(name="US01", currency="USD", first="2024-10")
    run("import", "mapping", ledger.file("account,line", MAPPING), "--scheme", "ifrs")
    run("group", "add", "ALL", "--parent", "CO01")
    run("group", "include", "ALL", "US01", "--from", "2024-10", "--share", 80, "--investment", "deposits")
    return ledger


@pytest.fixture
def trading(group):
    """The dollar goes from 4,000 to 4,200. In November CO01 bills US01 for ten, and US01 books nine."""
    for party, entity in enumerate(("CO01", "US01"), 1):
        run("entity", "set", entity, "--party", party)
    group.rates("USD,COP,4000,2024-10-01,2024-10-31\nUSD,COP,4200,2024-11-01,2024-11-30")
    group.submit(
        "o,2024-10-01,deposits,320000\no,2024-10-01,bank,80000\no,2024-10-01,capital,,400000", "--opening"
    )
    group.submit("o,2024-10-01,bank,100\no,2024-10-01,capital,,100", "--opening", entity="US01")
    group.submit("1,2024-11-10,customers,42000,0,,,2\n1,2024-11-10,sales,0,42000,,,2")
    group.post(BILL.format(1, 9), entity="US01")
    return group


def submit(ledger, rows, *options, status=0):
    path = ledger.file(HEADER, rows)
    return run("group", "voucher", "import", "ALL", path, "--as", "ana", *options, status=status).said


def decide(move, number, *options, person="bea", status=0):
    return run("group", "voucher", move, "ALL", number, "--as", person, *options, status=status).said


def close(period="2024-11", status=0):
    return run("group", "close", "ALL", period, status=status).said


def revisions(ledger):
    return [(each["period"][5:], each["current"]) for each in ledger.listing("group", "seals", "ALL")]


def test_a_voucher_counts_once_a_second_person_has_approved_what_they_saw(group):
    def moved():
        found = vouchers.movements(group.books, group_named(group.books, "ALL"), scheme_named("ifrs"), 202412)
        return {(each.period, each.line): each.minor for each in found if each.line == "inventories"}

    wrong = """
        a,2024-11-30,cash,5,\na,2024-11-29,assets,,4
        b,2024-11-30,ppe,5,,USD\nb,2024-11-30,goodwill,,5,,7
        c,2024-09-30,ppe,5,\nc,2024-09-30,goodwill,,5
    """
    said = submit(group, MARGIN.strip() + wrong, status=REFUSED)
    for row, cause in (
        (6, "moves no cash"),
        (6, "differ by 1"),
        (7, "assets is not a line"),
        (7, "has one date"),
        (8, "all in COP"),
        (9, "no party"),
        (10, "starts in 2024-10"),
    ):
        assert re.search(f"row {row}: .*{cause}", said), said
    submit(group, MARGIN, "--dry-run")
    assert group.listing("group", "voucher", "list", "ALL") == []

    assert "1 entries wait" in submit(group, MARGIN) and "1 skipped" in submit(group, MARGIN)
    assert "with other lines" in submit(group, MARGIN.replace("1000", "900"), status=REFUSED)
    assert "second person" in decide("approve", 1, person="ana", status=REFUSED) and moved() == {}
    with group.books.log_in("bea") as bea, group.books.log_in("ana") as ana, group.admin() as owner:
        cash = '[{"line": "cash", "amount_minor": 1}, {"line": "ppe", "amount_minor": %d}]'
        for pg, statement, cause in (
            (bea, "SELECT approve_group_voucher('ALL', 1, 'other')", "not those that were shown"),
            (group.books.pg, "SELECT approve_group_voucher('ALL', 1, digest) FROM group_vouchers", "roles"),
            (ana, f"SELECT submit_group_voucher('ALL', 'x', '2024-11-30', '{cash % -1}')", "no cash"),
            (ana, f"SELECT submit_group_voucher('ALL', 'x', '2024-11-30', '{cash % -2}')", "differ"),
            (owner, "UPDATE group_vouchers SET lines = '[]'", "final"),
            (owner, "DELETE FROM group_vouchers", "final"),
        ):
            with pytest.raises(Refused, match=cause):
                pg.execute(statement)
    decide("reject", 1, "--reason", "Too early")
    submit(group, MARGIN)
    decide("approve", 2)
    assert moved() == {(202411, "inventories"): -100000}
    assert "POSTED" in decide("reject", 2, "--reason", "Too late", status=REFUSED)
    decide("reverse", 2, "--date", "2024-12-01", person="ana")
    assert "already reversed" in decide("reverse", 2, person="ana", status=REFUSED)
    decide("approve", 3)
    assert moved() == {(202411, "inventories"): -100000, (202412, "inventories"): 100000}
    assert "kept for good" in run("group", "remove", "ALL", status=REFUSED).said


def test_a_group_is_sealed_over_its_members_and_checked_offline(trading, visitor, tmp_path, monkeypatch):  # noqa: F811
    ledger, ana, bea, page = trading, visitor("ana"), visitor("bea", "es"), "/groups/ALL/2024-11"
    ledger.close("2024-11")
    assert "seal: US01" in close(status=WAITING) and "US01" in bea.get(page).text
    ledger.close("2024-11", "US01")
    assert re.search("(?s)2024-10 is sealed.*intercompany_balances_agree.*4,200", close(status=REFUSED))
    assert "4,200.00" in ana.get(page).text and page in ana.get("/?to=2024-11").text
    ledger.post(BILL.format(2, 1), entity="US01")
    ledger.close("2024-11", "US01")

    upload = "/uploads?kind=journal"
    assert 'name="group" value="ALL"' in ana.get(f"{upload}&group=ALL").text
    checked = ana.submit(upload, files={"file": ledger.file(HEADER, MARGIN).read_bytes()}, group="ALL")
    token = re.search('name="token" value="(.+?)"', checked.text)[1]
    assert ana.submit(upload, group="ALL", token=token, save="1").url.path == page
    assert "need a decision: 1" in close(status=WAITING)
    digest = re.search('name="digest" value="(.+?)"', bea.get(page).text)[1]
    assert "notice refused" in bea.submit(page, move="approve", number="1", digest="0" * 64).text
    bea.submit(page, move="approve", number="1", digest=digest)

    with monkeypatch.context() as patch:  # a close that is cut short while it archives
        patch.setattr(closing, "_write", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            close()
    assert "ALL 2024-11: its seal is not archived" in run("verify", status=REFUSED).said
    signed = close().split()[-1]
    assert signed in close() and signed in bea.get(page).text
    assert revisions(ledger) == [("10", True), ("11", True)]

    pack = tmp_path / "pack"
    run("archive", "download", pack)
    [folder] = pack.glob("_groups/ALL/2024-11/r1-*")
    assert {f"{folder.relative_to(pack)}/rates.json"} <= {
        each.key for each in recorded_objects(ledger.books.pg)
    }
    sealed = {
        row["line"]: row["amounts_minor"][0]
        for name in ("position.json", "results.json")
        for row in json.loads((folder / name).read_bytes())["lines"]
    }
    # The minority has a fifth of 90 dollars, and of a loss of ten, each with its 200 of the margin.
    right = {"cash": 500_000, "receivables": 0, "inventories": -1000, "non_controlling": -75_400}
    right |= {"revenue": 0, "profit": 1000, "minority_profit": 8600}
    assert {line: sealed[line] / 100 for line in right} == right
    said = run("verify", "--archive", pack, "--seal", signed).said
    assert "ALL: 2024-10 to 2024-11 match" in said and "Not vouched" not in said
    assert f"ALL 2024-11 r1 {signed} ok" in recompute(pack).stdout
    an_altered_pack_is_found_out(pack, folder.relative_to(pack), signed)
    each_input_makes_it_stale(ledger)
    ledger.close("2024-11")
    close()
    run("group", "remove", "ALL", "US01")  # a mistyped share can be put right
    run("group", "include", "ALL", "US01", "--from", "2024-10", "--share", 75, "--investment", "deposits")
    assert not any(is_current for _, is_current in revisions(ledger))
    close()
    assert revisions(ledger)[-1] == ("11", True)
    with ledger.admin() as owner:
        owner.execute("SET session_replication_role = replica")
        owner.execute("DELETE FROM group_seals WHERE seal_hash = %s", [signed])
    said = run("verify", status=REFUSED).said
    assert f"which Postgres lacks ({signed})" in said and f"names the seal {signed} as `replaces`" in said


def an_altered_pack_is_found_out(pack, folder, signed):
    def altered(change):
        copy = pack.with_name(change.__name__)
        shutil.copytree(pack, copy)
        index = json.loads((copy / "pack.json").read_bytes())
        change(copy, index)
        (copy / "pack.json").write_text(json.dumps(index))
        assert recompute(copy).returncode == 1
        return run("verify", "--archive", copy, "--seal", signed, status=REFUSED).said

    def a_figure_and_its_manifest(copy, index):
        position, manifest = copy / folder / "position.json", copy / folder / "manifest.json"
        old = sha256(position.read_bytes()).hexdigest()
        position.write_text(position.read_text().replace("50000000", "60000000"))
        manifest.write_text(manifest.read_text().replace(old, sha256(position.read_bytes()).hexdigest()))
        index["groups"][-1]["sha256"] = sha256(manifest.read_bytes()).hexdigest()

    def a_member_and_a_month_left_out(copy, index):
        del index["manifests"][-1], index["groups"][0]

    assert "position.json is not the document that was sealed" in altered(a_figure_and_its_manifest)
    said = altered(a_member_and_a_month_left_out)
    assert "of US01, which is missing" in said and "as `previous`, which is missing" in said


def each_input_makes_it_stale(ledger):
    def mapped(row):
        run("import", "mapping", ledger.file("account,line", row), "--scheme", "ifrs")

    def current():
        return {month for month, is_current in revisions(ledger) if is_current}

    mapped("machines,ppe")
    ledger.rates("USD,COP,4300,2024-12-01\nEUR,COP,4600,2024-11-05")
    assert current() == {"10", "11"}
    for change, undo, left in (
        (lambda: mapped("sales,other_income"), lambda: mapped("sales,revenue"), {"10"}),
        (lambda: ledger.rates("USD,COP,4201,2024-11-05,2024-11-05"), None, {"10"}),
        (lambda: (decide("reverse", 1, person="ana"), decide("approve", 2)), None, {"10"}),
        (
            lambda: run("entity", "set", "US01", "--party", 3),
            lambda: run("entity", "set", "US01", "--party", 2),
            set(),
        ),
    ):
        change()
        assert current() == left
        undo() if undo else close()
        assert current() == {"10", "11"}
    ledger.post("late,2024-10-20,services,5\nlate,2024-10-20,bank,,5")
    assert current() == set()


def test_an_archived_voucher_must_balance_and_have_had_a_second_person(tmp_path):
    def kept(name, content):
        (tmp_path / name).write_text(text := json.dumps(content))
        return {"key": name, "version_id": "", "sha256": sha256(text.encode()).hexdigest(), "size": len(text)}

    own = kept(
        "vouchers.json",
        [{"number": 1, "prepared_by": "ana", "approved_by": "ana", "lines": [{"amount_minor": 1}]}],
    )
    seal = kept("seal.json", {"format": 1, "documents": {"vouchers.json": own["sha256"], "rates.json": ""}})
    assert list(
        GroupAudit(FolderShelf(tmp_path, None)).revision({"seal.json": seal, "vouchers.json": own})
    ) == [
        "vouchers.json: voucher 1 was not approved by a second person",
        "vouchers.json: voucher 1 does not balance",
        "seal.json names rates.json, which the manifest leaves out",
    ]


def test_dagster_seals_each_month_that_can_be_and_marks_those_that_go_stale(trading, dagster, monkeypatch):
    ledger, cursor = trading, None
    dagster.instance.add_dynamic_partitions("group", ["ALL"])

    def tick():
        nonlocal cursor
        found = dagster.tick(groups.finish_group_close, cursor)
        cursor = found.cursor
        runs = [
            dagster.run("close_group", each.partition_key, each.tags) for each in found.run_requests or []
        ]
        return runs, [(each.partition, each.passed) for each in found.asset_events]

    waiting = dagster.run("close_group", "ALL|2024-10")
    assert waiting.success and not materialised(waiting) and tick() == ([], [])
    assert "CO01, US01" in dagster.instance.get_run_by_id(waiting.run_id).tags[tags.WAITING]
    ledger.close("2024-11")
    ledger.close("2024-11", "US01")
    [october], _ = tick()
    assert materialised(october)["group_statements"]["seal"].value in close("2024-10")
    assert set(dagster.shown_checks("ALL|2024-10").values()) == {"SUCCEEDED"}
    [november], _ = tick()
    assert not november.success and not materialised(november)
    assert dagster.red_checks("ALL|2024-11") == {"intercompany_balances_agree"}
    assert tick() == ([], [])

    ledger.rates("USD,COP,4001,2024-10-05,2024-10-05")
    lopsided = Movement(202410, "", "", "ppe", 1)
    monkeypatch.setattr(vouchers, "movements", lambda *_: [lopsided])
    [again], marks = tick()
    assert not again.success and marks == [("ALL|2024-10", False)]
    assert dagster.red_checks("ALL|2024-10") == {"statements_tie", "seal_is_current"}

    monkeypatch.undo()
    checked, rates = checks.checked, ["EUR,COP,4600,2024-10-31", "USD,COP,4400,2024-10-31,2024-10-31"]

    def while_rates_arrive(books, month):
        """And as if the members owed each other euros."""
        found = checked(books, month)
        if rates:
            ledger.rates(rates.pop(0))
        return found._replace(currencies={"USD", "EUR"})

    monkeypatch.setattr(checks, "checked", while_rates_arrive)
    sealed = closing.close_month(ledger.books, GroupMonth(group_named(ledger.books, "ALL"), 202410))
    position = json.loads(seals.documents(ledger.books, sealed)["position.json"])["lines"]
    assert [row["amounts_minor"][0] for row in position if row["line"] == "cash"] == [520_000_00]
    assert revisions(ledger) == [("10", False), ("10", True)]
    ledger.rates("EUR,COP,4601,2024-10-31")
    assert revisions(ledger) == [("10", False), ("10", False)]
