SELECT log_id FROM audit_log WHERE lower(entity_id) = lower(%(entity)s) LIMIT 1
