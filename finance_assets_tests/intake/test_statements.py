from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from finance_assets.errors import BadFile
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import read_statements, reading
from finance_assets.intake.templates import TEMPLATES
from finance_assets.reconcile.records import LINES

DAY = date(2024, 12, 31)


def read(path, undated=None, **options):
    """The statements, each with its lines as a dictionary of columns."""
    statements = []
    for statement in read_statements(path, ReadOptions(**options), undated):
        lines = pa.Table.from_batches(statement.lines, LINES)
        assert not any(column.null_count for column in lines.columns)
        statements.append(statement._replace(lines=lines.to_pydict()))
    return statements


def figures(statement):
    return statement.opening, statement.lines["amount"], statement.closing


def balance(kind, amount, mark="CRDT", currency="EUR", day="2024-12-31"):
    return (
        f"<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp><Amt Ccy='{currency}'>{amount}</Amt>"
        f"<CdtDbtInd>{mark}</CdtDbtInd><Dt><Dt>{day}</Dt></Dt></Bal>\n"
    )


def entry(amount, mark="CRDT", more="", status="BOOK", currency="EUR", day="<Dt>2024-12-31</Dt>"):
    return (
        f"<Ntry><Amt Ccy='{currency}'>{amount}</Amt><CdtDbtInd>{mark}</CdtDbtInd><Sts>{status}</Sts>"
        f"<BookgDt>{day}</BookgDt><ValDt><Dt>2025-01-02</Dt></ValDt>{more}</Ntry>\n"
    )


def camt(*parts):
    return (
        "<Document xmlns='urn:iso:std:iso:20022:tech:xsd:camt.053.001.08'><BkToCstmrStmt>\n"
        f"<Stmt><Id>S-1</Id><Acct><Id><IBAN>de00 1234</IBAN></Id></Acct>\n{''.join(parts)}</Stmt>"
        "</BkToCstmrStmt></Document>"
    )


def mt940(*lines):
    return "\n".join(
        [":20:S", ":25:de00 1234", ":28C:7/1", ":60F:D241230EUR5,", *lines, ":62F:C241231EUR9,5", "-\n"]
    )


def ofx(*entries, closing="9.50"):
    listed = "".join(f"<STMTTRN><DTPOSTED>20241231230000[-5:EST]{more}</STMTTRN>\n" for more in entries)
    return (
        "OFXHEADER:100\nCHARSET:1252\n\n<OFX><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>12 ab</BANKACCTFROM>\n"
        f"<BANKTRANLIST><DTEND>20241231\n{listed}</BANKTRANLIST><LEDGERBAL><BALAMT>{closing}<DTASOF>20241231"
        "</LEDGERBAL><AVAILBAL><BALAMT>77<DTASOF>20250105</AVAILBAL></STMTRS></OFX>"
    )


CAMT = camt(
    balance("PRCD", 5, "DBIT", day="2024-12-30"),
    balance("CLAV", 77),
    balance("CLBD", "9.5"),
    entry(
        "20.5",
        more="<AddtlNtryInf>Señal &amp; más</AddtlNtryInf>",
        day="<DtTm>2024-12-31T23:30:00-05:00</DtTm>",
    ),
    entry(6, "DBIT", "<RvslInd>true</RvslInd>", status="<Cd>BOOK</Cd>", day=""),
    entry(100, status="PDNG"),
    entry(200, status="<Cd>INFO</Cd>"),
)
MT940 = mt940(":61:241231C20,5NTRFA-1//B-1", ":86:166?20SVWZ+Señal", ":61:241231RCR6,NMSCNONREF//B-2")
OFX = ofx("<TRNAMT>20.50<FITID>1<NAME>Señal &amp; más", "<TRNTYPE>DEBIT<TRNAMT>-6<FITID>2<CHECKNUM>44")
CSV = "date,amount,description,balance\n2024-12-30,20.50,Señal,15.50\n2024-12-31,-6,,9.50\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("text", [CAMT, MT940, OFX, CSV], ids=["camt", "mt940", "ofx", "csv"])
def test_the_format_is_told_by_content(file, text, encoding):
    [statement] = read(file("\r\n" + text.replace("\n", "\r\n"), encoding))
    assert figures(statement) == (None if text is OFX else -5, [20.5, -6], 9.5)
    assert statement.through == DAY and not statement.breaks
    assert statement.lines["description"][0].startswith("Señal")


