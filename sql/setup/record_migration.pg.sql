INSERT INTO schema_migrations (name) VALUES (%(name)s)
