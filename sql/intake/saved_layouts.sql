-- name list: postgres
SELECT fields FROM layouts ORDER BY saved_at DESC

-- name save: postgres
INSERT INTO layouts (name, fields) VALUES (%(name)s, %(fields)s)
ON CONFLICT (lower(name)) DO UPDATE SET name = excluded.name, fields = excluded.fields, saved_at = now()

-- name remove: postgres
DELETE FROM layouts WHERE lower(name) = lower(%(name)s)
