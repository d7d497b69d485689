from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from finance_assets.client import Ledger
from finance_assets.core import people
from finance_assets.local.home import remember_password

DECEMBER = datetime(2024, 12, 5, 15, tzinfo=UTC)
WALLET = "suppliers"


def leg(debit, credit, minor, party=7, **more):
    return {
        "debit": debit,
        "credit": credit,
        "currency": "COP",
        "amount_minor": minor,
        "party": party,
        "event_ts": DECEMBER,
        **more,
    }


def top_up(minor, party=7, **more):
    return leg("bank", WALLET, minor, party, **more)


def spend(minor, party=7, **more):
    return leg(WALLET, "bank", minor, party, **more)


@pytest.fixture
def connect(ledger):
    """Makes clients of CO01 that log in as an application."""
    ledger.entity()
    if not ledger.sql("SELECT 1 FROM people WHERE login = 'shop'"):
        with ledger.admin() as admin:
            remember_password("shop", people.add_person(admin, "shop", ["application"]))
    with ExitStack() as logins:
        yield lambda: Ledger(logins.enter_context(ledger.books.log_in("shop")).connection, "CO01")


@pytest.fixture
def app(connect):
    app = connect()
    for party in (7, 8):
        app.open_wallet(WALLET, party, "COP")
    return app
