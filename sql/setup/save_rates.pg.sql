-- A row that is already on record is no correction, unless a later import has overridden one of its days.
INSERT INTO fx_rates
SELECT DISTINCT currency, quote, source, valid_from, valid_to, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::fx_rates, %(rates)s) AS given
WHERE NOT EXISTS (
    SELECT FROM (
        SELECT valid_from, valid_to, rate FROM fx_rates r
        WHERE (r.currency, r.quote, r.source) = (given.currency, given.quote, given.source)
          AND r.valid_from BETWEEN given.valid_from - 366 AND coalesce(given.valid_to, given.valid_from)
          AND coalesce(r.valid_to, r.valid_from) >= given.valid_from
        ORDER BY import_id DESC, valid_from DESC LIMIT 1
    ) AS latest
    WHERE (latest.valid_from, latest.valid_to, latest.rate) IS NOT DISTINCT FROM (given.valid_from, given.valid_to, given.rate)
)
