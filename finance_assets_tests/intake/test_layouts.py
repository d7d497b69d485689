"""A table is read right, or asked about."""

from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from finance_assets.errors import BadFile
from finance_assets.intake.chart import read_chart
from finance_assets.intake.journal import read_journal
from finance_assets.intake.layouts import shipped
from finance_assets.intake.options import ReadOptions
from finance_assets.intake.rates import read_rates
from finance_assets.intake.statements import read_statements
from finance_assets.intake.transactions import read_transactions
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.intake.table_files import PLAIN, answered, lines, moved, table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("date,type,amount / 2026-03-02,Deposit,90 / 2026-03-03,withdrawal,25", [90, -25]),
        ("date,type,amount / 2026-03-03,Retiro,25", [-25]),
        ("date;amount;S/H / 2026-03-02;90,5;H / 2026-03-03;25;S", [90.5, -25]),
        ("date,amount / 2026-03-02,90.00 CR / 2026-03-03,25.00DR", [90, -25]),
        ("date,amount / 2026-03-02,90.00 CR / 2026-03-03,25.00", [90, -25]),
        ("date;amount / 2026-03-02;£1,090.00 / 2026-03-03;-£25.00", [1090, -25]),
        ("date,amount,status / 2026-03-02,90,Booked / ,-25,Pending", [90]),
        ("date,amount,fee / 2026-03-02,90,0 / 2026-03-03,-25,1", [90, -26]),
        ("date,amount,fee,balance / 2026-03-02,90,0,90 / 2026-03-03,-25,1,65", [90, -25]),
        ("date,amount,fee,balance / 2026-03-02,90,0,90 / 2026-03-03,-25,-1,64", [90, -26]),
        ("date,amount,points,balance / 2026-03-02,90,4,90 / 2026-03-03,-25,9,65", [90, -25]),
        (
            "date,amount,note / 2026-03-02,90,first rent of the new shop / 2026-03-03,-25,paper and ink",
            [90, -25],
        ),
        ("date,amount,spare,seen on / 2026-03-02,90,0.00,2026-03-04", [90]),
        ("date,debit,credit / 2026-03-02,-5, / 2026-03-03,-25,", [-5, -25]),
        (
            "date,memo,amount / 2026-03-01,Saldo inicial,10 / 2026-03-02,Total,-4 / 2026-03-02,Total debits,4",
            [-4],
        ),
        (
            "date,Texto,amount / 2026-03-01,SALDO ANTERIOR,10 / 2026-03-02,pago de la luz de marzo en Cali,-4",
            [-4],
        ),
        ("date,debit,credit / 2026-03-02,5, / Total debits,5, / Closing balance,,95", [-5]),
        ("date,amount / 2026-03-02T23:30:00-05:00,7", [7]),
    ],
)
def test_a_statement_that_says_enough_needs_no_answer(file, text, expected):
    assert moved(file(table(text))) == expected


@pytest.mark.parametrize(
    ("text", "option", "answers", "expected"),
    [
        ("date,amount,tax / 2026-03-02,90,4", "--ignore tax", {"ignore": ["TAX"]}, [90]),
        ("date,amount,kulu / 2026-03-02,90,4", "NAME=kulu", {"columns": {"fee": ["kulu"]}}, [86]),
        ("date,amount,val / 2026-03-02,90,USD", "currency codes", {"columns": {"currency": ["val"]}}, [90]),
        (
            "pvm,summa / 2026-03-02,90",
            "--column date=HEADING",
            {"columns": {"date": ["pvm"], "amount": ["summa"]}},
            [90],
        ),
        (
            "date,amount,type / 2026-03-02,90,Pano / 2026-03-03,25,Otto",
            "--word Otto=out",
            {"words": {"Pano": "in", "otto": "out"}},
            [90, -25],
        ),
        (
            "date,amount,state / 2026-03-02,90,Varaus / 2026-03-03,-25,ok",
            "--word Varaus=skip",
            {"words": {"Varaus": "skip"}},
            [-25],
        ),
        (
            "date,amount,laji / 2026-03-02,90,Money in / 2026-03-03,25,Card use",
            "a few words",
            {"ignore": ["laji"], "invert": True},
            [-90, -25],
        ),
        (
            "date,debit,credit / 2026-03-02,,9 / 2026-03-03,-2,",
            "money_out=-debit",
            {"columns": {"money_out": ["debit"]}},
            [9, 2],
        ),
        ("date,amount,fee / 2026-03-02,90,-3", "fee=-fee", {"columns": {"fee": ["-fee"]}}, [87]),
        # The balance says nothing of the first row, nor of those past the last.
        (
            "date,amount,tax,balance / 2026-03-02,90,4,86 / 2026-03-03,-6,,80",
            "numbers",
            {"columns": {"fee": ["tax"]}},
            [86, -6],
        ),
        (
            "date,amount,tila,balance / 2026-03-02,9,a,9 / 2026-03-03,-6,a,3 / 2026-03-04,-1,b,",
            "a few words",
            {"columns": {"status": ["tila"]}, "words": {"a": "keep", "b": "skip"}},
            [9, -6],
        ),
    ],
)
def test_what_could_change_a_figure_is_asked_with_the_option_to_type(
    file, problems, text, option, answers, expected
):
    path = file(table(text))
    assert option in " ".join(problems(lines, path))
    assert moved(path, answered(**answers)) == expected


