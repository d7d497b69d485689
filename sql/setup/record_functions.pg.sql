WITH earlier AS (DELETE FROM schema_functions WHERE sha256 <> %(sha256)s)
INSERT INTO schema_functions VALUES (%(sha256)s) ON CONFLICT DO NOTHING
