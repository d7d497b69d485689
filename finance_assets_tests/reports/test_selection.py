"""Large reports, which ClickHouse writes itself."""

import json

import pytest

from finance_assets.reports import formats, lines
from finance_assets.reports.catalogue import REPORTS
from finance_assets.reports.report import Request
from finance_assets_tests.desk.conftest import desk, visitor  # noqa: F401
from finance_assets_tests.driver import CHART, run
from finance_assets_tests.reports.reading import entry, report

FORMULAS = ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", '=a,"b"']
TEXTS = ["a,b", 'say "x"', "a\nb", "a\r=1", "it's", "\\N", "a\\", "ñ€\u2028/", " a=", "NULL", "\x01", ""]
NAME = "=it's {limit:UInt64} ${cells} %s -- INSERT INTO x FORMAT CSV"
AMOUNTS = {"JPY": "5", "USD": "0.05", "KWD": "0.005", "CLF": "0.0005"}
LARGE = {
    "journal": {},
    "ledger": {"account": "customers"},
    "ageing": {"account": "customers"},
    "trial-balance": {"by": "party"},
}


def awkward_books(ledger, currency):
    """With enough accounts for their names to be part of the statement, and a balance beyond 64 bits."""
    more = "".join(f"m{number},More,asset,,,,,\n" for number in range(100))
    ledger.chart(CHART.replace("Customers", NAME) + more)
    ledger.entity(currency=currency)
    ledger.rates("\n".join(f"{foreign},{currency},1,2024-12-01,2024-12-31" for foreign in AMOUNTS))
    sale = {"debit_account": "customers", "currency": currency}
    payments = [
        *({**sale, "counterparty_id": n} for n in range(len(FORMULAS + TEXTS))),
        *({**sale, "counterparty_id": 2**62, "amount_minor": 10**18} for _ in range(10)),
        *({**sale, "currency": each, "amount_minor": 5, "amount_lcy_minor": 1} for each in AMOUNTS),
        {"credit_account": "customers", "counterparty_id": 99, "currency": currency, "amount_minor": 1},
    ]
    ledger.pay(*({"tx_id": n, **each} for n, each in enumerate(payments[len(FORMULAS + TEXTS) :], 100)))
    for number, (text, payment) in enumerate(zip(FORMULAS + TEXTS, payments, strict=False), 1):
        ledger.sql(
            "INSERT INTO transactions (tx_id, idempotency_key, entity_id, channel, tx_type, event_ts, accounting_date,"
            " debit_account, credit_account, counterparty_id, currency, amount_minor, amount_lcy_minor,"
            " status, reference)"
            " VALUES (gen_random_uuid(), gen_random_uuid(), 'CO01', 'API', 'SALE', '2024-12-06T15:00Z'::timestamptz"
            " + %s * interval '1 s', '2024-12-06', 'customers', 'sales', %s, %s, 100, 100, 'CONFIRMED', %s)",
            *(number, payment["counterparty_id"], currency, text),
        )
    ledger.post(entry("v", "2024-12-07", "customers", "sales", 3, ',,7,-c,@r,"=d,""e"""'))


@pytest.mark.parametrize("currency", ["COP", "CLP", "BHD"])
def test_clickhouse_writes_what_python_would_of_awkward_text_and_amounts(ledger, currency):
    awkward_books(ledger, currency)
    for name, options in LARGE.items():
        found = REPORTS[name](ledger.books, Request(ledger.month().entity, 202412, **options))
        rows = list(found.rows())
        for write, read in ((formats.as_csv, bytes), (formats.as_json, json.loads)):
            direct, by_python = (b"".join(write(parts, found.columns)) for parts in (found.parts(), rows))
            assert read(direct) == read(by_python)

    debits = [
        row for row in report("journal", "2024-12") if row["account"] == "customers" and row["line"] == "1"
    ]
    assert {row["name"] for row in debits} == {f"'{NAME}"}
    written = [row["reference"] for row in debits if row["date"] == "2024-12-06"]
    assert written == [*(f"'{text}" for text in FORMULAS), *TEXTS]
    assert {row["currency"]: row["foreign_amount"] for row in debits} == {**AMOUNTS, currency: ""}
    closing = report("ledger", "2024-12", "--account", "customers")[-2]["balance"]
    places = ledger.books.minor_units[currency]
    assert int(closing.replace(".", "")) == 10**19 + 100 * len(written) + 3 + 3 * 10**places


def test_lines_come_once_and_in_order_however_few_of_them_a_statement_takes(ledger, monkeypatch):
    ledger.entity(first="2024-11")
    days = ["2024-11-30", "2024-12-01", *["2024-12-05"] * 5, "2024-12-31"]
    ledger.post("".join(entry(f"v{n}", day, "bank", "sales", n) for n, day in enumerate(days, 1)))
    ledger.post(entry("within", "2024-12-05", "bank", "bank", 9))
    ledger.pay(*({"tx_id": n, "event_ts": f"2024-12-{n:02}T15:00:00Z"} for n in (1, 5, 6, 31)))

    def read():
        return report("journal", "2024-12"), report("ledger", "2024-12", "--account", "bank")

    journal, account = read()
    assert sorted(row["number"] for row in journal[::2]) == [""] * 4 + list("123456789")
    assert [row["balance"] for row in account[-2:]] == ["436.00", "436.00"]
    for vouchers, balances in ((1, 100), (3, 2), (100, 1)):
        monkeypatch.setattr(lines, "VOUCHERS_AT_ONCE", vouchers)
        monkeypatch.setattr(lines, "BALANCES_AT_ONCE", balances)
        assert read() == (journal, account)


def test_a_download_is_what_the_command_writes(ledger, visitor):  # noqa: F811
    ledger.entity().post(entry("v", "2024-12-07", "customers", "sales", 3, ",,7,,=ñ"))
    ana = visitor("ana")
    for form, mark in (("csv", "\ufeff"), ("json", "")):
        printed = run("report", "journal", "--entity", "CO01", "--to", "2024-12", "--format", form).stdout
        assert "=ñ" in printed
        assert ana.get(f"/reports/journal?to=2024-12&format={form}").content.decode() == mark + printed
