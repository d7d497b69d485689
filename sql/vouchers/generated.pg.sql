${vouchers/select}
WHERE entity_id = %(entity)s AND period = %(period)s AND kind = %(kind)s AND generated
ORDER BY position
