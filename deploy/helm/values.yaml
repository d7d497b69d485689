# For Dagster's chart at 1.13.27. Each run, which is one entity's month, becomes a Kubernetes job.
# docs/deployment.md lists the secrets to create and the values to set.

dagster-user-deployments:
  deployments:
    - name: finance-assets
      image:
        repository: SET-TO-YOUR-REGISTRY/finance-assets
        tag: "0.1.0"
        pullPolicy: IfNotPresent
      dagsterApiGrpcArgs: [--module-name, finance_assets.definitions]
      port: 4000
      envSecrets:
        - name: finance-settings
      # The jobs get this image, secret and security context too.
      includeConfigInLaunchedRuns:
        enabled: true
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]

# In the product's image, `dagster-webserver` wants a person's login. Dagster's own image would want none.
# Leave pathPrefix, logLevel and the db* values unset: it takes no such options.
dagsterWebserver:
  image:
    repository: SET-TO-YOUR-REGISTRY/finance-assets
    tag: "0.1.0"
    pullPolicy: IfNotPresent
  service:
    port: 3000 # the image does not run as root
  env:
    - { name: FINANCE_DAGSTER_URL, value: "https://SET-TO-YOUR-DAGSTER" }
    - { name: FINANCE_DESK_URL, value: "https://SET-TO-YOUR-DESK" }
  # Every path wants a login.
  readinessProbe:
    httpGet: null
    tcpSocket: { port: 3000 }

runLauncher:
  type: K8sRunLauncher
  config:
    k8sRunLauncher:
      # ClickHouse does the arithmetic, so a job stays small.
      resources:
        requests: { cpu: 250m, memory: 512Mi }
        limits: { memory: 2Gi }
      runK8sConfig:
        jobSpecConfig:
          ttlSecondsAfterFinished: 86400

concurrency:
  enabled: true
  runs:
    maxConcurrentRuns: 8

dagsterDaemon:
  runCoordinator:
    config:
      queuedRunCoordinator:
        dequeueIntervalSeconds: 1
  # Fails the run of a job that was evicted. The sensor `finish_close` then tries again, so Dagster does not.
  runMonitoring:
    enabled: true
  runRetries:
    enabled: false

# Dagster's own database, on your server. The chart's would have the password "test".
postgresql:
  enabled: false
  postgresqlHost: SET-TO-YOUR-POSTGRES
  postgresqlUsername: dagster
  postgresqlDatabase: dagster
  postgresqlScheme: postgresql+psycopg2
  postgresqlParams:
    sslmode: require
generatePostgresqlPasswordSecret: false

# An ingress must end TLS at FINANCE_DAGSTER_URL, pass WebSockets on and set X-Forwarded-Proto.
ingress:
  enabled: false

retention:
  enabled: true
  sensor:
    purgeAfterDays:
      skipped: 1

telemetry:
  enabled: false
