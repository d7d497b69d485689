SELECT entry_id AS entry, accounting_date AS date, currency, amount_minor, expires_at FROM open_holds
WHERE entity_id = %(entity)s ORDER BY expires_at LIMIT %(limit)s
