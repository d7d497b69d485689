-- name schedules: postgres
SELECT DISTINCT ON (name) name, kind, debit, credit, first_period, amount_minor, months, last_period, party, cost_center,
       percents, aged_account
FROM schedules WHERE entity_id = %(entity)s ORDER BY name, import_id DESC

-- name save_schedules: postgres
INSERT INTO schedules
SELECT %(entity)s, name, %(import_id)s::bigint, kind, debit, credit, first_period, amount_minor, months, last_period,
       party, cost_center, percents, aged_account
FROM jsonb_populate_recordset(NULL::schedules, %(schedules)s)

-- name scheduled_wallets: postgres
SELECT account, party FROM wallets
WHERE entity_id = %(entity)s AND (party, account) IN (SELECT * FROM unnest(%(parties)s::bigint[], %(accounts)s::text[]))
