-- name record_check: postgres
WITH mended AS (DELETE FROM failing_checks WHERE name = %(name)s AND %(passed)s)
INSERT INTO failing_checks (name) SELECT %(name)s WHERE NOT %(passed)s ON CONFLICT DO NOTHING

-- name failing: postgres
SELECT name FROM failing_checks
