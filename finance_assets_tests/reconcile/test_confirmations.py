"""Confirmations count until a statement speaks for them, and never beside it."""

import uuid
from datetime import date

import pytest

from finance_assets import client
from finance_assets.defs.bank import watch_bank
from finance_assets.operations.migrations import connect_as_admin
from finance_assets_tests.driver import run
from finance_assets_tests.intake.statement_files import camt, entry
from finance_assets_tests.reconcile.conftest import ON_BANK


@pytest.fixture
def confirm(bank):
    with connect_as_admin(bank.ledger.books.settings) as admin:
        admin.execute("SET ROLE finance_application")
        application = client.Ledger(admin.connection, "CO01")

        def confirm(day, minor, reference="", key=None, account="bank", **more):
            when = date.fromisoformat(f"2025-{day}")
            return application.record_confirmation(
                key or uuid.uuid4(), account, "COP", when, minor, reference, **more
            )

        yield confirm


def test_a_confirmation_is_recorded_once_and_the_sensor_matches_it(bank, confirm, dagster):
    bank.book("01-05,70,A")
    key = uuid.uuid4()
    assert [confirm("01-05", 7000, "A", key), confirm("01-05", 7000, "A", key)] == [True, False]
    with pytest.raises(client.KeyReused):
        confirm("01-05", 7001, "A", key)
    for cause, wrong in {
        "not an asset": {"account": "sales"},
        "card": {"reference": "4111111111111111"},
    }.items():
        with pytest.raises(client.Refusal, match=cause):
            confirm("01-05", 1, **wrong)
    first = dagster.tick(watch_bank, None)
    assert [request.partition_key for request in first.run_requests] == ["CO01|2025-01"]
    assert bank.open() == []
    confirm("01-06", 500, "B")
    assert len(dagster.tick(watch_bank, first.cursor).run_requests) == 1
    assert bank.open() == [("bank", 5)]


def test_a_statement_with_balances_speaks_for_its_days(bank, confirm):
    for day, minor, reference in (
        ("01-05", 100, "A"),
        ("01-06", 200, "B"),
        ("01-07", 900, "NEVER"),
        ("01-12", 400, "D"),
    ):
        confirm(day, minor, reference)
    bank.statement("01-05,3,BATCH,3 01-10,4,D,7")
    confirm("01-10", 500, "AFTER")
    confirm("01-10", 400, "D2")
    assert [amount for _, amount in bank.open()] == [3, 4, 4, 5]
    bank.withdraw(0)
    assert [amount for _, amount in bank.open()] == [1, 2, 4, 4, 5, 9]


def test_a_statement_without_balances_takes_the_place_of_those_that_it_has(bank, confirm):
    for day, minor, reference in (
        ("01-28", 100, "A"),
        ("01-28", 100, "A"),
        ("01-29", 200, "OURS"),
        ("01-31", 300, "C"),
    ):
        confirm(day, minor, reference)
    confirm("01-29", 1000, "GROSS")
    bank.load("01-28,1,A 01-29,2,THEIRS 01-29,10,GROSS,4 02-01,3,C")
    assert [amount for _, amount in bank.open()] == [-4, 1, 1, 2, 10]
    assert [amount for _, amount in bank.open("2025-02")] == [-4, 1, 1, 2, 3, 10]


def test_an_advice_is_imported_once_and_can_be_withdrawn(bank, confirm):
    confirm("01-05", 100, "A")
    assert bank.load("01-05,1,A 01-05,2 01-05,2", is_advice=True, name="N1").new == 2
    assert bank.load("01-05,1,A 01-05,2 01-05,2", is_advice=True, name="N1").new == 0
    assert bank.load("01-05,2", is_advice=True, name="N2").new == 1
    assert [amount for _, amount in bank.open()] == [1, 2, 2, 2]
    assert [(row["kind"], row["lines"]) for row in bank.imports()] == [("advice", 2), ("advice", 1)]
    bank.withdraw(0)
    assert [amount for _, amount in bank.open()] == [1, 2]
    bank.statement("01-05,1,A 01-05,2,X")
    assert [amount for _, amount in bank.open()] == [1, 2]


def test_a_camt_054_file_is_matched_and_its_statement_adds_nothing(bank):
    bank.book("01-05,70")
    statement = camt(entry(70, currency="COP", day="<Dt>2025-01-05</Dt>"))
    advice = statement.replace("BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn").replace("Stmt>", "Ntfctn>")
    for text in (advice, statement):
        run("import", "statement", bank.ledger.file(text), *ON_BANK)
        assert bank.open() == [] and bank.matched()
