-- name entities: postgres
SELECT entity_id, name, tax_id, currency, timezone, chart, first_period, year_end_month, revalue, cutoff_days, party
FROM entities ORDER BY entity_id

-- name add_entity: postgres
INSERT INTO entities (
    entity_id, name, tax_id, currency, timezone, chart, first_period, year_end_month, revalue, cutoff_days, party)
VALUES (%(entity_id)s, %(name)s, %(tax_id)s, %(currency)s, %(timezone)s, %(chart)s, %(first_period)s,
        %(year_end_month)s, %(revalue)s, %(cutoff_days)s, %(party)s)
ON CONFLICT DO NOTHING

-- name of_entity: postgres
SELECT (SELECT max(period) FROM accounting_periods WHERE entity_id = %(entity_id)s AND status <> 'OPEN') AS frozen_through,
       EXISTS (SELECT FROM transactions
               WHERE entity_id = %(entity_id)s AND accounting_date < first_day(%(first_period)s)) AS has_earlier_rows
