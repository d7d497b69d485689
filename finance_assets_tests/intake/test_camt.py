from datetime import date

import pytest

from finance_assets_tests.intake.statement_files import (
    CAMT,
    DAY,
    balance,
    camt,
    entry,
    figures,
    read,
)


def test_camt_is_read_in_an_envelope_and_with_prefixes(file):
    prefixed = CAMT.replace("<", "<c:").replace("<c:/", "</c:").replace("xmlns=", "xmlns:c=")
    [statement] = read(file(f"<Envelope><AppHdr><Id>H</Id></AppHdr>{prefixed}</Envelope>"))
    assert (statement.currency, statement.bank_account, statement.name) == ("EUR", "DE001234", "S-1")
    assert statement.lines["day"] == [DAY, date(2025, 1, 2)]
    assert statement.lines["row"] == [6, 7]


def test_camt_is_read_in_the_encoding_that_it_declares(file):
    text = '<?xml version="1.0" encoding="ISO-8859-2"?>' + CAMT.replace("Señal", "Łódź")
    assert read(file(text, "iso8859-2"))[0].lines["description"][0] == "Łódź & más"


@pytest.mark.parametrize(
    ("kinds", "ends"),
    [
        ("ITBD ITBD", (1, 2)),
        ("OPBD ITBD", (1, 2)),
        ("ITBD CLBD", (1, 2)),
        ("CLBD PRCD OPBD", (3, 1)),
        ("ITBD", (None, 1)),
    ],
)
def test_interim_balances_stand_in_for_a_missing_opening_or_closing(file, kinds, ends):
    [statement] = read(file(camt(*(balance(kind, n) for n, kind in enumerate(kinds.split(), 1)))))
    assert (statement.opening, statement.closing) == ends


def test_each_currency_with_an_opening_balance_is_a_statement(file):
    entries = entry(3), entry(4, currency="USD")
    euros, dollars = read(file(camt(balance("OPBD", 1), balance("OPBD", 2, currency="USD"), *entries)))
    assert (figures(euros), figures(dollars)) == ((1, [3], None), (2, [4], None))
    [mixed] = read(file(camt(balance("OPBD", 1), *entries)))
    assert list(map(str, mixed.breaks)) == ["row 5: the entry is in USD, and the statement in EUR"]


def test_the_reference_is_one_that_stands_for_the_whole_entry(file):
    def details(*payments):
        return f"<AcctSvcrRef>BANK</AcctSvcrRef><NtryDtls>{''.join(payments)}</NtryDtls>"

    def payment(end_to_end, *invoices):
        structured = "".join(f"<Strd><CdtrRefInf><Ref>{ref}</Ref></CdtrRefInf></Strd>" for ref in invoices)
        return (
            f"<TxDtls><Refs><EndToEndId>{end_to_end}</EndToEndId></Refs><RltdPties><Dbtr><Pty><Nm>Payer</Nm>"
            f"</Pty></Dbtr></RltdPties><RmtInf><Ustrd>For {end_to_end}</Ustrd>{structured}</RmtInf></TxDtls>"
        )

    cases = [
        ("RF1", details(payment("E1", "RF1"))),
        ("E1", details(payment(" E1 ", "RF1", "RF2"))),
        ("BANK", details(payment("NOTPROVIDED"))),
        ("BANK", details(payment("E1"), payment("E2"))),
        ("LOT", details("<Btch><PmtInfId>LOT</PmtInfId><NbOfTxs>9</NbOfTxs></Btch>", payment("E1"))),
    ]
    [statement] = read(file(camt(*(entry(1, more=more) for _, more in cases))))
    assert statement.lines["reference"] == [reference for reference, _ in cases]
    assert statement.lines["description"][0] == "Payer For E1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<!DOCTYPE Document [<!ENTITY one '1'>]>" + camt(entry("&one;")), "DOCTYPE"),
        (camt("<a>" * 60, "</a>" * 60), "nested over 50"),
        (camt("<a>", "x" * 1_200_000, "</a>"), "over 1,000,000 characters"),
        (CAMT.replace("Stmt>", "Rpt>"), "camt.052"),
        ("<html><body></body></html>", "a web page"),
    ],
    ids=["entity", "depth", "length", "report", "html"],
)
def test_xml_that_is_no_statement_or_is_unbounded_is_refused(file, problems, text, cause):
    [problem] = problems(read, file(text))
    assert cause in problem


def test_a_notification_is_an_advice_of_its_booked_entries(file):
    text = camt(entry(7), entry(2, "DBIT"), entry(9, status="PDNG"))
    [advice] = read(file(text.replace("BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn").replace("Stmt>", "Ntfctn>")))
    assert advice.is_advice and figures(advice) == (None, [7, -2], None)
    assert not read(file(text))[0].is_advice
