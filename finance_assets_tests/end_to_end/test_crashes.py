"""A year-end close that dies half-way and is run again ends as one that never died.

A sample of the boundaries between writes is tried. With SOAK_HISTORIES set, all are; SOAK_BOUNDARIES
names a range of them, as in `40-59`.
"""

import os
import random
import threading

import pytest

from finance_assets.core.books import open_books
from finance_assets.local import processes, stack
from finance_assets.seal import verify
from finance_assets.settings import load_settings
from finance_assets.stores.outages import explain
from finance_assets_tests.driver import Ledger
from finance_assets_tests.end_to_end import crash_year
from finance_assets_tests.local.conftest import eventually, kill
from finance_assets_tests.simulation.killing import Process, run_killed

SEED = int(os.environ.get("SOAK_SEED", 1))
STORES = ("postgres", "clickhouse", "bucket")


@pytest.fixture(scope="module")
def unkilled(shared_stack, tmp_path_factory):
    """The writes and the outcome of a close that nothing disturbs."""
    with open_books(load_settings()) as books:
        ledger = Ledger(books, tmp_path_factory.mktemp("unkilled"))
        crash_year.prepare(ledger)
        with Process(ledger) as process:
            process.ledger.close()
        return process.writes, crash_year.outcome(ledger)


def before_writes_to(store, writes):
    return [boundary for boundary, write in enumerate(writes) if write.startswith(store)]


def boundaries(writes):
    if chosen := os.environ.get("SOAK_BOUNDARIES"):
        first, _, last = chosen.partition("-")
        return range(len(writes))[int(first) : int(last or first) + 1]
    if os.environ.get("SOAK_HISTORIES"):
        return range(len(writes))
    # Between a voucher's lines and its balances is where the tables disagree.
    halfway = [n for n, write in enumerate(writes) if "finance.daily_balances ATTACH" in write]
    choose = random.Random(SEED).choice
    return sorted({choose(halfway), choose(range(len(writes)))})


def assert_closes_to(ledger, finished):
    with Process(ledger) as second:
        second.ledger.close()
    assert crash_year.outcome(ledger) == finished
    assert [faults for _, faults in verify.verify(ledger.books, ledger.month().entity)] == [[]]


def test_the_unkilled_close_posts_each_voucher_once_and_writes_to_every_store(unkilled):
    writes, finished = unkilled
    kinds = ["MANUAL", "MANUAL", "FX", "CLOSING", "OPENING"]
    assert [voucher[:3] for voucher in finished["vouchers"]] == [
        (number, kind, "POSTED") for number, kind in enumerate(kinds, 1)
    ]
    assert {write.split()[0] for write in writes} == set(STORES)


def test_a_close_killed_between_two_writes_ends_the_same(ledger, unkilled):
    writes, finished = unkilled
    for boundary in boundaries(writes):
        print(f"boundary {boundary} of {len(writes)}, before {writes[boundary]}", flush=True)
        crash_year.prepare(ledger)
        process = run_killed(ledger, boundary, Ledger.close)
        # A close proves a section again when its parts have changed, so the writes vary a little.
        assert process.is_dead or process.writes[-1] == writes[-1]
        assert crash_year.half_vouchers(ledger, finished) == []
        # The report mends what it reads, so half of the time the second close must do without it.
        if boundary % 2:
            shown = ledger.balances("2024-12", "--after-closing")
            in_minor = {account: amount * 100 for account, amount in shown.items()}
            assert in_minor in crash_year.trial_balances(finished)
        assert_closes_to(ledger, finished)


@pytest.mark.parametrize("server", STORES)
@pytest.mark.slow
def test_a_close_whose_server_is_killed_ends_the_same(shared_stack, ledger, unkilled, server):
    writes, finished = unkilled
    chance = random.Random(f"{SEED} {server}")
    boundary = chance.choice(before_writes_to(server, writes)[:-1])
    victim = processes.find(shared_stack, server)
    # The signal lands while the write is on its way, or just after it.
    killer = threading.Timer(chance.uniform(0, 0.005), kill, [shared_stack, server])
    crash_year.prepare(ledger)

    def before_write(process, write):
        if len(process.writes) == boundary:
            killer.start()
        elif len(process.writes) == boundary + 1:
            killer.join()

    try:
        with Process(ledger, before_write) as process:
            process.ledger.close()
    except Exception as error:
        print(f"killed at {writes[boundary]}: {error!r}")
        assert explain(error), "a person would see a traceback"
    finally:
        killer.join()
        eventually(lambda: processes.find(shared_stack, server))
        stack.up(ui=False)
    assert not processes.lives(victim)
    with open_books(load_settings()) as books:
        again = Ledger(books, ledger.folder)
        assert crash_year.half_vouchers(again, finished) == []
        assert_closes_to(again, finished)
