SELECT account, party FROM wallets
WHERE entity_id = %(entity)s AND (party, account) IN (SELECT * FROM unnest(%(parties)s::bigint[], %(accounts)s::text[]))
