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
