-- name server: postgres
SELECT current_setting('server_version_num')::int / 10000 AS version,
       current_setting('wal_level') AS wal_level,
       current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS is_durable,
       current_setting('max_slot_wal_keep_size') <> '-1' AS bounds_wal,
       coalesce((SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()), false) AS has_tls,
       pg_is_in_recovery() AS is_standby

-- name service: postgres
-- Whoever owns the tables can switch the guards off, and a person's role would let the close approve its own work.
SELECT pg_has_role('finance_service', 'USAGE') AS is_service,
       pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'transactions'::regclass), 'MEMBER') AS is_owner,
       pg_has_role('finance_approver', 'MEMBER') OR pg_has_role('finance_preparer', 'MEMBER') AS is_person

-- name migrations_applied: clickhouse
SELECT name FROM finance.schema_migrations

-- name migrations_applied: postgres
SELECT name FROM schema_migrations

-- name disabled_triggers: postgres
-- Only the product's own: an adopted table keeps its former guard, disabled.
SELECT tgrelid::regclass || '.' || tgname AS name FROM pg_trigger
WHERE tgenabled IN ('D', 'R') AND tgname = ANY (%(names)s) ORDER BY 1

-- name publications: postgres
SELECT pubname FROM pg_publication_tables JOIN pg_publication USING (pubname)
WHERE tablename = 'transactions' AND pubinsert AND pubupdate AND pubdelete AND rowfilter IS NULL

-- name version: clickhouse
SELECT version() AS version

-- name find_file: clickhouse
SELECT _path FROM s3(${archive_file}, format = 'One')
