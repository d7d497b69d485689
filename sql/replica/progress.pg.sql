SELECT target::text, confirmed_flush_lsn >= target AS has_arrived, active
FROM pg_replication_slots, coalesce(%(target)s::pg_lsn, pg_current_wal_flush_lsn()) AS target
WHERE slot_name = %(slot)s AND database = current_database()
