"""Puts the definitions together, around whichever resources the caller has."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from finance_assets.defs import assets, jobs, schedules, sensors, watching


def build_definitions(resources: Mapping[str, Any]) -> dg.Definitions:
    return dg.Definitions(
        assets=assets.ASSETS,
        asset_checks=watching.CHECKS,
        jobs=jobs.JOBS,
        schedules=schedules.SCHEDULES,
        sensors=[sensors.finish_close, watching.watch_replica],
        resources=resources,
        # The steps are SQL on other servers; a process for each would cost more than most of them.
        executor=dg.in_process_executor,
    )