@settings(max_examples=150, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([CAMT, MT940, OFX, CSV]),
    st.floats(0, 1),
    st.integers(0, 30),
    st.text("<>/:,.-09CD\n\0é", max_size=4),
)
def test_a_damaged_file_is_read_or_refused(file, text, place, cut, inserted):
    start = int(place * len(text))
    with suppress(BadFile):
        read(file(text[:start] + inserted + text[start + cut :]))


@pytest.mark.parametrize("text", [CAMT, MT940, OFX], ids=["camt", "mt940", "ofx"])
def test_a_file_that_is_cut_short_is_refused(file, problems, text):
    assert "cut short" in problems(read, file(text[:-25]))[-1]


def test_camt_in_an_envelope_with_prefixes(file):
    prefixed = CAMT.replace("<", "<c:").replace("<c:/", "</c:").replace("xmlns=", "xmlns:c=")
    [statement] = read(file(f"<Envelope><AppHdr><Id>H</Id></AppHdr>{prefixed}</Envelope>"))
    assert (statement.currency, statement.bank_account, statement.name) == ("EUR", "DE001234", "S-1")
    assert statement.lines["day"] == [DAY, date(2025, 1, 2)]
    assert statement.lines["row"] == [6, 7]


def test_camt_in_the_encoding_that_it_declares(file):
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
def test_camt_balances(file, kinds, ends):
    [statement] = read(file(camt(*(balance(kind, n) for n, kind in enumerate(kinds.split(), 1)))))
    assert (statement.opening, statement.closing) == ends


def test_camt_in_several_currencies(file):
    entries = entry(3), entry(4, currency="USD")
    euros, dollars = read(file(camt(balance("OPBD", 1), balance("OPBD", 2, currency="USD"), *entries)))
    assert (figures(euros), figures(dollars)) == ((1, [3], None), (2, [4], None))
    [mixed] = read(file(camt(balance("OPBD", 1), *entries)))
    assert list(map(str, mixed.breaks)) == ["row 5: the entry is in USD, and the statement in EUR"]


def test_camt_references(file):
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


def test_camt_problems_come_together(file, problems):
    text = camt(entry("1,000"), entry(1, ""), entry(1, status="HELD"), entry(-1), entry("0.00001"))
    assert problems(read, file(text)) == [
        "row 3: Amt '1,000' is not a number such as 1234.56",
        "row 4: CdtDbtInd is missing",
        "row 5: Sts 'HELD' is not one of BOOK, PDNG, INFO, FUTR",
        "row 6: Amt -1 is negative, so its direction is unknown",
        "row 7: Amt '0.00001' has more than 4 decimals",
    ]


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
def test_xml_that_is_refused(file, problems, text, cause):
    [problem] = problems(read, file(text))
    assert cause in problem


@pytest.mark.parametrize(
    ("line", "day", "amount", "reference"),
    [
        ("241231RD7,NTRFNONREF", DAY, 7, ""),
        ("241231DR000000000000007,25NTRFA-1//B", DAY, -7.25, "A-1"),
        ("2501021231C7NTRFNONREF//B", DAY, 7, "B"),
        ("2412310102C7.25NTRFEREF//B\nmore", date(2025, 1, 2), 7.25, "B"),
        ("230230    CD7,S   A-1             Shop", date(2023, 2, 28), 7, "A-1"),
        ("241231CR\n7,N051A-REFERENCE-OF-OVER-16", DAY, 7, "A-REFERENCE-OF-OVER-16"),
    ],
)
def test_mt940_entries(file, line, day, amount, reference):
    lines = read(file(mt940(f":61:{line}")))[0].lines
    assert (lines["day"], lines["amount"], lines["reference"]) == ([day], [amount], [reference])


