"""Dagster's code server, which first ends the runs that died with the one before it."""

import sys

from dagster import DagsterInstance, DagsterRunStatus, RunsFilter
from dagster._cli import cli

UNDER_WAY = [DagsterRunStatus.STARTING, DagsterRunStatus.STARTED, DagsterRunStatus.CANCELING]
LAUNCHED_BY_CODE_SERVER = ".dagster/grpc_info"  # runs of the command line lack this tag, and live on


def fail_orphaned_runs() -> None:
    """Left as they are, they would hold their places in the run queue for ever."""
    with DagsterInstance.get() as instance:
        for run in instance.get_runs(RunsFilter(statuses=UNDER_WAY)):
            if LAUNCHED_BY_CODE_SERVER in run.tags:
                instance.report_run_failed(run, "The stack stopped while this run was under way.")


if __name__ == "__main__":
    fail_orphaned_runs()
    cli(["api", "grpc", *sys.argv[1:]])
