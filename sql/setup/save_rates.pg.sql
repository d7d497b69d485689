-- A row that says what the latest one for its day already says is no correction.
INSERT INTO fx_rates
SELECT DISTINCT currency, quote, source, valid_from, valid_to, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::fx_rates, %(rates)s) AS given
WHERE NOT EXISTS (
    SELECT FROM (
        SELECT valid_to, rate FROM fx_rates r
        WHERE (r.currency, r.quote, r.source, r.valid_from) = (given.currency, given.quote, given.source, given.valid_from)
        ORDER BY import_id DESC LIMIT 1
    ) AS latest
    WHERE latest.rate = given.rate AND latest.valid_to IS NOT DISTINCT FROM given.valid_to
)