@pytest.mark.parametrize(
    ("details", "reference", "description"),
    [
        (":86:166?00CREDIT?20EREF+E- \n1?21SVWZ+Rent?32Payer", "E-1", "Payer Rent"),
        (":86:/EREF/E-1//CNTP/NL00/BANK/Payer///REMI/USTD//Rent/", "E-1", "Payer Rent"),
        (":86:/EREF/E-1/NAME/Payer/REMI/STRD/CUR/42/", "42", "Payer 42"),
        (":86:/EREF/NOTPROVIDED/NAME/Payer", "A-1", "Payer"),
        (":86:Paid at 12\n:20:45\n:86:by card", "A-1", "Paid at 12 :20:45 by card"),
        (":NS:01Rent\n15Payer", "A-1", "Rent Payer"),
        (":86:" + "long words\n" * 60, "A-1", ("long words " * 60)[:499]),
    ],
)
def test_mt940_free_text(file, details, reference, description):
    lines = read(file(mt940(":61:241231C7,NTRFA-1", details)))[0].lines
    assert (lines["reference"], lines["description"]) == ([reference], [description])


def test_mt940_pages_in_swift_envelopes(file):
    pages = MT940.replace(":62F:", ":62M:"), MT940.replace(":60F:", ":60M:")
    text = "".join("{1:F01BANK}{2:O940}{4:" + page.rstrip() + "}{5:{CHK:1}}" for page in pages)
    statements = read(file(text))
    assert list(map(figures, statements)) == [(-5, [20.5, -6], 9.5)] * 2
    assert statements[1].bank_account == "DE001234"


def test_mt940_in_a_dos_code_page(file):
    assert read(file(MT940.replace("Señal", "Gebühr"), "cp852"))[0].lines["description"][0] == "Gebühr"


@pytest.mark.parametrize(
    "line",
    [
        ":61:241231C1.234,56NTRF",
        ":61:241231C1,234,5NTRF",
        ":61:241331C1,NTRF",
        ":61:2412317,NTRF",
        "61:241231C7,NTRF",
    ],
)
def test_an_mt940_entry_is_never_guessed(file, problems, line):
    [problem] = problems(read, file(mt940(line)))
    assert problem.startswith("row 5: ")


def test_ofx_as_banks_bend_it(file):
    text = ofx(
        "<TRNAMT>-1.234,50<FITID>F<CHECKNUM>0<NAME><MEMO><![CDATA[A <b> &amp; c]]>",
        "<trnamt>+2,5</trnamt><FITID>F<REFNUM>R-1<NAME/><BANKACCTTO><ACCTID>9</BANKACCTTO>",
        "<TRNAMT>-3<NAME>A & B<ORIGCURRENCY><CURRATE>2<CURSYM>EUR</ORIGCURRENCY>",
    )
    pending = "</BANKTRANLIST><BANKTRANLISTP><STMTTRNP><TRNAMT>-8</STMTTRNP></BANKTRANLISTP>"
    text = text.replace("</STMTTRN>", "").replace("</BANKTRANLIST>", pending).replace("STMTRS", "CCSTMTRS")
    [statement] = read(file(text))
    assert figures(statement) == (None, [-1234.5, 2.5, -3], 9.5)
    assert (statement.currency, statement.bank_account, statement.lines["day"]) == ("USD", "12AB", [DAY] * 3)
    assert statement.lines["reference"] == ["F", "R-1", ""]
    assert statement.lines["description"] == ["A <b> &amp; c", "", "A & B"]


