# Everything on one machine. docs/deployment.md says how to start it, and what has been tried.
name: finance

x-postgres: &postgres
  FINANCE_POSTGRES_URL: postgresql://finance_app:${POSTGRES_APP_PASSWORD:?run make-env.sh}@postgres/finance?sslmode=disable

x-dagster: &dagster
  DAGSTER_POSTGRES_URL: postgresql+psycopg2://dagster:${POSTGRES_DAGSTER_PASSWORD:?}@postgres/dagster

x-addresses: &addresses
  FINANCE_DESK_URL: https://localhost:8443
  FINANCE_DAGSTER_URL: https://localhost:3443

x-service: &service
  <<: [*postgres, *addresses]
  FINANCE_CLICKHOUSE_URL: http://app:${CLICKHOUSE_APP_PASSWORD:?}@clickhouse:8123
  FINANCE_S3_ENDPOINT: http://bucket:9000
  FINANCE_S3_BUCKET: finance-archive
  FINANCE_S3_INBOX: finance-inbox
  FINANCE_S3_ACCESS_KEY: finance
  FINANCE_S3_SECRET_KEY: ${BUCKET_PASSWORD:?}
  FINANCE_FIRST_PERIOD: ${FINANCE_FIRST_PERIOD:?}
  FINANCE_RETENTION_YEARS: ${FINANCE_RETENTION_YEARS:-}
  FINANCE_REPLICA_TIMEOUT_S: ${FINANCE_REPLICA_TIMEOUT_S:-}
  AWS_EC2_METADATA_DISABLED: "true"

# Docker's default keeps a container's log for ever.
x-logging: &logging
  driver: local
  options: { max-size: 5m, max-file: "2" }

