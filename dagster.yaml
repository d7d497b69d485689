# The Dagster instance: copy it into DAGSTER_HOME. The embedded stack does so itself.
storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL # postgresql+psycopg2://user:password@host:port/database

concurrency:
  runs:
    max_concurrent_runs: 4

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1

# Steps print nothing, and capturing their output would start two more processes for every run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 1

telemetry:
  enabled: false

nux:
  enabled: false
