${vouchers/select}
WHERE entity_id = coalesce(%(entity)s, entity_id) AND period = coalesce(%(period)s, period)
  AND status = coalesce(%(status)s, status)
ORDER BY position DESC LIMIT %(limit)s OFFSET %(offset)s
