CREATE TABLE IF NOT EXISTS finance.schema_migrations (name String, applied_at DateTime DEFAULT now())
ENGINE = MergeTree ORDER BY name
