"""Roles by entity and last good figures on an adopted ledger, with its own application and CDC."""

import pytest

from finance_assets.core.patience import Patience
from finance_assets.proof import cutoff
from finance_assets.reports.catalogue import REPORTS
from finance_assets.reports.report import Request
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


@pytest.mark.slow
def test_a_page_does_not_wait_for_another_cdc_to_deliver_a_frozen_month(books, old):  # noqa: F811
    def standing():
        return REPORTS["trial-balance"](books.books, Request(books.month().entity, 202412)).standing.kind

    adopt(books)
    old.admin.execute("UPDATE transactions SET status = 'REJECTED' WHERE status = 'PENDING'")
    old.deliver()
    books.balances()
    old.debit(5, "2024-12-04")
    cutoff.freeze(books.books, books.month())
    books.books.settings = books.books.settings.model_copy(update={"replica_timeout_s": 300})
    books.books.patience = Patience()
    assert standing() == "stale"
    old.deliver()
    assert standing() == "preliminary"
