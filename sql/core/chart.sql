-- name chart_version: postgres
SELECT version FROM charts WHERE chart = %(chart)s

-- name accounts: postgres
SELECT code, name, type, parent, monetary, by_party, roles, currency, normal_side
FROM chart_of_accounts WHERE chart = %(chart)s ORDER BY code COLLATE "C"

-- name mappings: postgres
SELECT scheme, jsonb_object_agg(account, line) AS lines FROM account_mappings WHERE chart = %(chart)s GROUP BY scheme

-- name lock_charts: postgres
-- Also holds off the first posting to any account, which takes a weaker lock on this table.
LOCK TABLE chart_of_accounts IN EXCLUSIVE MODE

-- name posting_faults: postgres
SELECT account, currency, cause FROM posting_faults(%(entity)s, %(accounts)s::text[], %(currencies)s::text[])
