"""Runs the jobs, sensors and schedules as Dagster's daemon would."""

import asyncio

import dagster as dg
from dagster._core.loader import LoadingContextForTest

from finance_assets.definitions import defs
from finance_assets.defs import schedules, sensors
from finance_assets.defs.partitions import follow_entities

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialised(result):
    return {
        event.asset_key.path[-1]: event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }


class Dagster:
    def __init__(self, ledger, instance):
        self.ledger, self.instance = ledger, instance
        repository = defs.get_repository_def()
        self.surroundings = {
            "instance_ref": instance.get_ref(),
            "repository_def": repository,
            "resources": {"books": ledger.books},
        }

    def run(self, job, partition=None, tags=None):
        follow_entities(self.ledger.books, self.instance)
        return defs.resolve_job_def(job).execute_in_process(
            QUIET, self.instance, partition_key=partition, tags=tags, raise_on_error=False
        )

    def tick(self, sensor, cursor=None):
        follow_entities(self.ledger.books, self.instance)
        with dg.build_sensor_context(cursor=cursor, **self.surroundings) as context:
            return sensor.evaluate_tick(context)

    def launched_by(self, sensor, cursor=None):
        """Run what a sensor asks for, as the daemon would."""
        requests = self.tick(sensor, cursor).run_requests or []
        return [
            self.run(each.job_name or sensor.job_name, each.partition_key, each.tags) for each in requests
        ]

    def resume(self):
        return self.launched_by(sensors.finish_close)

    def shown_checks(self, partition):
        """Each check's latest state in a partition, as the UI resolves it. Those that never ran are left out."""
        context, shown = LoadingContextForTest(self.instance), {}
        for key in defs.resolve_asset_graph().asset_check_keys:
            history = self.instance.event_log_storage.get_asset_check_execution_history(key, limit=50)
            ours = [each for each in history if each.partition == partition]
            if ours:
                shown[key.name] = asyncio.run(ours[0].resolve_status(context)).name
        return shown

    def red_checks(self, partition):
        return {name for name, state in self.shown_checks(partition).items() if "FAILED" in state}

    def scheduled(self, schedule, instant):
        with dg.build_schedule_context(scheduled_execution_time=instant, **self.surroundings) as context:
            requests = schedule.evaluate_tick(context).run_requests or []
        return [self.run(schedule.job_name, tags=request.tags) for request in requests]

    def hourly(self):
        follow_entities(self.ledger.books, self.instance)
        with dg.build_schedule_context(**self.surroundings) as context:
            return [
                request.partition_key
                for request in schedules.hourly_preliminary.evaluate_tick(context).run_requests or []
            ]