def test_ofx_corrections(file):
    text = ofx(
        "<TRNAMT>1<FITID>A",
        "<TRNAMT>2<FITID>B",
        "<TRNAMT>3<FITID>C<CORRECTFITID>A<CORRECTACTION>REPLACE",
        "<TRNAMT>2<FITID>D<CORRECTFITID>B<CORRECTACTION>DELETE",
    )
    assert read(file(text))[0].lines["amount"] == [3]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("<TRNAMT>", "TRNAMT is missing"),
        ("<TRNAMT>1,000", "--decimal"),
        ("<TRNAMT>1<TRNAMT>2", "twice"),
        ("<TRNAMT>1</STMTTRN><TRNAMT>2", "outside an entry"),
        ("<TRNTYPE>DEBIT<TRNAMT>1", "signs cannot be trusted"),
        ("<TRNAMT>1<CURRENCY><CURRATE>2<CURSYM>EUR</CURRENCY>", "is in 'EUR'"),
        ("<TRNAMT>1<CORRECTFITID>A<CORRECTACTION>DELETE", "corrects 'A'"),
    ],
)
def test_an_ofx_entry_is_never_guessed(file, problems, more, cause):
    [problem] = problems(read, file(ofx(more, closing="9")))
    assert problem.startswith("row 6: ") and cause in problem


def test_a_spanish_table_newest_first(file, monkeypatch):
    monkeypatch.setattr(reading, "HELD_ENTRIES", 2)
    [statement] = read(
        file(
            "Extracto\nFecha;Fecha valor;Concepto;Cargo;Abono;Saldo\n31/12/2024;;Saldo final;;;1.094,00\n"
            "30/12/2024;;c;1,00;;\n30/12/2024;;b;5,00;0,00;1.095,00\n02/12/2024;;a;;1.000;\n;;Saldo anterior;;;100\n"
        )
    )
    assert figures(statement) == (100, [1000, -5, -1], 1094)
    assert (statement.lines["row"], statement.through, statement.breaks) == ([6, 5, 4], DAY, [])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,,11 2,,13", (10, [1, 2], 13)),
        ("2,,13 1,,11", (10, [1, 2], 13)),
        ("1,, 2,,13 4,,", (10, [1, 2, 4], 17)),
        (",Closing,13 1,, 2,,", (10, [1, 2], 13)),
        (",,10 1,, ,,11", (10, [1], 11)),
        (",Opening,10", (10, [], 10)),
        ("1,, 2,,", (None, [1, 2], None)),
    ],
)
def test_the_balances_of_one_day(file, rows, expected):
    lines = "".join(f"2024-12-31,{row}\n" for row in rows.split())
    [statement] = read(file("date,amount,description,balance\n" + lines))
    assert figures(statement) == expected and not statement.breaks


def test_a_balance_that_does_not_follow(file):
    [statement] = read(file("date,amount,balance\n2024-12-29,1,11\n2024-12-30,2,20\n2024-12-31,3,23"))
    assert list(map(str, statement.breaks)) == [
        "row 3, column balance: it is 20, but the balance on row 2 and the amounts since give 13: a difference of 7"
    ]


def test_a_table_in_two_currencies_with_a_direction(file):
    euros, dollars = read(file("date,amount,D/C,currency\n2024-12-31,1,D,eur\n2024-12-31,2,C,USD"))
    assert [(s.currency, s.lines["amount"]) for s in (euros, dollars)] == [("EUR", [-1]), ("USD", [2])]


def test_a_filled_in_statement_template(workbook):
    header = [column.name for column in TEMPLATES["statement"]]
    [statement] = read(workbook(Sheet=[header, [DAY, 0.1 + 0.2, 1001, "Fee", 1.3]]))
    assert figures(statement) == (1, [Decimal("0.3")], Decimal("1.3"))
    assert statement.lines["reference"] == ["1001"]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("amount,reference", [",A"], "row 2, column amount: it is empty"),
        ("amount,description,balance", [",Opening fee,5"], "row 2, column amount: it is empty"),
        ("amount", ["0.00001"], "more than 4 decimals"),
        ("debit", ["1"], "--column money_in=HEADING"),
        ("debit,credit", ["1,2"], "need a row each"),
        ("debit,credit", ["1,", "-2,"], "--column money_out=debit if that means a refund"),
        ("amount,type", ["1,Debit", "2,Other"], "--word Other=in"),
        ("amount,direction", ["-1,credit"], "direction is unknown"),
        ("amount,currency", ["1,EUR", "2,"], "on every row or on none"),
    ],
)
def test_a_table_row_is_never_guessed(file, problems, header, rows, cause):
    [problem] = problems(read, file("\n".join([f"date,{header}", *(f"2024-12-31,{row}" for row in rows)])))
    assert cause in problem


