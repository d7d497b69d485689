-- name saved: postgres
SELECT progress, pairs FROM sections WHERE entity_id = %(entity)s AND period = %(period)s AND source = 'OPERATION'

-- name running: postgres
-- Other logins' transactions in this database, and prepared ones. Each holds a lock on its own id from its start, before
-- it has written anything, and any login may see that.
SELECT DISTINCT virtualtransaction
FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
WHERE pid IS NULL OR locktype = 'virtualxid' AND datname = current_database() AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
