"""The pages under Setup offer only what can be done."""

import re


def test_an_entity_with_lines_is_renamed_but_not_offered_for_removal(ledger, visitor):
    ledger.entity()
    bea = visitor("bea")
    assert "Remove the entity" in bea.get("/setup/entities").text
    ledger.pay({"tx_id": 1})
    page = bea.submit("/setup/entities?entity=CO01", name="Pagos").text
    assert "Values changed: 1." in page and "Pagos" in page
    assert "Remove the entity" not in page and 'name="currency"' not in page


def test_a_chart_that_makes_a_seal_stale_waits_for_a_second_person(ledger, visitor):
    ledger.entity().post("1,2024-12-10,services,10,0\n1,2024-12-10,bank,0,10")
    ledger.close()
    file = {"file": ("chart.csv", b"code,name,type,role\nservices,,,deferred_tax\n")}
    assert "A second person must approve it." in visitor("ana").submit("/uploads?kind=chart", file).text


def test_mappings_and_comparatives_are_uploaded_and_shown(ledger, visitor):
    def upload(kind, text, **options):
        checked = ana.submit("/uploads", {"file": ("f.csv", text.encode())}, kind=kind, **options).text
        token = re.search(r'name="token" value="(.+?)"', checked)[1]
        return ana.submit("/uploads", kind=kind, token=token, save=1, **options).text

    ledger.entity()
    ana = visitor("ana", "es-CO")
    assert "quiso decir ifrs" in upload("mapping", "cuenta;rubro\nassets;cash", scheme="ifsr")
    assert "cuyo tipo es pasivo" in upload("mapping", "cuenta;rubro\naccrued;revenue")
    page = upload("mapping", "cuenta;rubro\nassets;inventarios")
    assert page.count(">Inventarios<") == 6 and "Cuentas sin línea: 13." in page
    page = ana.get("/setup/mapping?unmapped=on").text
    assert page.count("no tiene línea") == 13 and ">bank<" not in page and ">custody<" not in page
    assert "&lt;b&gt;1" in upload("mapping", "account,line\nbank,<b>1", scheme="sat")
    page = upload("comparatives", "rubro;valor\nrevenue;1.200,50\nCosto de ventas;-200,00\nprofit;1.000,50")
    assert "Ganancia bruta" in page and ">1.000,50<" in page

    # The preset's lines come with a change that waits for a second person too.
    upload("chart", "code,name,role\n3605,Utilidad,profit\n1105,Caja,", preset="on")
    [change] = ledger.listing("change", "list")
    ledger.run("change", "approve", change["id"], "--as", "bea")
    assert "Efectivo y equivalentes" in ana.get("/setup/mapping?find=1105").text
