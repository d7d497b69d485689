-- name delivered: postgres
SELECT slot_name FROM pg_replication_slots WHERE slot_name = %(slot)s AND confirmed_flush_lsn >= %(position)s::pg_lsn
