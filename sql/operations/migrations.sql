-- name create_database: clickhouse
CREATE DATABASE IF NOT EXISTS finance

-- name create_migrations_table: clickhouse
CREATE TABLE IF NOT EXISTS finance.schema_migrations (name String, applied_at DateTime DEFAULT now())
ENGINE = MergeTree ORDER BY name

-- name create_migrations_table: postgres
CREATE TABLE IF NOT EXISTS schema_migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())

-- name record_migration: clickhouse
INSERT INTO finance.schema_migrations (name) SELECT {name:String}

-- name record_migration: postgres
INSERT INTO schema_migrations (name) VALUES (%(name)s)

-- name record_functions: postgres
WITH earlier AS (DELETE FROM schema_functions WHERE sha256 <> %(sha256)s)
INSERT INTO schema_functions VALUES (%(sha256)s) ON CONFLICT DO NOTHING

-- name functions_applied: postgres
SELECT sha256 FROM schema_functions

-- name add_currencies: postgres
-- An exponent never changes once stored: amounts on record depend on it.
INSERT INTO currencies SELECT * FROM unnest(%(codes)s::text[], %(minor_units)s::smallint[]) ON CONFLICT DO NOTHING
