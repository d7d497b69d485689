def test_a_refused_upload_says_what_the_form_can_do(ledger, visitor):
    ledger.entity()
    ana = visitor("ana")

    def check(text, address="/uploads", **form):
        return ana.submit(
            address, {"file": ("f.csv", text.encode())}, kind="statement", account="bank", **form
        )

    taxi = "date,description,amount\n2024-12-03,Taxi,15"
    unknown_encoding = check(taxi, encoding="nonesuch")
    assert unknown_encoding.status_code == 422 and "Use a name such as cp850" in unknown_encoding.text

    with_a_cards_headings = "date,title,amount\n2024-12-03,bread and milk,-12\n2024-12-04,a ride home,-30"
    assert '<option value="none"' in check(with_a_cards_headings).text
    assert check(with_a_cards_headings, layout="none").status_code == 200

    in_spanish = check(taxi, "/uploads?lang=es").text
    assert "parecen compras; en «Sus columnas»" in in_spanish and "--invert" not in in_spanish