def test_a_currency_beside_an_amount_and_an_account_number_part_statements(file, problems):
    text = "Account No,date,amount / 1,2026-03-02,5 € / 1,2026-03-02,USD 6 / 2,2026-03-02,7 €"
    found = read_statements(file(table(text)), PLAIN)
    assert [(each.bank_account, each.currency) for each in found] == [
        ("1", "EUR"),
        ("1", "USD"),
        ("2", "EUR"),
    ]
    assert problems(lines, file("date,Amount (EUR),currency\n2026-03-02,5,USD")) == [
        "row 2: it is in both USD and EUR"
    ]


GATEWAYS = {
    "plain": "date,reference,type,gross,fee,net,payout / 2026-03-02,A,charge,50,2,48,P / "
    "2026-03-03,,fee,,,-1,P / 2026-03-04,,payout,-47,0,-47,P",
    "stripe": "created,currency,gross,fee,net,reporting_category,source_id,automatic_payout_id,"
    "customer_facing_amount / "
    "2026-03-02 10:00:00,eur,50,2,48,charge,A,P,55 / 2026-03-03 10:00:00,eur,-1,0,-1,fee,,P, / "
    "2026-03-04 10:00:00,eur,-47,0,-47,payout,P,P,",
    "adyen": "Creation Date,Type,Merchant Reference,Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),"
    "Markup (NC),Interchange (NC),Batch Number / 2026-03-02 10:00:00,Settled,A,55,EUR,,48,0.5,1.5,P / "
    "2026-03-03 10:00:00,Fee,,,EUR,1,,,,P / 2026-03-04 10:00:00,MerchantPayout,,,EUR,47,,,,P",
}


@pytest.mark.parametrize("name", GATEWAYS)
@pytest.mark.parametrize("is_parquet", [False, True])
def test_a_settlement_gives_gross_fee_and_payout(file, tmp_path, name, is_parquet):
    path = file(text := table(GATEWAYS[name]))
    if is_parquet:
        header, *rows = (line.split(",") for line in text.splitlines())
        cells = [[cell or None for cell in column] for column in zip(*rows, strict=True)]
        parquet.write_table(pa.table(dict(zip(header, cells, strict=True))), path)
    assert [
        (line["reference"], line["amount"], line["fee"], line["kind"], line["payout"]) for line in lines(path)
    ] == [
        ("A", 50, 2, "", "P"),
        ("", -1, 0, "fee", "P"),
        ("P", -47, 0, "payout", "P"),
    ]


def test_a_fee_is_the_gross_less_the_net_whatever_its_sign(file, problems):
    mercado_pago = (
        "EXTERNAL_REFERENCE;TRANSACTION_TYPE;TRANSACTION_DATE;TRANSACTION_AMOUNT;FEE_AMOUNT;SETTLEMENT_NET_AMOUNT / "
        "A;SETTLEMENT;2026-03-02T10:00:00.000-04:00;50.00;-2.00;47.50"
    )
    assert [(line["amount"], line["fee"]) for line in lines(file(table(mercado_pago)))] == [
        (50, Decimal("2.5"))
    ]
    paypal = (
        "Date,Status,Gross,Fee,Net,Transaction ID,Balance Impact / 2026-03-02,Pending,50,-2,48,A,Credit / "
        "2026-03-02,Completed,9,0,9,B,Memo"
    )
    assert moved(file(table(paypal))) == [48]
    assert problems(lines, file("date,gross,fee,net\n2026-03-02,50,2,47")) == [
        "row 2, column net: 47 is not 50 less a fee of 2"
    ]


