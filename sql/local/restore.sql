-- name entities: postgres
SELECT entity_id FROM entities LIMIT 1

-- name analyze: postgres
ANALYZE

-- name unfinished_runs: postgres
-- In Dagster's database.
SELECT run_id FROM runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED') LIMIT 1
