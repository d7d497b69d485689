SELECT current_setting('server_version_num')::int / 10000 AS version,
       current_setting('wal_level') AS wal_level,
       current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS is_durable,
       current_setting('max_slot_wal_keep_size') <> '-1' AS bounds_wal,
       coalesce((SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()), false) AS has_tls,
       pg_is_in_recovery() AS is_standby
