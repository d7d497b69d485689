# From the repository's root: docker build --file deploy/Dockerfile --tag finance-assets:0.1.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
# Runs that Dagster's Helm chart launches load dagster-k8s. constraints.txt has the versions.
# hadolint ignore=DL3013
RUN python -m venv /opt/finance \
    && /opt/finance/bin/pip install --no-cache-dir --constraint constraints.txt . dagster-k8s
# The Helm chart can start only `dagster-webserver`. In this image that name is the one that wants a login.
RUN printf '#!/bin/sh\nexec /opt/finance/bin/python -m finance_assets.gateway "$@"\n' >/opt/finance/bin/dagster-webserver

FROM python:3.11-slim-bookworm
# Where the Helm chart mounts its own dagster.yaml.
ENV DAGSTER_HOME=/opt/dagster/dagster_home \
    PATH=/opt/finance/bin:$PATH \
    PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --create-home finance \
    && install --directory --owner finance "$DAGSTER_HOME" \
    && install --directory --owner finance --mode 700 /var/lib/finance-code
COPY --from=build /opt/finance /opt/finance
COPY dagster.yaml $DAGSTER_HOME/
WORKDIR /home/finance
COPY workspace.yaml .
USER 10001
CMD ["finance", "--help"]
