"""A year as it comes in life: the hourly job has seen November and December, but for the last day of each."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks import dataset, rounds
from benchmarks.measure import finance, peak_mb
from finance_assets.cli.session import opened_books
from finance_assets.core.books import Books
from finance_assets.operations import watch
from finance_assets.stores import replica

AN_HOUR = 4000
ROWS_READ = "SELECT value FROM system.events WHERE event = 'SelectedRows'"


def continuous_year(folder: Path, payments: int, shape: dataset.Shape) -> rounds.Figures:
    rounds.set_up(folder, shape)
    close = ("--approve-as", "approver")
    with opened_books() as books:
        *earlier, november, december = dataset.write_payments(
            books.clickhouse.client, folder, payments, shape
        )
        _load(books, *earlier)
        runs = {"January to October": finance("close", "2025-10", *close)}
        figures: rounds.Figures = {}
        for name, path, period in (("November", november, "2025-11"), ("December", december, "2025-12")):
            most, an_hour, the_rest = _split(path)
            _load(books, most)
            runs[f"{name}: first refresh"] = finance("refresh")
            look = partial(_look, books, {})
            look()
            _load(books, an_hour)
            figures[f"{name}: rows read by the watch"] = _rows_read(books, look)
            before = books.clickhouse.client.command(ROWS_READ)
            runs[f"{name}: an hour's refresh"] = finance("refresh")
            figures[f"{name}: rows read by that refresh"] = (
                books.clickhouse.client.command(ROWS_READ) - before
            )
            _load(books, the_rest)
            runs[f"{name}: close"] = finance("close", period, *close)
    figures |= {f"{name}, s": run.seconds for name, run in runs.items()}
    figures["whole year, s"] = sum(run.seconds for run in runs.values())
    figures["memory of Python, MB"] = max(run.peak_mb for run in runs.values())
    figures["memory of ClickHouse, loading included, MB"] = peak_mb("clickhouse")
    figures |= rounds.plain_round(rounds.opening_balances(shape))
    ratios = {
        "year-end, times the plain close's speed": ("plain close: year-end, s", "December: close, s"),
        "whole year, times the plain close's speed": ("plain close: whole year, s", "whole year, s"),
    }
    return figures | {name: figures[above] / figures[below] for name, (above, below) in ratios.items()}


def _split(path: Path) -> list[Path]:
    """All but the last day, an hour of that day, and its rest."""
    month = pq.read_table(path)
    days = pc.day(month["event_ts"])
    is_last_day = pc.equal(days, pc.max(days))
    last_day = month.filter(is_last_day)
    hour = min(AN_HOUR, len(last_day) // 2)
    paths = [path.with_name(f"part-{number}-of-{path.name}") for number in range(3)]
    for rows, part in zip(
        [month.filter(pc.invert(is_last_day)), last_day[:hour], last_day[hour:]], paths, strict=True
    ):
        pq.write_table(rows, part)
    return paths


def _load(books: Books, *paths: Path) -> None:
    """Until ClickHouse has the rows and is idle."""
    for path in paths:
        finance("import", "transactions", path)
    replica.drain(books.pg, 3600)
    while books.clickhouse.client.command("SELECT count() FROM system.merges"):
        time.sleep(1)


def _look(books: Books, balanced: dict[str, str]) -> None:
    assert not watch.unbalanced_arrivals(books, balanced) and not watch.replica_faults(books)


def _rows_read(books: Books, work: Callable[[], object]) -> int:
    before = books.clickhouse.client.command(ROWS_READ)
    work()
    return books.clickhouse.client.command(ROWS_READ) - before
