SELECT entity_id, name, tax_id, currency, timezone, chart, first_period, year_end_month, revalue, cutoff_days, party
FROM entities ORDER BY entity_id
