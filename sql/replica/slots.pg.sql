SELECT slot_name, active, wal_status = 'lost' AS is_lost,
       pg_wal_lsn_diff(pg_current_wal_flush_lsn(), confirmed_flush_lsn)::bigint AS lag_bytes
FROM pg_replication_slots
WHERE slot_type = 'logical' AND database = current_database()
