"""Small statements in each format, and a reader that gives their lines as plain values."""

from datetime import date

import pyarrow as pa

from finance_assets.intake.options import ReadOptions
from finance_assets.intake.statements import read_statements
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
