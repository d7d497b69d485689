SELECT slot_name AS slot, active, wal_status = 'lost' AS lost,
       pg_wal_lsn_diff(pg_current_wal_flush_lsn(), confirmed_flush_lsn)::bigint AS lag_bytes,
       pg_wal_lsn_diff(pg_current_wal_flush_lsn(), restart_lsn)::bigint AS retained_bytes,
       safe_wal_size AS headroom_bytes
FROM pg_replication_slots
WHERE slot_type = 'logical' AND database = current_database()
