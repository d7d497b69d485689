SELECT name FROM finance.schema_migrations
