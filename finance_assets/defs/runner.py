"""Runs the jobs in this process, recorded in the same Dagster instance as the UI's runs."""

import io
import sys
import uuid
from contextlib import redirect_stderr
from typing import NamedTuple, TextIO, cast

import dagster as dg

from finance_assets.close.months import busy_lock
from finance_assets.close.run import CloseRun
from finance_assets.core import log
from finance_assets.core.entities import Month
from finance_assets.defs import private, tags
from finance_assets.defs.build import build_definitions
from finance_assets.defs.partitions import follow_entities
from finance_assets.defs.resources import RESOURCES

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Outcome(NamedTuple):
    failure: str | None
    waiting: str | None


class Runner:
    """It can be made before a fork."""

    def __init__(self) -> None:
        self._run: CloseRun | None = None
        self.definitions = build_definitions(
            RESOURCES | {"close_run": dg.ResourceDefinition(lambda _: self._run)}
        )
        self.definitions.resolve_job_def("close")  # it is kept, so each process need not resolve it
        self.instance = dg.DagsterInstance.get()
        private.speed_up(self.instance)
        private.give_runs_an_origin(self.instance)

    def run(self, job: str, run: CloseRun, month: Month) -> Outcome:
        self._run, run_id = run, str(uuid.uuid4())
        run_tags = {tags.COMMAND: run_id, tags.LAUNCHED_BY: log.system_user()}
        follow_entities(run.books, self.instance)
        with (
            run.books.pg.lock(busy_lock(month.entity.entity_id), shared=True),
            redirect_stderr(cast(TextIO, _Quiet(sys.stderr))),
            private.batching_events(self.instance),
        ):
            try:
                result = self.definitions.resolve_job_def(job).execute_in_process(
                    QUIET,
                    self.instance,
                    partition_key=month.key,
                    tags=run_tags,
                    run_id=run_id,
                    raise_on_error=False,
                )
                return _outcome(result, month)
            except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
                private.withdraw_unrun_checks(self.instance, run_id)
                raise KeyboardInterrupt from None


def _outcome(result: dg.ExecuteInProcessResult, month: Month) -> Outcome:
    failure = waiting = None
    for event in result.all_events:
        if event.is_step_failure:
            data = event.step_failure_data
            if data.error and data.error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
                raise KeyboardInterrupt
            if data.user_failure_data:
                failure = data.user_failure_data.description
        elif event.is_asset_observation:
            metadata = event.asset_observation_data.asset_observation.metadata
            if tags.WAITING in metadata:
                waiting = str(metadata[tags.WAITING].value)
    if not result.success and not failure:
        failure = f"The run {result.run_id} of {month} failed. Its page in Dagster has the cause."
    return Outcome(failure, waiting)


class _Quiet(io.TextIOBase):
    """When Postgres goes away, Dagster prints each statement that it could not send. The command says so once."""

    NOISE = ("Exception while writing logger call", "WARNING:root:Retrying failed database")

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return len(text) if text.startswith(self.NOISE) else self.stream.write(text)

    def flush(self) -> None:
        self.stream.flush()
