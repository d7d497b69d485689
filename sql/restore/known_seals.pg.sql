SELECT seal_hash, objects #>> '{seal.json,key}' AS key FROM seals LEFT JOIN archives USING (seal_hash)
WHERE starts_with(entity_id || '/' || period_label(period) || '/', %(prefix)s)
