-- name rival_claims: postgres
-- Other sessions' claims to a lock. One counts only if its login does the same work as ours.
SELECT count(*) FILTER (WHERE l.mode = 'ShareLock') AS sharing, count(*) FILTER (WHERE l.mode <> 'ShareLock') AS exclusive
FROM pg_locks l JOIN pg_stat_activity a USING (pid)
WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 2 AND l.classid = hashtext(%(key)s)::oid
  AND a.datname = current_database() AND l.pid <> pg_backend_pid()
  AND (a.usename = session_user OR EXISTS (
      SELECT FROM pg_roles r
      WHERE r.rolname IN ('finance_service', 'finance_preparer', 'finance_privacy')
        AND pg_has_role(a.usesysid, r.oid, 'MEMBER') AND pg_has_role(session_user, r.oid, 'MEMBER')))

-- name log: postgres
INSERT INTO audit_log (action, entity_id, period, detail)
VALUES (%(action)s, %(entity)s, %(period)s, %(detail)s)
RETURNING log_id
