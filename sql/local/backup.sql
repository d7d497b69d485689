-- name read_one_snapshot: postgres
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY

-- name migrations: postgres
SELECT name FROM schema_migrations ORDER BY name
