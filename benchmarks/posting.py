"""Posts from several clients, beside a plain debit in its own tables; then holds a rate while a month closes.

Run as a module, it makes only the comparison, on the stack in FINANCE_HOME. What it posts stays: give it a copy.
"""

import argparse
import itertools
import multiprocessing.pool
import random
import statistics
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from multiprocessing.pool import MapResult
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg

from benchmarks import dataset
from benchmarks.measure import finance
from finance_assets.cli.session import opened_books, settings
from finance_assets.client import Entry, Ledger, Leg
from finance_assets.core.books import Books
from finance_assets.local import processes
from finance_assets.local.home import Home
from finance_assets.operations.migrations import connect_as_admin
from finance_assets.stores import replica

CLIENTS, WALLETS, BATCH, TURN_S = 8, 10_000, 100, 8
STEADY_PER_S = 1150
PLAIN = Path(__file__).with_name("plain_debit.sql")


class Accounts(NamedTuple):
    """Of an entity that keeps its books in COP."""

    entity: str = "E01"
    wallets: str = "2805"
    bank: str = "1110"

    def debit(self) -> Leg:
        party = random.randint(1, WALLETS)
        return Leg(debit=self.wallets, credit=self.bank, currency="COP", amount_minor=100, party=party)

    def top_up(self, party: int) -> Leg:
        return Leg(debit=self.bank, credit=self.wallets, currency="COP", amount_minor=10**12, party=party)


Work = Callable[[Ledger, Accounts], int]


def plain_debit(ledger: Ledger, _: Accounts) -> int:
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


def single_entry(ledger: Ledger, accounts: Accounts) -> int:
    ledger.post(uuid.uuid4(), [accounts.debit()])
    return 1


def batch(ledger: Ledger, accounts: Accounts) -> int:
    return len(ledger.post_many([Entry(uuid.uuid4(), [accounts.debit()]) for _ in range(BATCH)]))


SINGLES: Mapping[str, Work] = {"plain debits": plain_debit, "single entries": single_entry}


def _client(
    work: Work, accounts: Accounts, seconds: float, per_s: float | None
) -> tuple[int, float, list[float]]:
    """How many it posted, its CPU time, and the latencies. At a set rate, those count from when a call was due."""
    random.seed()
    done, latencies = 0, []
    with psycopg.connect(settings().postgres_url.get_secret_value(), autocommit=True) as connection:
        ledger, started, cpu_s = Ledger(connection, accounts.entity), time.perf_counter(), time.process_time()
        while (now := time.perf_counter()) < started + seconds:
            due = started + done / per_s if per_s else now
            if due > now:
                time.sleep(due - now)
            done += work(ledger, accounts)
            latencies.append(time.perf_counter() - due)
        return done, time.process_time() - cpu_s, latencies


def _servers_cpu_s() -> dict[str, float]:
    """So far. A session that has ended counts among the children of Postgres."""
    used = dict.fromkeys(["postgres", "walsender", "cdc", "clickhouse"], 0.0)
    for part in ("postgres", "cdc", "clickhouse"):
        server = processes.find(Home(), part)
        assert server
        for process in [server, *server.children()]:
            with suppress(psutil.NoSuchProcess):
                used["walsender" if "walsender" in " ".join(process.cmdline()) else part] += sum(
                    process.cpu_times()[:4]
                )
    return used


@contextmanager
def _pool() -> Iterator[multiprocessing.pool.Pool]:
    with multiprocessing.get_context("spawn").Pool(CLIENTS) as pool:
        pool.map(time.sleep, [1] * CLIENTS, chunksize=1)  # until all have started
        yield pool


def _start(
    pool: multiprocessing.pool.Pool,
    work: Work,
    accounts: Accounts,
    seconds: float,
    per_s: float | None = None,
) -> MapResult:
    return pool.starmap_async(
        _client, [(work, accounts, seconds, per_s and per_s / CLIENTS)] * CLIENTS, chunksize=1
    )


def _rates(name: str, running: MapResult, seconds: float) -> dict[str, float]:
    counts, _, latencies = zip(*running.get(), strict=True)
    return {
        f"{name}, a second": sum(counts) / seconds,
        f"{name}, p99 of a call, ms": 1000 * statistics.quantiles(itertools.chain(*latencies), n=100)[-1],
    }


