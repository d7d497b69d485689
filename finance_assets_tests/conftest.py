"""One stack serves the whole run. Each test that asks for `ledger` finds it empty."""

import os

import dagster as dg
import pytest

from finance_assets.core.books import open_books
from finance_assets.local import stack
from finance_assets.settings import load_settings
from finance_assets_tests.driver import FIRST_PERIOD, Ledger, run
from finance_assets_tests.local.conftest import at_home

# Dagster's partitions are fixed when the definitions are first imported.
os.environ["FINANCE_FIRST_PERIOD"] = FIRST_PERIOD
from finance_assets_tests.dagster_driver import Dagster


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    with at_home(tmp_path_factory.mktemp("shared")) as home:
        try:
            stack.up(ui=False)
            run("user", "add", "ana", "--role", "preparer", "--role", "approver")
            run("user", "add", "bea", "--role", "approver")
            yield home
        finally:
            stack.down()


@pytest.fixture
def ledger(shared_stack, tmp_path):
    """Empty books with the test chart, a preparer `ana` and an approver `bea`."""
    with open_books(load_settings()) as books:
        ledger = Ledger(books, tmp_path)
        ledger.reset()
        yield ledger


@pytest.fixture
def dagster(ledger):
    with dg.DagsterInstance.get() as instance:
        instance.event_log_storage.wipe()
        instance.run_storage.wipe()
        yield Dagster(ledger, instance)
