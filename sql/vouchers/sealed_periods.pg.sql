SELECT DISTINCT period FROM seals WHERE entity_id = %(entity)s
