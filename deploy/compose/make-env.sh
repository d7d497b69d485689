#!/bin/sh
# Writes .env with random passwords. They are hexadecimal, so they go into URLs as they are.
set -eu
first_period=${1:?Give the first month of your earliest entity, as YYYY-MM.}
cd "$(dirname "$0")"
umask 077
set -C # the servers keep the passwords that they first got, so .env is never overwritten
{
    echo "FINANCE_FIRST_PERIOD=$first_period"
    for name in POSTGRES_ADMIN POSTGRES_APP POSTGRES_CDC POSTGRES_DAGSTER \
        CLICKHOUSE_ADMIN CLICKHOUSE_OWNER CLICKHOUSE_APP CLICKHOUSE_CDC BUCKET METRICS; do
        echo "${name}_PASSWORD=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
    done
} >.env
