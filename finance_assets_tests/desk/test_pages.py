"""Who may do what on the desk, and that every page answers in both languages."""

import html
import re

from finance_assets.desk import language
from finance_assets.desk.app import CHANGE
from finance_assets.reports.catalogue import REPORTS
from finance_assets_tests.desk.test_catalogue import untranslated
from finance_assets_tests.driver import REFUSED, run

ENTRY = "<i>x</i>,2024-12-10,customers,10,0,USD,400,3\n<i>x</i>,2024-12-10,sales,0,10,USD,400"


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
        path = template.replace("{id:uuid}", voucher).format(
            entity="CO01", group="G", period="2024-12", sha256="0"
        )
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
        *(
            f"/reports/{name}?to=2024-12&account=customers"
            for name, kind in REPORTS.items()
            if name != "reconciliation" and not kind.needs_mapping
        ),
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
