-- name chart_version: postgres
SELECT version FROM charts WHERE chart = %(chart)s

-- name accounts: postgres
SELECT code, name, type, parent, monetary, by_party, roles, currency, normal_side
FROM chart_of_accounts WHERE chart = %(chart)s ORDER BY code COLLATE "C"

-- name posting_faults: postgres
SELECT account, currency, cause FROM posting_faults(%(entity)s, %(accounts)s::text[], %(currencies)s::text[])
