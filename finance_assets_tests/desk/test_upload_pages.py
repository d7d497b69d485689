"""Files that people upload are checked, shown and only then saved."""

import re

from finance_assets.desk import visit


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
