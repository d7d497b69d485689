-- name exchange_rates: postgres
SELECT currency, day, exchange_rate(currency, %(quote)s, 'official', day) AS rate
FROM unnest(%(currencies)s::text[], %(days)s::date[]) AS wanted (currency, day)

-- name save_rates: postgres
INSERT INTO fx_rates
SELECT DISTINCT currency, quote, source, valid_from, valid_to, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::fx_rates, %(rates)s)

-- name save_quotes: postgres
INSERT INTO desk_quotes
SELECT DISTINCT currency, quote, valid_at, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::desk_quotes, %(rates)s)

-- name rates: postgres
-- Newest first. Of the rates that start together, only the latest import's.
SELECT currency, quote, source, valid_from, valid_at, valid_to, trim_scale(rate) AS rate,
       coalesce(author, login) AS loaded_by, logged_at AS loaded_at
FROM (
    SELECT DISTINCT ON (valid_from, valid_at, currency, quote, source) *
    FROM (
        SELECT currency, quote, source, valid_from, NULL::timestamptz AS valid_at, valid_to, rate, import_id FROM fx_rates
        UNION ALL
        SELECT currency, quote, 'desk', valid_at::date, valid_at, NULL, rate, import_id FROM desk_quotes
    ) AS loaded
    WHERE %(currency)s IN ('', currency, quote) AND valid_from <= %(through)s
    ORDER BY valid_from DESC, valid_at DESC, currency, quote, source, import_id DESC
    LIMIT %(limit)s OFFSET %(offset)s
) AS latest
JOIN audit_log ON log_id = import_id
ORDER BY valid_from DESC, valid_at DESC, currency, quote, source

-- name rates_on_record: postgres
-- For each given rate, in order: the one on record that it would correct, and the last one before it, either way round.
SELECT same.rate AS old_rate, same.valid_from AS old_from, same.valid_to AS old_to,
       earlier.rate AS earlier_rate, earlier.valid_from AS earlier_from
FROM ROWS FROM (jsonb_to_recordset(%(rates)s)
    AS (currency text, quote text, source text, valid_from date, valid_to date, valid_at timestamptz)) WITH ORDINALITY AS given
LEFT JOIN LATERAL (
    (SELECT rate, valid_from, valid_to FROM fx_rates r
     WHERE given.valid_at IS NULL AND (r.currency, r.quote, r.source) = (given.currency, given.quote, given.source)
       AND r.valid_from BETWEEN given.valid_from - 366 AND coalesce(given.valid_to, given.valid_from)
       AND coalesce(r.valid_to, r.valid_from) >= given.valid_from
     ORDER BY import_id DESC, valid_from DESC LIMIT 1)
    UNION ALL
    (SELECT rate, given.valid_from, NULL FROM desk_quotes q
     WHERE (q.currency, q.quote, q.valid_at) = (given.currency, given.quote, given.valid_at)
     ORDER BY import_id DESC LIMIT 1)
) AS same ON true
LEFT JOIN LATERAL (
    (SELECT rate, valid_from, import_id FROM fx_rates r
     WHERE (r.currency, r.quote, r.source) = (given.currency, given.quote, given.source) AND r.valid_from < given.valid_from
     ORDER BY valid_from DESC, import_id DESC LIMIT 1)
    UNION ALL
    (SELECT round(1 / rate, 10), valid_from, import_id FROM fx_rates r
     WHERE (r.quote, r.currency, r.source) = (given.currency, given.quote, given.source) AND r.valid_from <= given.valid_from
     ORDER BY valid_from DESC, import_id DESC LIMIT 1)
    ORDER BY valid_from DESC, import_id DESC LIMIT 1
) AS earlier ON true
ORDER BY ordinality