@pytest.fixture
def gateway(tmp_path):
    def write(name="2024-12-31/part.parquet", **columns):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        count = len(next(iter(columns.values())))
        parquet.write_table(pa.table({"reference": ["A"] * count, **columns}), path)
        return path

    return write


@pytest.mark.parametrize(
    "amount", [Decimal("-12.340000"), -12, " -12.34", "+0.0001", -12.34, 0.0001, 9_999_999_999_999.99]
)
def test_parquet_amounts_are_exact(gateway, amount):
    [statement] = read(gateway(amount=[amount]))
    assert statement.lines["amount"] == [Decimal(str(amount))]
    assert (statement.lines["day"], statement.through) == ([DAY], DAY)


@pytest.mark.parametrize(
    "amount",
    [0.1 + 0.2, 0.00001, 1e13, 123456789012.3456, float("nan"), None, "1,5", "0.00001", "1" + "0" * 18, 10**18,
     Decimal("0.00001"), Decimal("1" + "0" * 18), True],
)  # fmt: skip
def test_parquet_amounts_that_cannot_be_trusted(gateway, problems, amount):
    [problem] = problems(read, gateway(amount=[amount]))
    assert "column amount" in problem


def test_parquet_with_every_column(gateway):
    euros, dollars = read(
        gateway(
            reference=[" A ", None, "NOTPROVIDED"],
            amount=[1, 2, 3],
            CdtDbtInd=["DBIT", "CRDT", "crdt"],
            currency=["EUR", "usd", "EUR"],
            booking_date=[datetime(2024, 12, 30, 23, 59)] * 3,
            description=["x" * 600, None, "y"],
        )
    )
    assert euros.lines == {
        "row": [1, 3],
        "day": [date(2024, 12, 30)] * 2,
        "amount": [-1, 3],
        "reference": ["A", ""],
        "description": ["x" * 500, "y"],
        "fee": [0, 0],
        "kind": ["", ""],
        "payout": ["", ""],
    }
    assert (dollars.currency, dollars.lines["amount"]) == ("USD", [2])


def test_the_day_of_undated_parquet(gateway, problems):
    assert read(gateway(amount=[1]), date(2025, 1, 1))[0].lines["day"] == [date(2025, 1, 1)]
    assert read(gateway("2024-01-01/cards_2024-12-31.parquet", amount=[1]))[0].lines["day"] == [DAY]
    assert "--through" in problems(read, gateway("cards/all.parquet", amount=[1]))[0]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"amount_minor": [100]}, "give amount, in major units"),
        ({"amount": pa.array([1.5], pa.float32())}, "short floats"),
        ({"amount": [1], "date": [datetime(2024, 12, 31, 3, tzinfo=UTC)]}, "time zone"),
        ({"amount": [-1], "direction": ["CRDT"]}, "direction is unknown"),
        ({"amount": [1], "type": ["DBIT"]}, "--column direction=HEADING"),
    ],
)
def test_parquet_that_is_refused(gateway, problems, columns, cause):
    [problem] = problems(read, gateway(**columns))
    assert cause in problem


def test_a_last_row_with_a_date_is_no_row_of_totals(file):
    (statement,) = read(file("date,description,amount\n20250130,Rent,-5\n20250131,TOTAL,-55.20"))
    assert statement.lines["amount"] == [-5, Decimal("-55.20")]
