SELECT account, party, currency, balance_minor, held_minor, balance_minor - held_minor AS available_minor FROM wallets
WHERE entity_id = %(entity)s AND party BETWEEN coalesce(%(party)s::bigint, 0) AND coalesce(%(party)s::bigint, 9223372036854775807)
ORDER BY party, account, currency LIMIT %(limit)s
