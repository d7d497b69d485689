"""PostgreSQL, ClickHouse and the bucket."""
