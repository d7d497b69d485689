"""Runs the jobs in this process, recorded in the same Dagster instance as the UI's runs."""

import os
from typing import NamedTuple

import dagster as dg

from finance_assets.close.months import busy_lock
from finance_assets.close.run import CloseRun
from finance_assets.core.entities import Month
from finance_assets.defs.assets import REQUESTED_TAG
from finance_assets.defs.build import build_definitions
from finance_assets.defs.partitions import follow_entities
from finance_assets.defs.resources import RESOURCES
from finance_assets.defs.sensors import COMMAND_TAG
from finance_assets.defs.step import WAITING
from finance_assets.defs.storage import speed_up

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# By the last tag, the UI lists a run under its job.
TAGS = {COMMAND_TAG: "true", REQUESTED_TAG: "true", ".dagster/repository": "__repository__@finance_assets"}


class Outcome(NamedTuple):
    failure: str | None
    waiting: str | None


class Runner:
    """It connects at its first run in a process, so it can be made before a fork."""

    def __init__(self) -> None:
        self._run: CloseRun | None = None
        self._connected_in: int | None = None
        self.definitions = build_definitions(
            RESOURCES | {"close_run": dg.ResourceDefinition(lambda _: self._run)}
        )
        self.instance = dg.DagsterInstance.get()

    def run(self, job: str, run: CloseRun, month: Month) -> Outcome:
        if self._connected_in != os.getpid():
            speed_up(self.instance)
        books = run.books
        self._run, self._connected_in = run, os.getpid()
        follow_entities(books, self.instance)
        with books.pg.lock(busy_lock(month.entity.entity_id), shared=True):
            result = self.definitions.resolve_job_def(job).execute_in_process(
                QUIET, self.instance, partition_key=month.key, tags=TAGS, raise_on_error=False
            )
        failure = waiting = None
        for event in result.all_events:
            if event.is_step_failure:
                data = event.step_failure_data
                failure = data.user_failure_data.description if data.user_failure_data else str(data.error)
            elif event.is_asset_observation:
                metadata = event.asset_observation_data.asset_observation.metadata
                waiting = str(metadata[WAITING].value) if WAITING in metadata else waiting
        if not result.success and not failure:
            failure = f"The run {result.run_id} of {month} failed. Its page in Dagster has the cause."
        return Outcome(failure, waiting)
