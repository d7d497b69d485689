# The Dagster instance: copy it into DAGSTER_HOME. The embedded stack does so itself.
storage:
  custom:
    module: finance_assets.defs.private
    class: PooledStorage # Dagster's Postgres storage, keeping its connections open
    config:
      postgres_url:
        env: DAGSTER_POSTGRES_URL # postgresql+psycopg2://user:password@host:port/database

concurrency:
  runs:
    max_concurrent_runs: 4
    # So that one entity's runs, waiting on its long import, cannot take every place.
    tag_concurrency_limits:
      - key: dagster/partition/entity
        value: { applyLimitPerUniqueValue: true }
        limit: 2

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
      failure: 30
      success: 30
  schedule:
    purge_after_days: 30

telemetry:
  enabled: false

nux:
  enabled: false
