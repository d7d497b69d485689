WITH found AS (INSERT INTO shortfalls (finding) VALUES (%(finding)s) ON CONFLICT DO NOTHING RETURNING finding)
INSERT INTO audit_log (action, detail) SELECT 'Postgres found behind', jsonb_build_object('finding', finding) FROM found
