DROP TABLE pg_temp.incoming
