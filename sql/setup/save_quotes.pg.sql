INSERT INTO desk_quotes
SELECT DISTINCT currency, quote, valid_at, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::desk_quotes, %(rates)s)
