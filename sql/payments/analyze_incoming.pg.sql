ANALYZE pg_temp.incoming
