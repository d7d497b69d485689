"""Who may do what on the desk, and that every page answers in both languages."""

import html
import re

import pytest

from finance_assets.desk import language, sessions, visit
from finance_assets.desk.app import CHANGE, serve
from finance_assets.errors import Refused
from finance_assets.reports.catalogue import REPORTS
from finance_assets_tests.desk.test_catalogue import untranslated
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.local.conftest import eventually

ENTRY = "<i>x</i>,2024-12-10,customers,10,0,USD,400,3\n<i>x</i>,2024-12-10,sales,0,10,USD,400"


def test_logins_expire_are_throttled_and_end_with_the_database_login(ledger, visitor, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(sessions, "now", lambda: clock[0])
    monkeypatch.setattr(visit, "now", lambda: clock[0])
    stranger = visitor()
    assert stranger.get("/vouchers").url.path == "/login"
    assert stranger.get("/login", headers={"Host": "other.example"}).status_code == 400
    assert stranger.post("/login", data={"login": "bea", "password": "x"}).status_code == 403
    service = re.search(r"//(.*?):(.*?)@", ledger.books.settings.postgres_url.get_secret_value())
    assert stranger.log_in(*service.groups()).status_code == 401
    assert [stranger.log_in("bea", wrong).status_code for wrong in ("", *"abcd")] == [401] * 5
    assert stranger.log_in("bea").status_code == 429
    clock[0] += 301
    assert stranger.log_in("bea", path="/login?next=//other.example").url.path == "/"
    clock[0] += sessions.IDLE_S - 1
    assert stranger.get("/?unattended=1").url.path == "/"
    clock[0] += 2
    assert stranger.get("/").url.path == "/login"

    run("user", "add", "leaver", "--role", "auditor")
    leaver = visitor("leaver")
    run("user", "disable", "leaver")
    assert leaver.get("/").url.path == "/login"


def test_an_auditor_only_reads_and_no_form_works_without_its_token(ledger, visitor):
    ledger.entity().submit(ENTRY)
    run(
        "import",
        "statement",
        ledger.file("date,amount", "2024-12-03,5"),
        "--entity",
        "CO01",
        "--account",
        "bank",
    )
    run("user", "add", "reader", "--role", "auditor")
    auditor, bea, voucher = visitor("reader"), visitor("bea"), ledger.vouchers()[0]["id"]
    item = re.search(r'name="item" value="(.*?)"', bea.get("/reports/reconciliation").text)[1]
    fields = {
        **{"move": "request", "voucher": f"{voucher}:0", "reason": "no", "kind": "rates", "save": "1"},
        **{"decision": "explain", "item": item, "note": "x", "account": "bank", "to": "2024-12"},
    }
    before = ledger.sql("SELECT count(*) FROM audit_log")
    for template in CHANGE.keys() - {"/logout"}:
        path = template.replace("{id:uuid}", voucher).format(entity="CO01", period="2024-12", sha256="0")
        assert bea.post(path, data=fields).status_code == 403
        assert (
            "roles do not allow" in (said := auditor.submit(path, {"file": ("a", b"a")}, **fields).text)
            or "does not have" in said
        )
    assert "not those that were shown" in bea.submit("/vouchers", voucher=f"{voucher}:0").text
    assert (
        ledger.sql("SELECT count(*) FROM audit_log") == before and ledger.vouchers()[0]["status"] == "WAITING"
    )
    run("user", "disable", "reader")


def test_uploads_are_previewed_limited_and_logged(ledger, visitor, monkeypatch):
    ledger.entity()
    ana = visitor("ana")
    texts = {
        "rates": "currency;quote;rate;valid_from\nUSD;COP;4.100;31/12/2024",
        "chart": "code,name,type,owner\nnew,New,asset,The sales team of the north",
        "statement": "date,amount\n2024-12-03,5",
    }
    for kind, text in texts.items():
        options = {"kind": kind, "account": "bank"}
        checked = ana.submit("/uploads", {"file": ("../f.csv", text.encode())}, **options)
        assert ("ambiguous" in checked.text) == (kind == "rates") == (checked.status_code == 422)
        assert ("changes no figure" in checked.text) == (kind == "chart")
        assert "Choose a file" in ana.submit("/uploads", token="other", save=1, **options).text
        token = re.search(r'name="token" value="(.+?)"', checked.text)[1]
        options |= {"token": token, "save": 1, "decimal": "comma"}
        assert "checked again" in ana.submit("/uploads", **options).text
        saved = ana.submit("/uploads", **options).text
        assert re.search(r"New[\w ]*: 1\.", saved) and "Nothing is saved yet" not in saved
    uploads = [row for row in ledger.listing("log") if row["detail"].startswith("file: f.csv")]
    assert [row["who"] for row in uploads] == ["ana"] * 3
    monkeypatch.setattr(visit, "LARGEST_UPLOAD_MB", 0)
    assert ana.submit("/uploads", {"file": ("f.csv", b"x" * 5000)}).status_code == 413


def test_a_column_is_asked_about_once(ledger, visitor):
    ledger.entity()
    ana, options = visitor("ana"), {"kind": "statement", "account": "bank"}

    def check(row):
        return ana.submit("/uploads", {"file": ("f.csv", f"date,amount,Kosten\n{row}".encode())}, **options)

    asked = check("2024-12-03,100,3")
    assert asked.status_code == 422 and "Say what it is" in asked.text and "--column" not in asked.text
    token = re.search(r'name="token" value="(.+?)"', asked.text)[1]
    answers = options | {"token": token, "column:Kosten": "fee", "save_layout": "my bank"}
    assert ">3.00<" in ana.submit("/uploads", **answers).text
    assert "New bank lines: 1." in ana.submit("/uploads", save=1, **answers).text
    unasked = check("2024-12-04,50,2").text
    assert "read with the layout my bank" in unasked and ">2.00<" in unasked
    ana.submit("/uploads/layouts", name="my bank")
    assert check("2024-12-04,50,2").status_code == 422


def test_a_chart_that_changes_meaning_waits_for_a_second_person(ledger, visitor):
    ledger.entity().post("1,2024-12-10,services,30,0\n1,2024-12-10,bank,0,30")
    ledger.close()
    ana, bea = visitor("ana"), visitor("bea")
    checked = ana.submit(
        "/uploads", {"file": ("c.csv", b"code,name,type\nservices,,asset")}, kind="chart"
    ).text
    assert "it has postings" in checked and "CO01 2024-12" in checked
    token = re.search(r'name="token" value="(.+?)"', checked)[1]
    number = ana.submit("/uploads", kind="chart", token=token, save=1).url.params["change"]
    assert "second person" in ana.submit("/setup/changes", change=number).text
    assert ledger.seals()[0]["current"] and "waiting for approval: 1" in bea.get("/vouchers").text
    assert "in force" in bea.submit("/setup/changes", change=number).text
    assert not ledger.seals()[0]["current"]
    assert ">asset<" in bea.get("/setup/chart?find=services").text


def test_documents_change_only_before_the_decision(ledger, visitor):
    ledger.entity().rates("USD,COP,4000,2024-12-10")
    ledger.submit(ENTRY)
    bea, voucher, file = visitor("bea"), ledger.vouchers()[0]["id"], ledger.file("<script>")
    assert "Needs a look" in bea.get("/vouchers").text and 'name="voucher"' not in bea.get("/vouchers").text
    run("voucher", "attach", voucher, file, "--as", "ana")
    shown = bea.get(f"/vouchers/{voucher}").text
    assert "Needs a look" in shown and "40,000.00" in shown
    address = re.search(r'href="(/vouchers/\S+/documents/\w+)"', shown)[1]
    assert bea.get(address).headers["Content-Disposition"].startswith("attachment")
    approval = re.search(r'name="voucher" value="(.*?)"', shown)[1]
    assert "needs a look" in bea.submit("/vouchers", voucher=approval).text
    assert "a doubt that was not there" in bea.submit("/vouchers", voucher=approval, documents="").text
    assert "have changed" in bea.submit("/vouchers", voucher=approval, documents="", doubts=2).text
    assert "Only ana" in bea.submit(address).text
    assert "Give a reason" in bea.submit(f"/vouchers/{voucher}/reject").text
    bea.submit(f"/vouchers/{voucher}/reject", reason="Wrong rate")
    assert (
        "cannot change"
        in run("voucher", "attach", voucher, ledger.file("b"), "--as", "ana", status=REFUSED).said
    )


def test_every_link_leads_to_a_page_in_spanish_with_users_text_as_text(ledger, visitor, monkeypatch):
    ledger.entity("--name", "<i>x</i>").rates("USD,COP,4000,2024-12-31")
    ledger.post(ENTRY)
    ledger.pay({"tx_id": 1, "reference": "<i>x</i>", "amount_minor": 123456})
    run(
        "import",
        "statement",
        ledger.file("date,amount,description", "2024-12-03,5,<i>x</i>"),
        "--entity",
        "CO01",
        "--account",
        "bank",
    )
    ledger.close()
    asked, translate = set(), language.Language.translate
    monkeypatch.setattr(
        language.Language, "translate", lambda self, text: asked.add(text) or translate(self, text)
    )
    ana, seen, pages = visitor("ana", "es-CO"), set(), []
    waiting = [
        "/",
        "/months/CO01/2024-12",
        *(f"/reports/{name}?to=2024-12&account=customers" for name in REPORTS if name != "reconciliation"),
    ]
    while waiting:
        address = waiting.pop(0)
        if (shape := re.sub(r"=[^&]*|\d{4}-\d\d$", "", address)) not in seen and "lang=" not in address:
            seen.add(shape)
            answer = ana.get(address)
            assert answer.status_code == 200, (address, answer.text[-1500:])
            if "html" in answer.headers["Content-Type"]:
                pages.append(answer.text)
                waiting += map(html.unescape, re.findall(r'href="(/.*?)"', answer.text))
    assert (
        len(pages) > 25
        and not any("<i>" in page for page in pages)
        and any("1.234,56" in page for page in pages)
    )
    assert untranslated(asked) == []
    for bad in (
        "/reports/ledger?account=bank&day=x",
        "/reports/journal?page=-1",
        "/?to=0001-01",
        "/months/none/2024-12",
    ):
        assert ana.get(bad).status_code == 400, bad


def test_past_loopback_the_desk_needs_tls(ledger):
    with pytest.raises(Refused, match="TLS"):
        serve(ledger.books.settings, "desk.invalid", 1)


def test_nobody_gets_in_where_postgres_asks_for_no_password(ledger, shared_stack, visitor):
    run("user", "add", "trusted", "--role", "auditor")
    rules = shared_stack / "postgres/pg_hba.conf"
    rules.write_text(f"host finance trusted 127.0.0.1/32 trust\n{rules.read_text()}")
    with ledger.admin() as admin:
        admin.execute("SELECT pg_reload_conf()")
    eventually(lambda: visitor().log_in("trusted").status_code == 401)
    run("user", "disable", "trusted")
