-- name people: postgres
SELECT login, rolcanlogin AS enabled,
       ARRAY(SELECT role FROM unnest(%(roles)s::text[]) AS role
             WHERE pg_has_role(login, 'finance_' || role, 'MEMBER')) AS roles,
       entities
FROM people JOIN pg_roles ON rolname = login
ORDER BY login

-- name add_person: postgres
INSERT INTO people (login, entities) VALUES (%(login)s, %(entities)s)
ON CONFLICT (login) DO UPDATE SET entities = excluded.entities

-- name entity_ids: postgres
SELECT entity_id FROM entities

-- name end_connections: postgres
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = %(login)s