def test_another_ledgers_series_foreign_amounts_and_voided_rows_are_understood(file):
    text = """Tipo,Comprobante,Fecha,Cuenta,Debe,Haber,Amount in Currency,Moneda,Estado /
        CE,1,2026-03-02,a,86,,100,USD,Activo /
        CE,1,2026-03-02,b,,86,,,Activo / RC,1,2026-03-02,a,,40,50,USD,Activo / RC,2,2026-03-02,a,7,,,,Anulado"""
    rows = read_journal(file(table(" ".join(text.split()))), PLAIN)
    assert [(row.entry, row.amount, row.currency, row.functional_amount) for row in rows] == [
        ("CE-1", 100, "USD", 86),
        ("CE-1", -86, None, None),
        ("RC-1", -50, "USD", -40),
    ]
    signed = file("entry,date,account,value\n1,2026-03-02,a,5 €")
    [row] = read_journal(signed, answered(columns={"amount": ["value"]}, invert=True))
    assert (row.amount, row.currency) == (-5, "EUR")


def test_rates_of_many_units_and_of_a_series_with_holidays(file, problems):
    [rate] = read_rates(file("date,currency,quote,units,rate\n2026-03-02,JPY,EUR,100,0.61"), PLAIN)
    assert rate.rate == Decimal("0.0061")
    series = file("observation_date,DEXJPUS\n2026-03-02,150.1\n2026-03-03,.\n2026-03-04,")
    assert [rate[:3] for rate in read_rates(series, PLAIN)] == [("USD", "JPY", Decimal("150.1"))]
    assert "leave out --currency JPY" in problems(read_rates, series, PLAIN, "JPY", "USD")[0]


def test_every_kind_of_file_asks_and_quotes_no_cell(file, problems, tmp_path):
    payment = (
        "tx_id,entity_id,event_ts,debit_account,credit_account,currency,amount_minor,amount_lcy_minor,status"
    )
    values = f"{'0' * 32},CO01,2026-03-02T10:00:00Z,a,b,COP,1,1,CONFIRMED"
    for read, header, row in [
        (read_journal, "entry,date,account,debit,credit", "1,2026-03-02,a,1,"),
        (read_chart, "code,name,type", "a,A,asset"),
        (read_rates, "currency,quote,rate,date", "USD,COP,4000,2026-03-02"),
        (read_transactions, payment, values),
    ]:
        path = file(f"{header},factor\n{row},31337\n")
        assert "--ignore factor" in (said := problems(read, path, PLAIN)[0]) and "31337" not in said
        assert list(read(path, answered(ignore=["factor"])))
    parquet.write_table(
        pa.table({"reference": ["a"], "amount": [5], "factor": [100]}), path := tmp_path / "2026-03-02"
    )
    assert "--ignore factor" in problems(lines, path)[0]


def test_each_shipped_layout_names_only_columns_that_its_kind_has(file):
    readers = {"statement": read_statements, "journal": read_journal, "rates": read_rates}
    for layout in shipped():
        options = ReadOptions()
        with pytest.raises(BadFile, match=r"no rows below the header|no column"):
            list(readers[layout.kind](file(";".join(layout.headings)), options))
        assert options.seen[-1].layout.name == layout.name
        assert {*layout.columns, *layout.given} <= set(options.seen[-1].choices)


def test_mostly_positive_amounts_for_a_liability_are_asked_about(ledger):
    ledger.entity()
    card = ("import", "statement", ledger.file("date,amount", "2024-12-02,40"), "--entity", "CO01")
    assert "give --invert" in run(*card, "--account", "accrued", status=REFUSED).said
    run(*card, "--account", "accrued", "--invert")
    run(*card, "--account", "bank")


def test_a_saved_layout_serves_the_next_file_but_turns_no_other_accounts_signs(ledger):
    ledger.entity()
    into = ("--entity", "CO01", "--account")
    answers = ("--column", "amount=Summa", "--ignore", "Pisteet", "--invert", "--save-layout", "Card")
    run("import", "statement", ledger.file("date,Summa,Pisteet", "2024-12-02,40,3"), *into, "bank", *answers)
    later = ledger.file("DATE,summa,pisteet", "2024-12-03,15,1")
    assert "read with the layout Card" in run("import", "statement", later, *into, "bank").said
    found = ledger.listing("report", "reconciliation", *into, "bank", "--to", "2024-12")
    assert [row["amount"] for row in found] == ["-40.00", "-15.00"]
    assert "give --layout Card" in run("import", "statement", later, *into, "pesos", status=REFUSED).said
    run("import", "statement", later, *into, "pesos", "--layout", "card")
    assert ledger.listing("layout", "list")[0]["answers"] == "amount=Summa"
    run("layout", "remove", "card")
    run("import", "statement", later, "--dry-run", status=REFUSED)


def test_a_dry_run_names_the_row_at_which_a_balance_breaks(file):
    path = file("date,amount,balance\n2026-03-02,5,5\n2026-03-03,5,11")
    assert "row 3, column balance" in run("import", "statement", path, "--dry-run").said
