"""The pages under Setup offer only what can be done."""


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
