"""Functions and views are edited in place."""

from finance_assets.stores import schema
from finance_assets_tests.driver import run


def test_an_edited_function_is_applied_once_and_a_new_input_leaves_seals_current(ledger, monkeypatch):
    ledger.entity(first="2024-11").close("2024-11")
    assert run("migrate").stdout == "Up to date.\n"
    edited = [
        text.replace("'frozen_at', extract", "'added', 1, 'frozen_at', extract")
        for text in schema.functions()
    ]
    try:
        with monkeypatch.context() as release:
            release.setattr(schema, "functions", lambda: edited)
            assert run("migrate").stdout == "Applied postgres/functions\n"
            assert run("migrate").stdout == "Up to date.\n"
        assert ledger.sql("SELECT month_basis('CO01', 202411, '{}', '{}') -> 'added'") == [(1,)]
        assert ledger.state("2024-11") == ("CLOSING", True)
    finally:
        run("migrate")
