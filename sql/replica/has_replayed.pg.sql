SELECT pg_is_in_recovery() AND pg_last_wal_replay_lsn() >= %(target)s::pg_lsn AS has_replayed
