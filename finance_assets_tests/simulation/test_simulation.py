"""Seeded histories on the real stack, held against an independent ledger.

SOAK_HISTORIES says how many are played, and SOAK_SEED is the seed of the first. A seed replays the same
actions; only the interleaving of two closes at once, and ClickHouse's merges, are left to chance.
"""

import os
import time

import pytest

from finance_assets.proof import cutoff, digests, year_positions
from finance_assets.seal import day_files
from finance_assets_tests.simulation import history
from finance_assets_tests.simulation.world import World

FIRST_SEED = int(os.environ.get("SOAK_SEED", 1))
HISTORIES = int(os.environ.get("SOAK_HISTORIES", 1))


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + HISTORIES))
def test_a_history_ends_with_the_books_of_the_model(ledger, seed, monkeypatch):
    # A few payments then take the ways that millions do.
    monkeypatch.setattr(cutoff, "PAYMENTS_RECOUNTED", 0)
    monkeypatch.setattr(day_files, "LINES_WORTH_WRITING_AHEAD", 1)
    monkeypatch.setattr(day_files, "LINES_PER_FILE", 10)
    monkeypatch.setattr(year_positions, "ROWS_WORTH_ADDING_AHEAD", 1)
    monkeypatch.setattr(digests, "LINES_PER_BUCKET", 8)
    started = time.monotonic()
    with ledger.books.log_in("ana") as ana, ledger.books.log_in("bea") as bea:
        world = World(ledger, ana, bea, seed)
        try:
            history.play(world)
        except BaseException:
            print(f"\nSOAK_SEED={seed} SOAK_HISTORIES=1 replays this history:", *world.story, sep="\n  ")
            raise
    print(f"seed {seed} passed: {len(world.story)} events in {time.monotonic() - started:.1f} s", flush=True)
