-- name copies_owed: postgres
SELECT owed_since FROM replica_copies_owed

-- name owe_copy: postgres
INSERT INTO replica_copies_owed DEFAULT VALUES

-- name settle_copies: postgres
DELETE FROM replica_copies_owed WHERE owed_since = ANY (%(made)s)

-- name still_committing: postgres
SELECT pid FROM pg_locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND transactionid = %(xid)s::text::xid
