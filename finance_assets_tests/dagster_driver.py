"""Runs the jobs, sensors and schedules as Dagster's daemon would."""

import dagster as dg

from finance_assets.definitions import defs
from finance_assets.defs import schedules, sensors
from finance_assets.defs.partitions import follow_entities

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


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
        with dg.build_sensor_context(cursor=cursor, **self.surroundings) as context:
            return sensor.evaluate_tick(context)

    def resume(self):
        """Run what the sensor asks for, as the daemon would."""
        requests = self.tick(sensors.finish_close).run_requests or []
        return [self.run("close", request.partition_key, request.tags) for request in requests]

    def scheduled(self, schedule, instant):
        with dg.build_schedule_context(scheduled_execution_time=instant, **self.surroundings) as context:
            requests = schedule.evaluate_tick(context).run_requests or []
        return [self.run(schedule.job_name, tags=request.tags) for request in requests]

    def hourly(self):
        with dg.build_schedule_context(**self.surroundings) as context:
            return [
                request.partition_key
                for request in schedules.hourly_preliminary.evaluate_tick(context).run_requests
            ]
