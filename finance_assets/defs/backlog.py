"""For a sensor that sees a backlog, and has a job to work it off."""

import json
import time

import dagster as dg

UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
# What a run could not work off is tried again this often.
RETRY_S = 300


def run_for(
    context: dg.SensorEvaluationContext, job: dg.JobDefinition, first: str | None, if_none: str
) -> dg.SensorResult:
    """One run at a time. `first` names the head of the backlog, which the cursor keeps with when it was last tried."""
    if not first:
        return dg.SensorResult(skip_reason=if_none)
    tried, tried_at = json.loads(context.cursor or "[null, 0]")
    if time.time() < tried_at + RETRY_S:
        if first == tried:
            return dg.SensorResult(
                skip_reason=f"{job.name} was launched for this, and will be again shortly."
            )
        if context.instance.get_run_records(dg.RunsFilter(job_name=job.name, statuses=UNFINISHED), limit=1):
            return dg.SensorResult(skip_reason=f"{job.name} is under way.")
    return dg.SensorResult(run_requests=[dg.RunRequest()], cursor=json.dumps([first, time.time()]))
