INSERT INTO audit_log (action, entity_id, period, detail)
VALUES (%(action)s, %(entity)s, %(period)s, %(detail)s)
RETURNING log_id