x-app: &app
  image: finance-assets:0.1.0
  pull_policy: never # it is built here; a registry's image of that name would be a stranger's
  init: true
  restart: unless-stopped
  logging: *logging
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    logging: *logging
    command:
      - postgres
      - --wal_level=logical
      - --max_slot_wal_keep_size=64GB
      - --wal_writer_delay=10ms
      - --max_wal_size=8GB
      - --shared_buffers=1GB
      - --log_min_error_statement=panic # a failed statement may hold a password
    shm_size: 1gb
    stop_grace_period: 2m
    environment:
      POSTGRES_DB: finance
      POSTGRES_USER: finance_admin
      POSTGRES_PASSWORD: ${POSTGRES_ADMIN_PASSWORD:?}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
      POSTGRES_APP_PASSWORD: ${POSTGRES_APP_PASSWORD:?}
      POSTGRES_CDC_PASSWORD: ${POSTGRES_CDC_PASSWORD:?}
      POSTGRES_DAGSTER_PASSWORD: ${POSTGRES_DAGSTER_PASSWORD:?}
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - postgres:/var/lib/postgresql
      - ./postgres.sql:/docker-entrypoint-initdb.d/logins.sql:ro
    healthcheck:
      # Over TCP, which the server that runs postgres.sql does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=finance_admin, --dbname=finance]
      interval: 5s
      start_period: 30m

  clickhouse:
    image: clickhouse/clickhouse-server:26.11
    restart: unless-stopped
    logging: *logging
    ulimits:
      nofile: 262144
    environment:
      CLICKHOUSE_USER: admin # the image then removes `default`
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_ADMIN_PASSWORD:?}
      CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT: "1"
      BUCKET_PASSWORD: ${BUCKET_PASSWORD:?}
      AWS_EC2_METADATA_DISABLED: "true"
    ports: ["127.0.0.1:8123:8123"]
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse.xml:/etc/clickhouse-server/config.d/finance.xml:ro
      - ./clickhouse-admin.xml:/etc/clickhouse-server/users.d/finance.xml:ro
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 5m

  bucket:
    build: { context: ., dockerfile: bucket.Dockerfile }
    restart: unless-stopped
    logging: *logging
    environment:
      MINIO_ROOT_USER: finance
      MINIO_ROOT_PASSWORD: ${BUCKET_PASSWORD:?}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["bucket:/home/mambauser/data"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9000"]
      interval: 5s
      start_period: 1m

  # It alone has the owners' logins, so it also serves for `finance user` and `finance rebuild`.
  prepare:
    <<: *app
    build: { context: ../.., dockerfile: deploy/Dockerfile }
    restart: "no"
    command: [python, /opt/prepare.py]
    environment:
      <<: [*service, *dagster]
      FINANCE_POSTGRES_ADMIN_URL: postgresql://finance_admin:${POSTGRES_ADMIN_PASSWORD:?}@postgres/finance?sslmode=disable
      FINANCE_CLICKHOUSE_URL: http://owner:${CLICKHOUSE_OWNER_PASSWORD:?}@clickhouse:8123
      FINANCE_MASTER_SECRET: ${FINANCE_MASTER_SECRET:-}
      CLICKHOUSE_ADMIN_URL: http://admin:${CLICKHOUSE_ADMIN_PASSWORD:?}@clickhouse:8123
      CLICKHOUSE_OWNER_PASSWORD: ${CLICKHOUSE_OWNER_PASSWORD:?}
      CLICKHOUSE_APP_PASSWORD: ${CLICKHOUSE_APP_PASSWORD:?}
      CLICKHOUSE_CDC_PASSWORD: ${CLICKHOUSE_CDC_PASSWORD:?}
    volumes: ["./prepare.py:/opt/prepare.py:ro"]
    depends_on:
      postgres: { condition: service_healthy }
      clickhouse: { condition: service_healthy }
      bucket: { condition: service_healthy }

  cdc:
    <<: *app
    command: [finance, cdc, run]
    environment:
      <<: *postgres
      FINANCE_CDC_URL: postgresql://finance_cdc:${POSTGRES_CDC_PASSWORD:?}@postgres/finance?sslmode=disable
      FINANCE_CLICKHOUSE_URL: http://cdc:${CLICKHOUSE_CDC_PASSWORD:?}@clickhouse:8123

  # It has no login, so it has no port: only the two services that mount its socket reach it.
  dagster-code:
    <<: *app
    command: >-
      python -m finance_assets.local.code_server --socket /var/lib/finance-code/code.socket
      --module-name finance_assets.definitions --location-name finance_assets
    environment:
      <<: [*service, *dagster]
      FINANCE_WEBHOOK_URL: ${FINANCE_WEBHOOK_URL:-}
    volumes: ["code:/var/lib/finance-code"]

  dagster-webserver:
    <<: *app
    command: [python, -m, finance_assets.gateway, --host, 0.0.0.0, --port, "3000"]
    environment:
      <<: [*dagster, *addresses]
      FINANCE_DESK_INTERNAL_URL: http://desk:8080
    volumes: &workspace
      - ./workspace.yaml:/home/finance/workspace.yaml:ro
      - code:/var/lib/finance-code

  dagster-daemon:
    <<: *app
    command: [dagster-daemon, run]
    environment: *dagster
    volumes: *workspace

  desk:
    <<: *app
    command: [finance, desk, --host, 0.0.0.0]
    environment:
      <<: *service
      FINANCE_MASTER_SECRET: ${FINANCE_MASTER_SECRET:-}

  metrics:
    <<: *app
    command: [finance, metrics, --host, 0.0.0.0]
    environment:
      <<: *service
      FINANCE_METRICS_TOKEN: ${METRICS_PASSWORD:?}
    ports: ["127.0.0.1:9464:9464"]

  proxy:
    image: caddy:2
    restart: unless-stopped
    logging: *logging
    ports: ["127.0.0.1:8443:8443", "127.0.0.1:3443:3443"]
    volumes:
      - proxy:/data
      - ./Caddyfile:/etc/caddy/Caddyfile:ro

volumes:
  postgres:
  clickhouse:
  bucket:
  code:
  proxy:
