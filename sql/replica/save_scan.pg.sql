INSERT INTO replica_scans VALUES (%(period)s, %(parts)s, %(salt)s, %(totals)s)
ON CONFLICT (period) DO UPDATE SET parts = excluded.parts, salt = excluded.salt, totals = excluded.totals
