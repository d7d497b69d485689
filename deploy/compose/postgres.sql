-- psql runs this once, when the cluster is created. The migrations grant the rest.
\getenv app POSTGRES_APP_PASSWORD
\getenv cdc POSTGRES_CDC_PASSWORD
\getenv dagster POSTGRES_DAGSTER_PASSWORD
CREATE ROLE finance_app LOGIN PASSWORD :'app';
CREATE ROLE finance_cdc LOGIN REPLICATION PASSWORD :'cdc';
CREATE ROLE dagster LOGIN PASSWORD :'dagster';
CREATE DATABASE dagster OWNER dagster;
REVOKE ALL ON DATABASE dagster FROM PUBLIC;
