INSERT INTO desk_quotes
SELECT DISTINCT currency, quote, valid_at, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::desk_quotes, %(rates)s) AS given
WHERE rate IS DISTINCT FROM (
    SELECT rate FROM desk_quotes q WHERE (q.currency, q.quote, q.valid_at) = (given.currency, given.quote, given.valid_at)
    ORDER BY import_id DESC LIMIT 1)
