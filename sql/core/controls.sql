-- name record: postgres
INSERT INTO control_results (entity_id, period, control, state, passed, offenders)
VALUES (%(entity)s, %(period)s, %(control)s, %(state)s, %(passed)s, %(offenders)s)

-- name latest: postgres
SELECT DISTINCT ON (control) control, state, passed, offenders, checked_at
FROM control_results WHERE entity_id = %(entity)s AND period = %(period)s
ORDER BY control, checked_at DESC
