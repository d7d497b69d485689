SELECT DISTINCT account FROM wallets WHERE entity_id = %(entity)s