def _turn(
    books: Books, pool: multiprocessing.pool.Pool, name: str, work: Work, accounts: Accounts, seconds: float
) -> dict[str, float]:
    """The CPU time includes whatever CDC has left to do when the clients stop."""
    replica.drain(books.pg, 3600)
    before, running = _servers_cpu_s(), _start(pool, work, accounts, seconds)
    counts, clients_s, _ = zip(*running.get(), strict=True)
    replica.drain(books.pg, 3600)
    used = {"clients": sum(clients_s)} | {part: now - before[part] for part, now in _servers_cpu_s().items()}
    used["all"] = sum(used.values())
    return _rates(name, running, seconds) | {
        f"{name}, CPU of {part}, µs each": 1e6 * cpu_s / sum(counts) for part, cpu_s in used.items()
    }


def _prepare(books: Books, accounts: Accounts) -> None:
    with connect_as_admin(books.settings) as admin:
        assert (
            admin.execute("SHOW fsync").fetchall()
            == admin.execute("SHOW synchronous_commit").fetchall()
            == [("on",)]
        )
        if admin.execute("SELECT FROM pg_namespace WHERE nspname = 'plain'").rowcount:
            return
        admin.execute(
            "SELECT open_wallet(%s, %s, party, 'COP') FROM generate_series(1, %s) AS party",
            [accounts.entity, accounts.wallets, WALLETS],
        )
        Ledger(books.pg.connection, accounts.entity).post_many(
            [Entry(uuid.uuid4(), [accounts.top_up(party + 1)]) for party in range(WALLETS)]
        )
        admin.execute(PLAIN.read_text())
        admin.execute(
            "INSERT INTO plain.wallets SELECT id, 1e12 FROM generate_series(1, %s) AS id", [WALLETS]
        )
        admin.execute("VACUUM ANALYZE")


def compare(
    books: Books, accounts: Accounts, works: Mapping[str, Work], repeats: int, seconds: float
) -> dict[str, float]:
    """The medians of turns that alternate."""
    _prepare(books, accounts)
    rounds = []
    with _pool() as pool:
        for _ in range(repeats):
            rounds.append(figures := dict[str, float]())
            for name, work in works.items():
                figures |= _turn(books, pool, name, work, accounts, seconds)
    figures = {name: statistics.median(each[name] for each in rounds) for name in figures}
    return figures | {
        f"{name}, times the plain debit": figures[f"{name}, a second"] / figures["plain debits, a second"]
        for name, work in works.items()
        if work is not plain_debit
    }


def posting_round(folder: Path, payments: int, repeats: int, steady_s: int = 300) -> dict[str, float]:
    finance("import", "rates", dataset.write_rates(folder / "rates.csv", dataset.Shape()))
    for entity in dataset.Shape().entity_ids:
        finance(
            "entity", "add", entity, "--currency", "COP", "--timezone", "UTC", "--first-period", "2025-01"
        )
    with opened_books() as books:
        finance(
            "import",
            "transactions",
            dataset.write_payments(books.clickhouse.client, folder, payments, dataset.Shape())[0],
        )
        figures = compare(books, Accounts(), {**SINGLES, "entries in batches": batch}, repeats, TURN_S)
        return figures | (_steady(books, steady_s) if steady_s else {})


def _steady(books: Books, seconds: int) -> dict[str, float]:
    """Single entries at a set rate, while January closes. The lag is the age of ClickHouse's newest payment."""
    figures: dict[str, float] = {}
    newest = "SELECT toUnixTimestamp64Micro(max(event_ts)) FROM finance.journal_entries "
    newest += "WHERE accounting_date >= yesterday()"
    with _pool() as pool, multiprocessing.pool.ThreadPool(1) as beside:
        running = _start(pool, single_entry, Accounts(), seconds, STEADY_PER_S)
        ends, lags = time.monotonic() + seconds - 2, []
        running.wait(10)
        closing = beside.apply_async(finance, ["close", "2025-01", "--approve-as", "approver"])
        while time.monotonic() < ends:
            lags.append(datetime.now(UTC).timestamp() - int(books.clickhouse.client.command(newest)) / 1e6)
            running.wait(1)
        figures["closing a month meanwhile, s"] = closing.get().seconds
        figures |= _rates("steady", running, seconds)
    figures["wallet check, s"] = finance("wallet", "check").seconds
    return figures | {"CDC lag, median, s": statistics.median(lags), "CDC lag, longest, s": max(lags)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.posting", description=__doc__)
    parser.add_argument("entity")
    parser.add_argument("wallets", help="a liability account that is by_party")
    parser.add_argument("bank", help="the account of the other side")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=TURN_S, help="of each turn")
    given = parser.parse_args()
    with opened_books() as books:
        accounts = Accounts(given.entity, given.wallets, given.bank)
        for name, value in compare(books, accounts, SINGLES, given.repeats, given.seconds).items():
            print(f"{name:<60}{value:>10,.2f}")


if __name__ == "__main__":
    main()
