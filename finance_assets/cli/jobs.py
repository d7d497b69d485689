"""Runs Dagster's jobs from the command line. Dagster is imported only when there is work for it."""

import gc
import multiprocessing
import multiprocessing.connection
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING

from finance_assets.cli.session import REFUSED, opened_books
from finance_assets.core import periods
from finance_assets.errors import Refused

if TYPE_CHECKING:
    from finance_assets.close.run import AskApproval, Done
    from finance_assets.core.books import Books
    from finance_assets.core.entities import Month
    from finance_assets.defs.runner import Runner

# While one entity's step is in Python, the other keeps the servers busy.
AT_ONCE = 2
# Dagster cannot execute runs in threads, and only Linux forks safely.
CAN_FORK = sys.platform == "linux"


def is_dagster_to_come() -> bool:
    """Whether the next run has to import it first."""
    return "dagster" not in sys.modules and bool(os.environ.get("DAGSTER_HOME"))


def runner() -> "Runner":
    return _runner(os.environ.get("DAGSTER_HOME"))


@cache
def _runner(dagster_home: str | None) -> "Runner":
    from finance_assets.core.entity_register import all_entities

    if not dagster_home:
        raise Refused("Set DAGSTER_HOME to the folder with your dagster.yaml, so that runs are recorded.")
    with opened_books() as books:
        first = min(entity.first_period for entity in all_entities(books))
    configured = os.environ.get("FINANCE_FIRST_PERIOD")
    os.environ["FINANCE_FIRST_PERIOD"] = periods.label(
        min(first, periods.parse(configured) if configured else first)
    )
    # Dagster's import makes many objects that stay. Collecting among them only costs time.
    gc.disable()
    try:
        from finance_assets.defs.runner import Runner

        return Runner()
    finally:
        gc.freeze()
        gc.enable()


def run_job(
    job: str,
    books: "Books",
    month: "Month",
    ask_approval: "AskApproval | None" = None,
    done_ahead: "Iterable[Done]" = (),
) -> str | None:
    """What the run waits for, if anything."""
    from finance_assets.close.run import CloseRun

    outcome = runner().run(job, CloseRun(books, ask_approval, done_ahead), month)
    if outcome.failure:
        raise Refused(outcome.failure)
    return outcome.waiting


def side_by_side(tasks: Sequence[Callable[[], int]]) -> list[int]:
    """Each task's exit status, from a process of its own."""
    runner()  # imported once, before the processes part
    processes: list[BaseProcess] = []
    sys.stdout.flush()
    for task in tasks:
        while len(running := [process.sentinel for process in processes if process.is_alive()]) >= AT_ONCE:
            multiprocessing.connection.wait(running)
        processes.append(
            multiprocessing.get_context("fork").Process(target=_exit_with, args=[task], daemon=True)
        )
        processes[-1].start()
    for process in processes:
        process.join()
    return [_status(process) for process in processes]


def _status(process: BaseProcess) -> int:
    was_killed = process.exitcode is None or process.exitcode < 0
    return REFUSED if was_killed else process.exitcode or 0


def _exit_with(task: Callable[[], int]) -> None:
    try:
        sys.exit(task())
    except KeyboardInterrupt:
        sys.exit(REFUSED)
