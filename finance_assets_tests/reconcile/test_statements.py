"""Which statements are taken in, and which of their lines are new."""

import dagster as dg
import pytest

from finance_assets.defs.bank import watch_bank
from finance_assets.errors import Refused
from finance_assets_tests.driver import REFUSED, run
from finance_assets_tests.reconcile.conftest import ON_BANK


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


def test_identical_fees_stay_two_however_often_they_are_imported(bank):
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
def test_a_line_that_turns_up_late_is_added_once(bank, first, second):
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
    assert "more decimals" in bank.statement("03-10,1.005", status=REFUSED)
    assert "Dry run" in bank.statement("03-10,1,,111", "--dry-run")
    bank.statement("01-10,100,,100")
    assert "1 new lines" in bank.statement("02-20,5,,110 03-10,1,,111")
    assert sum(amount for _, amount in bank.open("2025-03")) == 111


def test_statements_that_come_in_an_awkward_order_or_form_still_add_up(bank):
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


def test_of_several_accounts_in_a_file_only_this_accounts_are_taken(bank, load):
    three = ("A1", "COP", 9, [1], 8), ("A2", "COP", 9, [2], 7), ("A3", "USD", 9, [3], 6)
    pesos = ("--entity", "CO01", "--account", "pesos")
    assert "--bank-account" in load(*three, options=pesos, status=REFUSED)
    assert "left out: 2" in load(*three, options=(*pesos, "--bank-account", "a2"))
    assert "none is plainly" in load(three[0], options=pesos, status=REFUSED)
    assert "none is plainly" in load(three[1], status=REFUSED)
    load(three[0], three[2])
    assert "--currency" in run("report", "reconciliation", *ON_BANK, "--to", "2025-01", status=REFUSED).said
    assert bank.items("2025-01", ("report", "reconciliation"), "--currency", "usd")[0]["amount"] == "-3.00"


def test_lines_with_no_reference_are_told_apart_by_their_words(bank):
    def new(*rows):
        path = bank.ledger.file("date,description,amount", "\n".join(f"2025-01-{row}" for row in rows))
        return int(run("import", "statement", path, *ON_BANK).stdout.split(": ")[-1].split()[0])

    assert [new("20,Alfa,100"), new("20,Beta,100"), new("20,Alfa,100"), new("20,,100")] == [1, 1, 0, 0]
    assert new("20,BETA.,100", "20,Gamma,100", "21,Delta,7") == 2
    assert new("20,From A,100", "20,From B,100", "20,From G,100", "21,From D,7", "22,From E,9") == 1
    assert [amount for _, amount in bank.open()] == [7, 9, 100, 100, 100]


def test_the_same_days_under_other_references_are_refused_without_balances_too(bank):
    bank.statement("01-05,10,A 01-06,20,B")
    assert "other references" in bank.statement("01-05,10,X 01-06,20,Y 01-07,5,Z", status=REFUSED)
    assert "1 new" in bank.statement("01-06,20,ANOTHER")


def test_a_withdrawal_takes_its_decisions_and_its_number_and_leaves_the_seal(bank, load):
    bank.book("01-10,-4 01-11,-6")
    load(("WRONG", "COP", 900, [10, 7], 883))
    bank.decide("match", [row for row in bank.items() if row["amount"] != "-7.00"])
    bank.ledger.close("2025-01")
    sealed = bank.ledger.seals()
    bank.decide("book", bank.items(), "--against", "services", "--date", "2025-02-01")
    with pytest.raises(Refused, match="roles"):
        bank.ledger.sql("SELECT withdraw_statement(%s, 'Wrong')", bank.imports()[0]["id"])
    bank.withdraw(0)
    assert bank.imports() == [] and bank.imports("--all")[0]["withdrawn_by"] == "bea"
    assert bank.ledger.sql("SELECT count(*) FROM journal_vouchers WHERE status = 'WAITING'") == [(0,)]
    assert bank.ledger.sql("SELECT login FROM audit_log WHERE action = 'statement withdrawn'") == [("bea",)]
    assert bank.ledger.seals() == sealed and bank.open() == [("ledger", -6), ("ledger", -4)]
    assert "2 new lines" in load(("RIGHT", "COP", 900, [10, 7], 883))
    assert len(bank.open()) == 4


def test_a_withdrawal_never_leaves_later_statements_short(bank):
    def closing():
        return run("report", "reconciliation", *ON_BANK, "--to", "2025-03").stdout

    for rows in ("02-05,20,B,130", "01-05,10,A,110", "03-05,30,C,160"):
        bank.statement(rows)
    assert bank.imports()[2]["id"] in bank.withdraw(0, status=REFUSED)
    bank.withdraw(1)
    assert "160.00" in closing()
    bank.statement("01-05,10,A,110")
    bank.withdraw(2)
    bank.statement("03-20,1,D")
    bank.statement("03-20,1,D 03-21,2,E")
    assert "Withdraw these first" in bank.withdraw(2, status=REFUSED)
    bank.withdraw(3)
    assert "161.00" in closing()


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
