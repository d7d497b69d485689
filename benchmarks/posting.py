"""Posts from several clients, beside a plain debit in its own tables; then holds a rate while a month closes."""

import itertools
import multiprocessing.pool
import random
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from multiprocessing.pool import MapResult
from pathlib import Path

import psycopg

from benchmarks import dataset
from benchmarks.measure import finance
from finance_assets.cli.session import opened_books, settings
from finance_assets.client import Entry, Ledger, Leg
from finance_assets.core.books import Books
from finance_assets.operations.migrations import connect_as_admin
from finance_assets.stores import replica

CLIENTS, WALLETS, BATCH, TURN_S = 8, 10_000, 100, 8
STEADY_PER_S = 1150
PLAIN = Path(__file__).with_name("plain_debit.sql")
Work = Callable[[Ledger], int]


def _leg() -> Leg:
    party = random.randint(1, WALLETS)
    return {"debit": "2805", "credit": "1110", "currency": "COP", "amount_minor": 100, "party": party}


def plain_debit(ledger: Ledger) -> int:
    connection, party = ledger.connection, random.randint(1, WALLETS)
    with connection.transaction():
        (funds,) = connection.execute(
            "SELECT funds FROM plain.wallets WHERE id = %s FOR UPDATE", [party]
        ).fetchall()[0]
        assert funds >= 100
        connection.execute(
            "INSERT INTO plain.payments VALUES (%s, %s, 'E01', 'API', 'PAYMENT', now(), current_date, %s, 2805, 1110, "
            "'C1', %s, 'COP', %s, %s, 'CONFIRMED')",
            [uuid.uuid4(), uuid.uuid4(), party, party, 100, 100],
        )
        connection.execute("UPDATE plain.wallets SET funds = funds - %s WHERE id = %s", [100, party])
    return 1


def single_entry(ledger: Ledger) -> int:
    ledger.post(uuid.uuid4(), [_leg()])
    return 1


def batch(ledger: Ledger) -> int:
    return len(ledger.post_many([Entry(uuid.uuid4(), [_leg()]) for _ in range(BATCH)]))


def _client(work: Work, seconds: float, per_s: float | None) -> tuple[int, list[float]]:
    """At a set rate, a call's latency counts from when it was due."""
    random.seed()
    done, latencies = 0, []
    with psycopg.connect(settings().postgres_url.get_secret_value(), autocommit=True) as connection:
        ledger, started = Ledger(connection, "E01"), time.perf_counter()
        while (now := time.perf_counter()) < started + seconds:
            due = started + done / per_s if per_s else now
            time.sleep(max(due - now, 0))
            done += work(ledger)
            latencies.append(time.perf_counter() - due)
    return done, latencies


@contextmanager
def _clients(
    name: str, figures: dict[str, float], work: Work, seconds: float, per_s: float | None = None
) -> Iterator[MapResult]:
    with multiprocessing.get_context("spawn").Pool(CLIENTS) as pool:
        pool.map(time.sleep, [1] * CLIENTS, chunksize=1)  # until all have started
        running = pool.starmap_async(
            _client, [(work, seconds, per_s and per_s / CLIENTS)] * CLIENTS, chunksize=1
        )
        yield running
        counts, latencies = zip(*running.get(), strict=True)
    figures[f"{name}, a second"] = sum(counts) / seconds
    figures[f"{name}, p99 of a call, ms"] = (
        1000 * statistics.quantiles(itertools.chain(*latencies), n=100)[-1]
    )


def posting_round(folder: Path, payments: int, repeats: int, steady_s: int = 300) -> dict[str, float]:
    finance("import", "rates", dataset.write_rates(folder / "rates.csv", dataset.Shape()))
    for entity in dataset.Shape().entity_ids:
        finance(
            "entity", "add", entity, "--currency", "COP", "--timezone", "UTC", "--first-period", "2025-01"
        )
    with opened_books() as books, connect_as_admin(books.settings) as admin:
        assert (
            admin.execute("SHOW fsync").fetchall()
            == admin.execute("SHOW synchronous_commit").fetchall()
            == [("on",)]
        )
        admin.execute(PLAIN.read_text())
        admin.execute(
            "INSERT INTO plain.wallets SELECT id, 1e12 FROM generate_series(1, %s) AS id", [WALLETS]
        )
        finance(
            "import",
            "transactions",
            dataset.write_payments(books.clickhouse.client, folder, payments, dataset.Shape())[0],
        )
        admin.execute(
            "SELECT open_wallet('E01', '2805', party, 'COP') FROM generate_series(1, %s) AS party", [WALLETS]
        )
        top_up: Leg = {**_leg(), "debit": "1110", "credit": "2805", "amount_minor": 10**12}
        Ledger(books.pg.connection, "E01").post_many(
            [Entry(uuid.uuid4(), [{**top_up, "party": n + 1}]) for n in range(WALLETS)]
        )
        admin.execute("VACUUM ANALYZE")
        rounds = []
        for _ in range(repeats):
            rounds.append(figures := dict[str, float]())
            for name, work in (
                ("plain debits", plain_debit),
                ("single entries", single_entry),
                ("entries in batches", batch),
            ):
                replica.drain(books.pg, 3600)
                with _clients(name, figures, work, TURN_S):
                    pass
        figures = {name: statistics.median(each[name] for each in rounds) for name in figures}
        for name in ("single entries", "entries in batches"):
            figures[f"{name}, times the plain debit"] = (
                figures[f"{name}, a second"] / figures["plain debits, a second"]
            )
        replica.drain(books.pg, 3600)
        return figures | (_steady(books, steady_s) if steady_s else {})


def _steady(books: Books, seconds: int) -> dict[str, float]:
    """Single entries at a set rate, while January closes. The lag is the age of ClickHouse's newest payment."""
    figures: dict[str, float] = {}
    newest = "SELECT toUnixTimestamp64Micro(max(event_ts)) FROM finance.journal_entries "
    newest += "WHERE accounting_date >= yesterday()"
    with (
        _clients("steady", figures, single_entry, seconds, STEADY_PER_S) as running,
        multiprocessing.pool.ThreadPool(1) as beside,
    ):
        ends, lags = time.monotonic() + seconds - 2, []
        running.wait(10)
        closing = beside.apply_async(finance, ["close", "2025-01", "--approve-as", "approver"])
        while time.monotonic() < ends:
            lags.append(datetime.now(UTC).timestamp() - int(books.clickhouse.client.command(newest)) / 1e6)
            running.wait(1)
        figures["closing a month meanwhile, s"] = closing.get().seconds
    figures["wallet check, s"] = finance("wallet", "check").seconds
    return figures | {"CDC lag, median, s": statistics.median(lags), "CDC lag, longest, s": max(lags)}
