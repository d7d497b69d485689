-- name sealed_periods: postgres
SELECT DISTINCT period FROM seals WHERE entity_id = %(entity)s

-- name wallets: postgres
SELECT party, account, currency, side, balance_minor - held_minor AS available_minor
FROM wallets WHERE party = ANY (%(parties)s::bigint[]) AND entity_id = %(entity)s
