INSERT INTO fx_rates
SELECT DISTINCT currency, quote, source, valid_from, valid_to, rate, %(import_id)s::bigint
FROM jsonb_populate_recordset(NULL::fx_rates, %(rates)s)
