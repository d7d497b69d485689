INSERT INTO entities (
    entity_id, name, tax_id, currency, timezone, chart, first_period, year_end_month, revalue, cutoff_days, party)
VALUES (%(entity_id)s, %(name)s, %(tax_id)s, %(currency)s, %(timezone)s, %(chart)s, %(first_period)s,
        %(year_end_month)s, %(revalue)s, %(cutoff_days)s, %(party)s)
ON CONFLICT DO NOTHING
