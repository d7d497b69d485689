INSERT INTO layouts (name, fields) VALUES (%(name)s, %(fields)s)
ON CONFLICT (lower(name)) DO UPDATE SET name = excluded.name, fields = excluded.fields, saved_at = now()
