"""Begins a close in another process while this one imports Dagster, whose run then reports what those steps found."""

import importlib
import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from finance_assets.cli.session import opened_books
from finance_assets.close import months, steps
from finance_assets.close.run import CloseRun, Done
from finance_assets.core.books import Books
from finance_assets.core.checks import ControlFailed
from finance_assets.core.entities import Month
from finance_assets.stores.outages import explain

# None of them waits for a person.
STEPS = (steps.cut_off, steps.prove_lines, steps.prove_balances)


class HeadStart:
    def __init__(self, month: Month, reports: Connection) -> None:
        self.month, self._reports = month, reports

    def has_requested(self) -> bool:
        """False if the request did not go through. Whoever makes it again learns why."""
        return bool(self._next())

    def steps_done(self) -> Iterator[Done]:
        """Each as it ends. Where the process stops short, the run does the rest itself."""
        return iter(self._next, None)

    def _next(self) -> Any:
        with suppress(EOFError, OSError):
            return self._reports.recv()
        return None


def load_drivers(books: Books) -> None:
    """Once, before the processes part. It connects to nothing."""
    importlib.import_module("clickhouse_connect")
    with suppress(Exception):  # the first step that needs the bucket tells what is wrong with its settings
        books.bucket.client.close()


@contextmanager
def head_start(month: Month, last: Month) -> Iterator[HeadStart]:
    """Requests the close through `last`, and begins with `month`."""
    reports, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(
        target=_work, args=[month, last, sender], daemon=True
    )
    with reports:
        with sender:
            process.start()
        try:
            yield HeadStart(month, reports)
        finally:
            process.kill()
            process.join()


def _work(month: Month, last: Month, sender: Connection) -> None:
    with (
        suppress(Exception, KeyboardInterrupt),  # the command meets the same, and tells of it
        opened_books() as books,
        books.pg.lock(months.busy_lock(month.entity.entity_id), shared=True),
    ):
        with sender:
            months.request_close(books.pg, last)
            sender.send(True)
            run = CloseRun(books)
            for step in STEPS:
                sender.send(done := _do(step, run, month))
                if done.failure:
                    break
        # The lock keeps the sensor from launching the request before the command has taken it up.
        if command := multiprocessing.parent_process():
            command.join()


def _do(step: steps.Step, run: CloseRun, month: Month) -> Done:
    run.checks.clear()
    try:
        shown = step(run, month)
    except Exception as error:
        if not (cause := explain(error)):
            raise
        return Done(
            step.controls, run.checks, failure=error.check if isinstance(error, ControlFailed) else cause
        )
    return Done(step.controls, run.checks, shown)
