"""Roles by entity on a table that was adopted, which the ledger's own application goes on using."""

import pytest

from finance_assets_tests.driver import run
from finance_assets_tests.operations.test_adoption import adopt, books, old, servers  # noqa: F401

COUNT = "SELECT count(*) FROM transactions"


@pytest.mark.slow
def test_a_limited_login_leaves_the_ledgers_application_as_it_was(books, old):  # noqa: F811
    adopt(books)
    run("user", "add", "carla", "--role", "auditor", "--entity", "CO01")
    old.debit(5, "2024-12-04")
    old.debit(6, "2024-12-04", entity_id="CO02")
    with old.connect() as application, books.books.log_in("carla") as carla:
        assert application.execute(COUNT).fetchone() == (6,)
        assert carla.execute(COUNT).fetchone() == (4,)
    old.deliver()
    assert books.balances()["4135"]
