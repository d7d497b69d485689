"""Which statements are taken in, and which of their lines are new."""

import dagster as dg
import pytest

from finance_assets.defs.bank import watch_bank
from finance_assets_tests.bank.conftest import ON_BANK
from finance_assets_tests.driver import REFUSED, run


def swift(*statements):
    """Each is the account, the currency, the opening, the debits of 10 January and the closing."""
    return "".join(
        f":20:S{number}\n:25:{account}\n:28C:{number}\n:60F:C250110{currency}{opening},\n"
        + "".join(f":61:2501100110D{amount},NCHGNONREF\n" for amount in debits)
        + f":62F:C250110{currency}{closing},\n-\n"
        for number, (account, currency, opening, debits, closing) in enumerate(statements, 1)
    )


@pytest.fixture
def load(bank):
    def load(*statements, options=ON_BANK, status=0):
        path = bank.ledger.folder / "statement.sta"
        path.write_text(swift(*statements))
        return run("import", "statement", path, *options, status=status).said

    return load


def test_e9_identical_fees_imported_twice(bank):
    assert "2 new lines" in bank.statement("01-20,-10,FEE 01-20,-10,FEE")
    assert "0 new lines; 2 already known" in bank.statement("01-20,-10,FEE 01-20,-10,FEE")
    assert "2 new lines; 2 already known" in bank.statement("01-20,-10,FEE " * 3 + "01-21,4")
    assert bank.open() == [("bank", -10)] * 3 + [("bank", 4)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("01-10,-10 01-15,-30", "01-10,-10 01-12,-20 01-15,-30"),
        ("01-10,-10,,-10 01-15,-30,,-40", "01-10,-10,,-10 01-12,-20,,-30 01-15,-30,,-60"),
    ],
)
def test_e11_a_line_that_turns_up_late(bank, first, second):
    bank.book("01-10,-10 01-12,-20 01-15,-30")
    bank.statement(first)
    assert bank.open() == [("ledger", -20)]
    bank.statement(second)
    bank.statement(first)
    assert bank.open() == [] and len(bank.matched()) == 6


def test_a_statement_must_add_up_and_follow_the_one_before(bank, load):
    said = load(("A1", "COP", 100, [10], 90), ("A1", "COP", 90, [10], 75), status=REFUSED)
    assert "S2" in said and "difference of -5.00 COP" in said and bank.open() == []
    assert "row 3" in bank.statement("01-05,5,,105 01-06,5,,111", status=REFUSED)
    bank.statement("02-10,5,,105 02-20,5,,110")
    assert "difference of 7.00 COP" in bank.statement("03-10,1,,118", status=REFUSED)
    assert "difference of -2.00 COP" in bank.statement("01-10,1,,98", status=REFUSED)
    assert "difference of 3.00 COP" in bank.statement("02-15,3", status=REFUSED)
    assert "more decimals" in bank.statement("03-10,1.005", status=REFUSED)
    assert "Dry run" in bank.statement("03-10,1,,111", "--dry-run")
    bank.statement("01-10,100,,100")
    assert "1 new lines" in bank.statement("02-20,5,,110 03-10,1,,111")
    assert sum(amount for _, amount in bank.open("2025-03")) == 111


def test_statements_that_come_in_an_awkward_order_or_form(bank):
    bank.statement("01-10,10")
    bank.statement("03-10,5,A,135 03-31,1,B,136")
    bank.statement("02-10,20,,130")
    assert "other references" in bank.statement("03-31,1,OTHER", status=REFUSED)
    bank.statement("03-30,-6,LATE,130 04-02,2,,132")
    assert [amount for _, amount in bank.open("2025-03")] == [1, 5, 10, 20]
    assert "132.00" in run("report", "reconciliation", *ON_BANK, "--to", "2025-04").stdout


def test_pages_of_one_day_may_each_have_the_same_fee(bank, load):
    load(("A1", "COP", 90, [10], 80))
    load(("A1", "COP", 80, [10], 70), ("A1", "COP", 70, [10], 60))
    load(("A1", "COP", 100, [10], 90))
    assert "0 new lines" in load(("A1", "COP", 80, [10], 70))
    assert "1 new lines; 4 already" in load(("A1", "COP", 100, [10] * 5, 50))
    assert bank.open() == [("bank", -10)] * 5


def test_a_file_of_several_accounts_and_currencies(bank, load):
    three = ("A1", "COP", 9, [1], 8), ("A2", "COP", 9, [2], 7), ("A3", "USD", 9, [3], 6)
    pesos = ("--entity", "CO01", "--account", "pesos")
    assert "--bank-account" in load(*three, options=pesos, status=REFUSED)
    assert "left out: 2" in load(*three, options=(*pesos, "--bank-account", "a2"))
    assert "none is plainly" in load(three[0], options=pesos, status=REFUSED)
    assert "none is plainly" in load(three[1], status=REFUSED)
    load(three[0], three[2])
    assert "--currency" in run("report", "reconciliation", *ON_BANK, "--to", "2025-01", status=REFUSED).said
    assert bank.items("2025-01", ("report", "reconciliation"), "--currency", "usd")[0]["amount"] == "-3.00"


def test_the_sensor_imports_what_is_dropped_and_reconciles_it(bank, dagster):
    books = bank.ledger.books
    s3, inbox = books.bucket.client, books.settings.s3_inbox
    files = {
        "CO01/bank/a.csv": "2025-01-05,5,5",
        "CO01/bank/b.csv": "2025-01-25,1,8",
        "CO01/bank/c.csv": "2025-01-15,2,7",
        "CO01/bank/d.csv": "2025-01-28,1,99",
        "stray.csv": "2025-01-05,5,5",
    }
    for key, row in files.items():
        s3.put_object(Bucket=inbox, Key=key, Body=f"date,amount,balance\n{row}\n".encode())
    cursors = [None]

    def tick():
        result = dagster.tick(watch_bank, cursors[-1])
        cursors.append(result.cursor)
        return [dagster.run(request.job_name, request.partition_key) for request in result.run_requests]

    (imported,) = tick()
    assert not imported.success
    keys = {each["Key"] for each in s3.list_objects_v2(Bucket=inbox)["Contents"]}
    assert {key for key in keys if key.endswith(".csv")} == {
        *(f"_imported/CO01/bank/{name}.csv" for name in "abc"),
        *("_refused/CO01/bank/d.csv", "_refused/stray.csv"),
    }
    assert (
        b"difference of 90.00"
        in s3.get_object(Bucket=inbox, Key="_refused/CO01/bank/d.csv.why.txt")["Body"].read()
    )
    (reconciled,) = tick()
    (check,) = reconciled.get_asset_check_evaluations()
    assert reconciled.success and not check.passed and check.severity == dg.AssetCheckSeverity.WARN
    assert tick() == []
